"""What the workbench relies on, of every method."""

import json
import subprocess
import sys
import threading

import numpy as np
import param
import pytest

import engine
from engine.agreement import adjusted_rand, match_groups, moved_items
from engine.methods import method
from engine.parallel import each, spans
from engine.significance import p_value, structureless_copies


def test_the_steps_end_in_the_result_that_fit_gives(name, result):
    steps = list(method(name).search().steps(result.data))
    progress = [step.progress for step in steps]
    assert progress == sorted(progress) and progress[0] >= 0 and progress[-1] == 1
    assert [step.result is not None for step in steps] == [False] * (len(steps) - 1) + [True]
    assert all(step.sentence and step.picture is not None for step in steps)
    assert steps[-1].result.summary() == result.summary()


def test_a_result_is_frozen_and_describes_itself(result):
    assert result.count == result.data.true_count == len(result.overview())
    assert len(result.groups) == len(result.data)
    assert result.bits_saved > 0 and result.accuracy()[1] > 0.8
    assert json.loads(json.dumps(result.summary()))["settings"] == result.settings
    with pytest.raises(AttributeError):
        result.model_bits = 0


def test_tables_for_people_number_the_groups_from_1(result):
    frame = result.to_frame()
    numbers = frame["motif" if "motif" in frame else "cluster"]
    assert set(numbers[numbers > 0]) == set(range(1, result.count + 1))
    assert result.overview().iloc[:, 0].tolist() == list(range(1, result.count + 1))


def test_every_setting_is_declared_for_every_interface(name):
    parts = method(name)
    for kind in (parts.search, parts.recipe, parts.reading):
        for key, setting in kind.declared().items():
            assert setting.doc and setting.label, key
            if isinstance(setting, param.Number):
                assert None not in setting.get_soft_bounds(), key
    assert not parts.search.declared().keys() & parts.reading.declared().keys()


@pytest.mark.parametrize(
    "settings", [{"seed": -1}, {"seed": 0.5}, {"seed": len}, {"criterion": "best"}, {"sede": 1}]
)
def test_a_bad_setting_is_named(name, settings):
    with pytest.raises(engine.InputError, match=next(iter(settings))):
        method(name).search(**settings)


def test_copies_without_structure_save_less(name, result):
    copies = structureless_copies(result)
    saved = [method(name).search().fit(next(copies)).bits_saved for _ in range(3)]
    assert max(saved) < result.bits_saved / 2
    assert p_value(result.bits_saved, saved) == 1 / 4
    assert p_value(0, [0, 0, 0]) == 1


def test_the_engine_imports_no_part_of_the_app():
    code = (
        "import sys, engine; [getattr(engine, name) for name in engine.__all__]; "
        "print(*{'panel', 'bokeh', 'holoviews', 'explorer'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_nested_chunks_from_many_threads_keep_their_order():
    def total(span):
        return sum(each(abs, range(*span)))

    found = []
    threads = [
        threading.Thread(target=lambda: found.append(each(total, spans(100, 30)))) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [[435, 1335, 2235, 945]] * 8


@pytest.mark.parametrize("seed", range(10))
def test_adjusted_rand_agrees_with_scikit_learn(seed):
    from sklearn.metrics import adjusted_rand_score

    rng = np.random.default_rng(seed)
    first = rng.integers(-1, seed // 2, 200)
    second = np.where(rng.random(200) < seed / 10, rng.integers(-1, 3, 200), first)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_groups_are_followed_through_renumbering():
    earlier, later = [0, 0, 0, 1, 1, 1, -1, -1], [1, 1, 2, 0, 0, -1, -1, 0]
    assert match_groups(earlier, later) == {1: 0, 0: 1}
    assert moved_items(earlier, later).tolist() == [2, 5, 7]
