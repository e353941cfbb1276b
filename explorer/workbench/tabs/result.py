"""The result: an overview, and the method's own sections."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import panel as pn
from panel.viewable import Viewable

from engine.result import Result
from explorer.origins import File
from explorer.workbench.bench import Bench, Outcome
from explorer.workbench.contract import Scene, views
from explorer.workbench.jobs import Job, chore
from explorer.workbench.menus import Menu
from explorer.workbench.palette import Palette
from explorer.workbench.panes import table, text
from explorer.workbench.runner import fits
from explorer.workbench.upload import FileDrop

T = TypeVar("T")
OVERVIEW = "Overview"


class PageScene:
    """The page's side of `contract.Scene`."""

    def __init__(self, bench: Bench, outcome: Outcome, memory: dict[str, Any]) -> None:
        self.result: Any = outcome.result
        self.memory = memory
        self.palette: Palette = bench.palette
        self._bench, self._setup = bench, outcome.setup
        self._redraws: list[Callable[[], None]] = []
        self._outcome, self._open = outcome, True

    def select(self, group: int | None) -> None:
        self._bench.select(group)

    def on_select(self, redraw: Callable[[], None]) -> None:
        self._redraws.append(redraw)

    def change(self, **settings: Any) -> None:
        self._bench.change(**settings)

    def truth_upload(self, label: str) -> Viewable:
        def receive(files: tuple[File, ...]) -> None:
            self._bench.revise(self._setup.origin.with_truth(files[0]))

        return FileDrop(receive, self._bench.fail, label=label, css_classes=["truth-upload"])

    def compute(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        self._watch(chore(lambda: (work(),)), lambda done: then(done[0]))

    def refit(self, changes: Sequence[Mapping[str, Any]], then: Callable[[Any], None]) -> None:
        setup = self._setup
        found = fits((setup.search(**change), setup.data) for change in changes)
        self._watch(Job(each if isinstance(each, Result) else None for each in found), then)

    def recolour(self, palette: Palette) -> None:
        self.palette = palette
        for redraw in self._redraws:
            redraw()

    def close(self) -> None:
        self._open = False
        self._redraws.clear()

    def _watch(self, job: Job[Any], then: Callable[[Any], None]) -> None:
        self._bench.inbox.watch(
            job, job, then, lambda: self._open and self._bench.shows(self._outcome)
        )
        self._bench.changed()


def overview(scene: Scene) -> Viewable:
    result = scene.result
    parts: list[Viewable] = [
        text("The criterion, with this result's numbers", "heading"),
        text(result.formula(), "code", css_classes=["formula"]),
        *(text(remark, "caption") for remark in result.remarks),
    ]
    if result.count:
        groups = table(result.overview(), selectable=False)
        groups.on_click(lambda event: scene.select(event.row))
        parts.append(groups)
    return pn.Column(*parts, sizing_mode="stretch_both", scroll="y-auto")


class ResultTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._sections = {**views(bench.method).sections, OVERVIEW: overview}
        self._menu = Menu(self._sections, lambda title: bench.show(f"Result/{title}"), small=True)
        self._body = pn.Column(sizing_mode="stretch_both")
        self._title = next(iter(self._sections))
        self._scene: PageScene | None = None
        self._shown: Any = None
        self.layout = pn.Column(self._menu.widget, self._body, sizing_mode="stretch_both")

    def draw(self) -> bool:
        bench, scene = self._bench, self._scene
        asked = bench.view.partition("/")[2]
        self._title = asked if asked in self._sections else self._title
        self._menu.show(self._title)
        if not (outcome := bench.current):
            return False
        if (bench.selected or 0) >= outcome.result.count:
            bench.selected = None  # A replay can select a group that the search later gave up.
        if scene and self._shown == (outcome, self._title):
            if changed := scene.palette != bench.palette:
                scene.recolour(bench.palette)
            return changed
        memory = scene.memory if scene and scene.result.data is outcome.result.data else {}
        if scene:
            scene.close()
        self._shown, self._scene = (outcome, self._title), PageScene(bench, outcome, memory)
        self._body.objects = [self._sections[self._title](self._scene)]
        return True
