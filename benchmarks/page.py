"""How the page feels in a real browser: `python -m benchmarks.page [load|sliders|million]...`."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from typing import Any

import psutil

from benchmarks.measure import print_table
from engine.methods import METHODS, method
from explorer.examples import examples
from explorer.workbench.contract import views
from explorer.workbench.stage import TABS
from tests.browser.driver import App, chromium, serving

LOADS = 3
MOVES = 3
IDLE_SECONDS = 5
READY = "() => window.Bokeh?.documents[0]?.is_idle && performance.now()"
MOVE = """slider => new Promise(done => {
    // Moves a slider one stop, and times the first frame drawn from the new run and the last.
    const views = [...Bokeh.index.all_views()]
    const model = views.find(view => view.model.class_name == "Transport").model.data
    const times = {}, run = model.frame.run, start = performance.now()
    const painted = name => times[name] ??= new Promise(
        ok => requestAnimationFrame(() => setTimeout(() => ok(performance.now() - start))))
    const look = () => {
        const frame = model.frame
        if (frame.drew) painted("first")
        if (frame.run == run) return
        model.properties.frame.change.disconnect(look)
        Promise.all([painted("first"), painted("last")]).then(done)
    }
    model.properties.frame.change.connect(look)
    slider.value = slider.valueAsNumber + (slider.valueAsNumber < slider.max ? 1 : -1)
    slider.dispatchEvent(new Event("input"))
})"""
OPEN = """async tab => {
    // Clicks a tab, and times the answer and the drawing that follows, until the browser rests.
    const start = performance.now(), address = location.search
    let busy = start
    tab.click()
    while (location.search == address || performance.now() - busy < 150) {
        const before = performance.now(), answered = location.search != address
        await new Promise(done => setTimeout(done, 10))
        if (!answered || performance.now() - before > 30) busy = performance.now()
    }
    return (busy - start) / 1000
}"""


def ready_seconds(browser: Any, address: str) -> float:
    times = []
    for _ in range(LOADS + 1):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address)
        times.append(page.wait_for_function(READY).json_value() / 1000)
        page.close()
    return median(times[1:])


def cpu_seconds() -> float:
    """Of the server and the browser together."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def load(browser: Any, address: str) -> None:
    bare = sys.executable, "-m", "panel", "serve", Path(__file__).with_name("bare_page.py")
    with serving("--address", "127.0.0.1", command=bare, stderr=DEVNULL) as (other, _):
        peers = [ready_seconds(browser, f"{other}/bare_page{query}") for query in ("", "?shell=1")]

    def rows() -> Iterator[list[str]]:
        for name in METHODS:
            ours = ready_seconds(browser, f"{address}/?method={name}")
            app = App(browser, address).open(method=name)
            time.sleep(2)
            before = cpu_seconds()
            time.sleep(IDLE_SECONDS)
            idle = (cpu_seconds() - before) / IDLE_SECONDS
            app.context.close()
            ratios = [f"{ours / peer:.2f} × {peer:.2f} s" for peer in peers]
            yield [name, f"{ours:.2f} s", *ratios, f"{idle:.1%}"]

    print_table(
        ["Page", "Ready", "Against bare Panel", "Against a bare pmui page", "Idle CPU"], rows()
    )


def sliders(browser: Any, address: str) -> None:
    def rows() -> Iterator[list[str]]:
        for name in METHODS:
            search = method(name).search
            setting = next(each for each in search.headline if each != "criterion")
            for key in examples(name):
                app = App(browser, address).open(method=name, example=key)
                times = []
                for _ in range(MOVES):
                    times.append(app.slider(setting).evaluate(MOVE))
                    app.settle()
                app.context.close()
                first, last = (f"{median(column):,.0f} ms" for column in zip(*times, strict=True))
                yield [f"{name}: {key}", setting, first, last]

    print_table(["Example", "Slider", "First change", "Final answer"], rows())


def million(browser: Any, address: str) -> None:
    def rows() -> Iterator[list[str]]:
        for name in METHODS:
            app = App(browser, address).open(method=name, **{"data.size": 1_000_000})
            setting = next(each for each in method(name).search.headline if each != "criterion")
            app.slider(setting).press("PageUp")
            app.page.wait_for_timeout(500)
            first, _ = app.slider(setting).evaluate(MOVE)
            app.settle()
            # The tabs that start runs of their own come last, so that they slow no other.
            titles = ["Result", *list(views(name).sections)[1:], "Overview", "Data", "Compare"]
            titles += [title for title in list(TABS)[1:] if title not in titles]
            times = {
                title: app.page.get_by_role("tab", name=title, exact=True).evaluate(OPEN)
                for title in titles
            }
            slowest = max(times, key=times.__getitem__)
            app.context.close()
            time.sleep(2)
            typical = f"{median(times.values()):.2f} s"
            yield [name, typical, f"{times[slowest]:.2f} s ({slowest})", f"{first:,.0f} ms"]

    header = ["A million items", "Median view", "Slowest view", "Cancel, restart and draw"]
    print_table(header, rows())


if __name__ == "__main__":
    parts = {"load": load, "sliders": sliders, "million": million}
    with serving(stdout=DEVNULL) as (url, _), chromium() as shared:
        for each in METHODS:
            App(shared, url).open(method=each).context.close()
        for part in sys.argv[1:] or parts:
            parts[part](shared, url)
            print()
