"""The page's state, without a browser."""

import gc
import random
import threading
import time
from itertools import count
from urllib.parse import parse_qsl

import pytest

import engine
from engine.methods import METHODS, method
from engine.parallel import THREADS
from engine.reading import Upload
from explorer.lessons import read_lessons
from explorer.origins import example_origin
from explorer.workbench.bench import Bench
from explorer.workbench.budget import BUDGET, Budget
from explorer.workbench.forms import stops
from explorer.workbench.jobs import Job
from explorer.workbench.link import Link, read_link
from explorer.workbench.palette import Palette
from explorer.workbench.playback import Playback

LINE = ("x,y\n" + "".join(f"{n % 37 / 7},{n % 37 / 3}\n" for n in range(90))).encode()


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def settled(bench):
    eventually(lambda: bench.poll() or not bench.busy)
    return bench


def opened(name, **settings):
    return settled(Bench(example_origin(name, "planted"), settings))


def test_200_rapid_changes_end_on_the_result_of_the_last():
    rng, bench = random.Random(1), opened("sequences")
    for _ in range(200):
        kind = method(bench.method).search
        move = rng.choice(["data", "method", "criterion", "seed", "seed"])
        if move == "data":
            bench.open(example_origin(bench.method, rng.choice(["planted", "noise"])))
        elif move == "method":
            bench.switch(rng.choice(list(METHODS)))
        else:
            bench.change(
                **{move: rng.choice(range(9) if move == "seed" else kind.param[move].objects)}
            )
        time.sleep(rng.choice([0, 0, 0.02]))
        bench.poll()
    bench.open(last := example_origin("manifolds", "planted", size=400), {"seed": 7})
    settled(bench).change(epsilon=0.2)
    bench.change(epsilon=0.05)
    expected = engine.ManifoldClustering(seed=7, epsilon=0.05).fit(last.load())
    assert settled(bench).outcome.result.summary() == expected.summary()


def test_a_setting_moved_while_data_loads_applies_to_it():
    bench = opened("manifolds", seed=3)
    bench.open(example_origin("manifolds", "noise"))
    bench.change(epsilon=0.3)
    settings = settled(bench).outcome.result.settings
    assert (settings["epsilon"], settings["seed"]) == (0.3, 0)


def test_visitors_share_a_run_on_an_example_but_not_on_an_upload():
    first, second = opened("manifolds", seed=11), opened("manifolds", seed=11)
    assert first.run is second.run
    second.change(seed=12)
    assert settled(first).outcome.result.settings["seed"] == 11
    for bench in (first, second):
        bench.upload((Upload("line.csv", LINE),))
        assert len(settled(bench).setup.data) == 90
    assert first.run is not second.run


def test_each_method_is_found_as_it_was_left():
    bench = opened("manifolds", epsilon=0.1)
    bench.switch("sequences")
    settled(bench).switch("manifolds")
    assert settled(bench).outcome.result.epsilon == 0.1


def test_bad_input_leaves_the_data_and_result():
    bench = opened("motifs")
    outcome = bench.outcome
    for fault, cause in (
        (lambda: bench.upload((Upload("a.csv", b"\0\1\2" * 50),)), "a.csv"),
        (lambda: bench.change(window=-4), "window cannot be -4"),
        (lambda: bench.change(window=len(outcome.setup.data) - 1), "window"),
    ):
        fault()
        assert cause in settled(bench).notice.text
        assert bench.outcome is outcome and bench.setup is outcome.setup


def test_an_engine_failure_is_told_and_the_next_run_works(monkeypatch):
    bench = opened("manifolds")
    with monkeypatch.context() as broken:
        broken.setattr(engine.ManifoldClustering, "search", lambda self, data: iter(1 / 0))
        bench.change(seed=901)
        assert "ZeroDivisionError" in settled(bench).notice.text
    bench.change(seed=901)
    assert settled(bench).outcome.result.settings["seed"] == 901 and bench.notice is None


def test_a_bad_first_setting_falls_back_to_an_example():
    bench = opened("motifs", window=len(example_origin("motifs", "planted").load()) - 1)
    assert "window" in bench.notice.text and bench.outcome.result.count > 0


def test_a_job_stops_when_it_is_let_go_and_takes_turns_until_then():
    stopped = threading.Event()

    def endless():
        try:
            for _ in count():
                time.sleep(0.001)
                yield None
        finally:
            stopped.set()

    huge = [Job(endless()) for _ in range(4 * THREADS + 4)]
    small = Job(iter([1, None, 2]))
    eventually(lambda: small.finished)
    assert small.items == [1, 2] and not stopped.is_set()
    huge.clear()
    assert stopped.wait(60)


def test_memory_is_refused_past_the_budget_and_comes_back():
    budget = Budget(1)
    held = budget.charge(Upload("a", b""), 2**29 + 1)
    with pytest.raises(engine.InputError, match="memory for uploads"):
        budget.charge(Upload("b", b""), 2**29)
    del held
    assert budget.used == 0


def test_closing_a_page_returns_its_memory():
    gc.collect()
    bench, before = opened("manifolds"), BUDGET.used
    bench.upload((Upload("line.csv", LINE),))
    assert settled(bench) and BUDGET.used > before
    bench.close()
    gc.collect()
    assert BUDGET.used == before


def test_a_group_keeps_its_colour_when_it_is_renumbered():
    data = method("manifolds").recipe().generate()
    earlier, later = (engine.ManifoldClustering(clusters=n).fit(data) for n in (3, 4))
    first = Palette((5, 2, 7), selected=1)
    second = first.continued(earlier, later)
    kept = first.selecting(None).colours(earlier.labels) == second.selecting(None).colours(
        later.labels
    )
    assert kept.mean() > 0.8 and len(set(second.slots)) == 4
    assert second.colour(second.selected) == first.colour(1)


def test_a_replay_takes_its_time_and_a_slider_move_does_not():
    replay, following = Playback(), Playback()
    replay.restart(replay=True)
    following.restart(replay=False)
    for playback in (replay, following):
        playback.advance(0.4, steps=100, finished=True)
    assert (replay.position, replay.playing) == (10, True)
    assert (following.position, following.playing) == (99, False)


def test_every_stop_of_every_slider_is_a_valid_setting(name):
    for kind in (method(name).search, method(name).recipe):
        for key, setting in kind.declared().items():
            if hasattr(setting, "softbounds"):
                values = stops(kind, key)
                assert len(values) > 1 and all(kind(**{key: value}) for value in values)


def test_a_link_reads_back_as_it_was_written():
    origin = example_origin("manifolds", "planted", size=321, noise=0.1 + 0.2)
    settings = {"epsilon": 1 / 3, "seed": 7, "groups": "007"}
    link = Link(origin, settings, "Result/Overview", ("data", "seed"), presenting=True)
    back = read_link(dict(parse_qsl(link.query()[1:])), None, {})
    assert (back.faults, back.settings, back.origin.options) == ([], settings, origin.options)
    assert back.query() == link.query()


@pytest.mark.parametrize(
    "query",
    [
        "method=tables",
        "example=../../etc/passwd",
        "file=/etc/passwd",
        "clusters=-3",
        "data.size=lots",
        "lesson=absent",
    ],
)
def test_a_bad_part_of_a_link_is_told_and_the_rest_is_kept(query):
    link = read_link(dict(parse_qsl(f"{query}&seed=5")), None, read_lessons())
    assert len(link.faults) == 1 and link.settings["seed"] == 5
    assert link.origin.example.key == "planted" and not link.origin.files
