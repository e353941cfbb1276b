import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from engine.methods import method
from explorer.lessons import holds, read_lesson
from explorer.reference import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, occam, tmp_path):
    (tmp_path / "demo_data").symlink_to(ROOT / "demo_data")
    scope = {}
    for code in blocks(page, "python"):
        exec(code, scope)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("occam "):
            assert occam(*shlex.split(line, comments=True)[1:])[0] == 0, line
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_settings_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == reference()


def test_the_sample_lesson_is_true(tmp_path):
    sample = (ROOT / "docs/teaching.md").read_text("utf-8").split("````")[1]
    (path := tmp_path / "sample.md").write_text(sample.removeprefix("markdown"), "utf-8")
    (step,) = read_lesson(path).steps
    search, data = method(step.origin.method).search, step.origin.load()
    before, after = (search(**each).fit(data) for each in (step.settings, step.moved()[1]))
    assert holds(*step.claims, before) and holds(*step.claims_after, after, before)


def test_the_wheel_carries_all_that_the_app_reads(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory"]
    subprocess.run([*build, tmp_path], cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    code = (
        "import explorer, explorer.workbench.page as page, explorer.lessons as lessons; "
        "penguins = explorer.example('manifolds', 'penguins'); "
        "print(page.ASSETS, len(lessons.read_lessons()), len(penguins))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    lessons = len(list((ROOT / "assets/lessons").rglob("*.md")))
    assert printed.split() == [str(tmp_path / "explorer/assets"), str(lessons), "344"]
