import pytest

from engine import InputError
from engine.methods import METHODS, method
from explorer.examples import examples
from explorer.lessons import holds, read_lessons
from explorer.origins import example_origin
from explorer.workbench.contract import views
from explorer.workbench.stage import TABS

STEPS = {
    f"{key}-{number}": step
    for key, lesson in read_lessons().items()
    for number, step in enumerate(lesson.steps, 1)
}
OWN = """# Mine

## One
```toml
method = "manifolds"
recipe = { size = 200 }
try = { epsilon = 0.5, noise = 0.1 }
```
First *words*.

## Two
More words.
"""


def fit(origin, settings):
    return method(origin.method).search(**settings).fit(origin.load())


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_step_claims_what_the_engine_finds(step):
    before, after = fit(step.origin, step.settings), fit(*step.moved())
    assert step.claims or step.claims_after
    assert [claim for claim in step.claims if not holds(claim, before)] == []
    assert [claim for claim in step.claims_after if not holds(claim, after, before)] == []
    tab, _, section = step.view.partition("/")
    assert tab in TABS and section in ("", "Overview", *views(step.origin.method).sections)


def test_a_false_claim_is_caught(result):
    assert holds(f"count == {result.count}", result)
    assert not holds("count > before", result, result)
    assert not holds("accuracy < 0.1", result)


def test_each_method_has_three_lessons(name):
    assert sum(each.steps[0].origin.method == name for each in read_lessons().values()) >= 3


@pytest.mark.parametrize(("kind", "key"), [(n, key) for n in METHODS for key in examples(n)])
def test_each_example_but_noise_has_structure(kind, key):
    origin = example_origin(kind, key)
    found = fit(origin, origin.settings)
    assert (found.bits_saved > 1) == (key != "noise"), found.sentence
    assert origin.generated or origin.example.credit


def test_a_teachers_lessons_come_first_and_steps_carry_over(tmp_path):
    (tmp_path / "01-mine.md").write_text(OWN, newline="\r\n")
    key, lesson = next(iter(read_lessons(tmp_path).items()))
    first, second = lesson.steps
    assert (key, lesson.title, first.text) == ("mine", "Mine", "First *words*.")
    assert second.origin.options == {"size": 200} and not second.move
    origin, settings = first.moved()
    assert (origin.options, settings) == ({"size": 200, "noise": 0.1}, {"epsilon": 0.5})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("# Mine", "", "title"),
        ('"manifolds"', '"tables"', "step 1: Set method"),
        ("size = 200", "size = -1", "size cannot be -1"),
        ("epsilon", "epsylon", "no setting 'epsylon'"),
        ("try", "tries", "no key 'tries'"),
        ("= {", "{", "line 2"),
    ],
)
def test_a_bad_lesson_names_its_fault(tmp_path, old, new, cause):
    (tmp_path / "mine.md").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=f"mine.md.*{cause}"):
        read_lessons(tmp_path)
