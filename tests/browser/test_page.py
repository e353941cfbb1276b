"""The workbench, in a real browser."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from playwright.sync_api import expect

import engine
from engine.methods import method
from explorer.lessons import read_lessons
from tests.browser.driver import App, serving

MARKUP = "<img src=x onerror=document.title='ran'>"


def two_lines(rows=240):
    rng = np.random.default_rng(0)
    along = rng.uniform(0, 10, rows)
    slope = np.where(np.arange(rows) % 2, 2, -1)
    return np.column_stack([along, slope * along + 40 * (slope < 0) + rng.normal(0, 0.05, rows)])


@pytest.fixture
def lines(tmp_path):
    pd.DataFrame(two_lines(), columns=["a", "b"]).to_csv(
        path := tmp_path / "lines.csv", index=False
    )
    return path


def download(app, label, folder):
    with app.page.expect_download() as started:
        app.page.get_by_role("button", name=label).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_it_opens_on_a_search_that_plays_and_can_be_stepped(app):
    app.page.goto(app.address)
    expect(app.transport).to_have_attribute("data-playing", "true", timeout=120_000)
    app.settle()
    parts = method("sequences")
    steps = list(parts.search().steps(parts.recipe().generate()))
    assert app.answer == steps[-1].result.sentence
    whole, sentence = app.source("lengths"), app.page.locator(".sentence")
    app.page.locator(".answer").click()
    for key, position in (("Home", 0), ("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)):
        app.page.keyboard.press(key)
        expect(app.page.locator(".counter")).to_have_text(f"step {position + 1} of {len(steps)}")
        expect(sentence).to_have_text(steps[position].sentence)
    assert len(app.source("lengths")["step"]) < len(whole["step"])
    app.page.get_by_label("Step", exact=True).fill("3")
    expect(sentence).to_have_text(steps[3].sentence)
    app.page.keyboard.press(" ")
    expect(app.page.locator(".counter")).to_have_text(f"step {len(steps)} of {len(steps)}")


def test_two_tabs_do_not_touch_and_each_method_is_kept(app, browser, lines):
    other = App(browser, app.address).open(method="manifolds")
    before = other.answer
    app.open().upload(lines)
    expect(app.page.get_by_role("tab", name="Table")).to_have_attribute("aria-selected", "true")
    mine = app.answer
    assert mine.startswith("2 clusters")
    for title in ("Time series", "Table"):
        with app.new_result():
            app.page.get_by_role("tab", name=title).click()
        assert ("motif" in app.answer) == (title == "Time series")
    assert (app.answer, other.settle().answer) == (mine, before)
    other.page.get_by_role("combobox", name="Data").click()
    expect(other.page.locator(".MuiMenuItem-root").first).to_be_visible()
    assert "lines.csv" not in " ".join(other.page.locator(".MuiMenuItem-root").all_inner_texts())
    other.context.close()


def test_a_bad_file_is_told_and_the_result_stays(app, tmp_path):
    before = app.open(method="manifolds").answer
    for content, cause in ((b"", "empty"), (bytes(range(256)) * 9, "bad.csv")):
        (path := tmp_path / "bad.csv").write_bytes(content)
        app.drop(path)
        expect(app.page.locator(".notice")).to_contain_text(cause)
        assert app.settle().answer == before
    app.slide("epsilon", "End")
    assert app.answer != before
    expect(app.page.locator(".notice")).to_have_count(0)


def test_an_ambiguous_date_is_asked_about_and_a_guess_can_be_overridden(app, tmp_path):
    rows = [
        f"{case},{state},{day}/2024"
        for case in "pqrs"
        for state, day in (("a", "01/02"), ("b", "02/01"))
    ]
    (path := tmp_path / "log.csv").write_text("\n".join(["case,activity,time", *rows]))
    app.open().drop(path)
    with app.new_result():
        app.page.get_by_role("button", name="day-first").click()
    app.tab("Data")
    expect(app.page.get_by_text("b → a").first).to_be_visible()
    app.choose("Date order", "month-first")
    expect(app.page.get_by_text("a → b").first).to_be_visible()


def test_an_untidy_workbook_becomes_a_report_that_opens_offline(app, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "field notes.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [["Survey of 2026"], [], ["id", MARKUP, "depth"], [None, "mm", "m"]]
        rows += [[number + 1, *point] for number, point in enumerate(two_lines())]
        for number, row in enumerate([*rows[:50], [], *rows[50:], ["Total", *two_lines().sum(0)]]):
            sheet.write_row(number, 0, row)
    app.open().upload(path)
    assert app.answer.startswith("2 clusters")
    app.tab("Data")
    expect(app.page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    app.page.get_by_role("button", name="Export").click()
    report, rows, saved = (
        download(app, each, tmp_path) for each in ("Report", "Rows as xlsx", "Saved result")
    )
    assert zipfile.is_zipfile(download(app, "Rows as xlsx", tmp_path))
    assert pd.read_excel(rows, engine="calamine").cluster.value_counts().tolist() == [120, 120]
    answer = app.answer
    assert engine.load(saved).sentence == answer
    assert app.page.title() != "ran"

    app.open().upload(saved)
    assert app.answer == answer

    app.context.set_offline(True)
    app.page.goto(report.as_uri())
    expect(app.page.locator("h1")).to_have_text(answer)
    expect(app.page.locator("figure canvas").first).to_be_visible()
    expect(app.page.get_by_text(MARKUP).first).to_be_visible()
    assert app.page.title() == answer and not app.page.locator("img").count()


def test_a_link_restores_the_page_and_hides_controls(app):
    app.open(method="manifolds", seed=3)
    app.page.get_by_role("button", name="Change the data").click()
    app.slide("size", "PageDown")
    app.slide("epsilon", "PageUp")
    app.tab("Result", "Overview")
    answer, epsilon = app.answer, app.page.get_by_label("ε, exactly").input_value()
    app.page.get_by_role("button", name="Share").click()
    link = app.page.get_by_role("textbox", name="Copy link").input_value()
    assert link == app.page.url and "seed=3" in link and "data.size=" in link
    app.page.goto(f"{link}&hide=criterion,data&clusters=none")
    assert app.settle().answer == answer
    expect(app.page.get_by_label("ε, exactly")).to_have_value(epsilon)
    expect(app.page.get_by_role("tab", name="Overview")).to_have_attribute("aria-selected", "true")
    expect(app.page.locator(".setting-criterion, .data-upload")).to_have_count(0)
    expect(app.page.locator(".notice")).to_contain_text("clusters cannot be 'none'")


def test_a_lesson_can_be_walked(app):
    key, lesson = next(iter(read_lessons().items()))
    app.open(lesson=key)
    for number, step in enumerate(lesson.steps, 1):
        expect(
            app.page.get_by_text(f"{number} of {len(lesson.steps)}: {step.title}")
        ).to_be_visible()
        search = method(step.origin.method).search
        expect(app.page.locator(".answer")).to_have_text(
            search(**step.settings).fit(step.origin.load()).sentence
        )
        if step.move:
            app.page.get_by_role("button", name="Show me").click()
            origin, settings = step.moved()
            expect(app.page.locator(".answer")).to_have_text(
                search(**settings).fit(origin.load()).sentence
            )
        app.page.get_by_role("button", name="Next").click()


def test_a_sweep_fills_in_and_a_cell_loads_its_run(app):
    app.open(method="manifolds", view="Sweep", **{"data.size": 400})
    expect(app.page.locator(".verdict")).to_contain_text("The present answer holds")
    app.pick("and", "Clusters")
    for box, values in zip(
        app.page.get_by_label("over the values").all(), ("0.01, 0.02", "1, 2, 3"), strict=True
    ):
        box.fill(values)
        box.press("Enter")
    expect(app.page.locator(".verdict")).to_contain_text("of 6 runs")
    cells = app.source("sweep")
    assert cells["count"] == [1, 2, 3, 1, 2, 3] and cells["holds"] == [False, False, True] * 2
    with app.new_result():
        app.click_plot("sweep-count", 1, 1)
    assert app.answer.startswith("2 clusters") and "epsilon=0.02" in app.page.url


def test_a_pinned_run_is_compared_with_the_next(app):
    app.open(method="manifolds", view="Compare")
    app.slide("clusters", "Home")
    expect(app.page.locator(".verdict")).to_contain_text(
        re.compile(r"of 1,500 rows moved.*Clusters auto → 1")
    )
    assert len(app.source("flow")["x"]) >= 3


def test_planted_structure_is_called_real_and_noise_is_not(app):
    for example, verdict in (("planted", "The structure is real"), ("noise", "no sign")):
        app.open(method="manifolds", example=example, view="Is it real?", **{"data.size": 300})
        expect(app.page.locator(".verdict")).to_contain_text(verdict)
        expect(app.page.locator(".stability")).to_contain_text("other seeds")
        assert len(app.source("copies")["bits"]) == 20


def test_the_papers_experiments_show(app):
    app.open(method="manifolds", view="Paper")
    expect(app.page.get_by_role("combobox", name="Experiment")).to_contain_text("Figure")
    expect(app.page.get_by_role("columnheader").first).to_be_visible()


def test_presenting_makes_the_type_larger(app):
    answer = app.open().page.locator(".answer")
    size = answer.evaluate("element => getComputedStyle(element).fontSize")
    app.page.get_by_role("button", name="Present").click()
    expect(answer).to_have_css("font-size", f"{float(size[:-2]) * 1.25:g}px")


def test_a_lost_connection_keeps_the_settings_and_asks_for_the_file(browser, lines):
    with serving() as (address, _):
        app = App(browser, address).open()
        app.upload(lines)
        app.slide("clusters", "Home")
        answer = app.answer
    expect(app.page.get_by_role("alert").filter(has_text="connection")).to_be_visible()
    with serving("--memory", 0.001, port=address.rpartition(":")[2]):
        expect(app.page.locator(".notice")).to_contain_text("Choose the file again")
        app.settle().upload(lines)
        assert app.answer == answer
        app.upload(lines := lines.rename(lines.with_name("second.csv")))
        expect(app.page.get_by_role("combobox", name="Data")).to_contain_text("second.csv")
        lines.write_text(lines.read_text() * 200)
        app.drop(lines)
        expect(app.page.locator(".notice")).to_contain_text("memory for uploads")
        app.context.close()


def test_the_server_answers_only_to_its_own_name(address):
    with pytest.raises(HTTPError, match="403"):
        urlopen(Request(address, headers={"Host": "elsewhere.example"}))
    assert urlopen(Request(address, headers={"Host": "localhost"})).status == 200


def test_panel_serve_runs_the_app(browser):
    script = Path(__file__).parents[2] / "explorer/app.py"
    command = sys.executable, "-m", "panel", "serve", script, "--address", "127.0.0.1"
    with serving(command=command, stderr=subprocess.DEVNULL) as (address, _):
        app = App(browser, address).open()
        assert "clusters" in app.answer and not app.faults
        app.context.close()


def test_occam_opens_a_file_with_the_method_that_suits_it(browser, lines):
    with serving(lines) as (address, _):
        app = App(browser, address).open()
        app.slide("clusters", "Home")
        answer = app.answer
        app.page.reload()
        assert app.settle().answer == answer
        expect(app.page.get_by_role("combobox", name="Data")).to_contain_text("lines.csv")
        expect(app.page.locator(".notice")).to_have_count(0)
        app.context.close()


def test_a_list_is_opened_and_picked_from_by_keyboard(app):
    app.open(method="manifolds")
    app.page.get_by_role("combobox", name=re.compile("^Criterion")).press("Enter")
    app.page.locator(".MuiMenuItem-root:focus").press("ArrowDown")
    with app.new_result():
        app.page.keyboard.press("Enter")
    assert "criterion=points" in app.page.url
