"""The main part of the page: the answer, the transport, any notice, and the tabs."""

import time
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from importlib import import_module
from itertools import count
from typing import Any, Protocol

import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewable

from engine.words import counted
from explorer.warmup import compiled
from explorer.workbench.bench import Bench, Notice, Outcome
from explorer.workbench.components import Transport
from explorer.workbench.forms import button
from explorer.workbench.jobs import explained
from explorer.workbench.menus import Menu
from explorer.workbench.panes import text

TABS = {
    "Search": "search.SearchTab",
    "Result": "result.ResultTab",
    "Sweep": "sweep.SweepTab",
    "Compare": "compare.CompareTab",
    "Is it real?": "reality.RealityTab",
    "Data": "data.DataTab",
    "Paper": "paper.PaperTab",
}
"""By name, so that a tab's libraries are not even imported until it is opened."""
COMPILING = (
    "Getting the search ready. The very first start compiles it for this machine, "
    "which takes some seconds."
)
ENDED = "The search has ended. Press play to watch it again, or step through it with ← and →."


class Tab(Protocol):
    """Built from the bench, for one method."""

    layout: Viewable

    def draw(self) -> bool:
        """Catch up with the bench, and say whether any plot changed."""


class Stage:
    """Draws one frame for each message from the browser; nothing else changes the page.

    `draw_rest` is called when the bench has changed, for the parts of the page outside the stage.
    """

    def __init__(
        self,
        bench: Bench,
        hidden: Collection[str],
        draw_rest: Callable[[], None],
        owns_window: bool,
    ) -> None:
        self._bench, self._draw_rest, self._owns_window = bench, draw_rest, owns_window
        self._frames, self._clock = count(), time.monotonic()
        self._method, self._tabs = bench.method, dict[str, Tab]()
        self._closed = self._changed = False
        self._notice: Notice | None = None
        self._truth = lru_cache(1)(_truth)
        self._menu = Menu(TABS, bench.show, visible="tabs" not in hidden)
        self._banner = pn.Column(sizing_mode="stretch_width")
        fading = {
            "opacity": "var(--occam-freshness, 1)",
            "min-height": "0",
        }
        self._body = pn.Column(sizing_mode="stretch_both", styles=fading)
        self._draw_tab()
        self._transport = Transport(frame=self._frame(drew=False), margin=(2, 16, 0, 16))
        self._transport.on_msg(self._heard)
        pn.state.onload(self._begin)  # Panel drops what is sent to a page that is still loading.
        self.layout = pn.Column(
            self._transport, self._banner, self._menu.widget, self._body, sizing_mode="stretch_both"
        )

    def _begin(self) -> None:
        self._bench.on_change = self._wake
        self._wake()

    def close(self) -> None:
        """Stop the searches, and let go of all that was shown."""
        self._bench.close()
        self._tabs.clear()
        self._truth.cache_clear()
        self._closed = True

    def _wake(self) -> None:
        self._transport.awake = self._changed = True

    def _heard(self, event: Any) -> None:
        # Plots may be changed only under the document's lock, which a scheduled callback holds.
        pn.state.execute(partial(self._answer, event.data), schedule=True)

    def _answer(self, message: dict[str, Any]) -> None:
        if self._closed:
            return
        bench, drew = self._bench, False
        with pn.io.hold():
            try:
                self._obey(message["action"], message.get("value", 0))
                bench.poll()
                now = time.monotonic()
                bench.playback.advance(now - self._clock, len(bench.steps), not bench.searching)
                self._clock = now
                if self._changed:
                    self._changed = False
                    self._draw_rest()
                drew = self._draw_tab()
            except Exception as error:
                bench.fail(explained(error))
            self._draw_notice()
            awake = bench.busy or (bench.playback.playing and bool(bench.steps))
            self._transport.param.update(frame=self._frame(drew), awake=awake)

    def _obey(self, action: str, value: float) -> None:
        bench, playback, steps = self._bench, self._bench.playback, len(self._bench.steps)
        places = {
            "first": 0,
            "back": playback.position - 1,
            "forward": playback.position + 1,
            "seek": value,
        }
        if action in places:
            playback.seek(int(places[action]), steps)
        elif action == "toggle":
            playback.toggle(steps, not bench.searching)
            self._clock = time.monotonic()
        elif action == "last":
            playback.follow()
        elif action == "speed":
            playback.speed = max(float(value), 0)
        elif action == "select":
            bench.select(int(value))
        if action in places or action == "toggle":
            bench.show("Search")

    def _draw_tab(self) -> bool:
        bench = self._bench
        if self._method != bench.method:
            self._method, self._tabs = bench.method, {}
        title = bench.view.partition("/")[0]
        self._menu.show(title)
        if new := title not in self._tabs:
            module, _, name = TABS[title].partition(".")
            self._tabs[title] = getattr(import_module(f"{__package__}.tabs.{module}"), name)(bench)
        drew = self._tabs[title].draw()
        for name, tab in self._tabs.items():
            tab.layout.visible = name == title
        if new:
            self._body.objects = [tab.layout for tab in self._tabs.values()]
        return drew

    def _draw_notice(self) -> None:
        if (notice := self._bench.notice) is self._notice:
            return
        self._notice = notice
        if notice is None:
            self._banner.objects = []
            return
        actions = notice.choices | {"Dismiss": lambda: self._bench.tell(None)}
        buttons = [
            button(label, act, margin=(0, 4), align="center") for label, act in actions.items()
        ]
        words = text(notice.text, css_classes=["notice"], align="center", margin=0)
        row = pn.Row(words, *buttons, sizing_mode="stretch_width")
        self._banner.objects = [
            pmui.Alert(
                objects=[row], severity=notice.severity, sizing_mode="stretch_width", margin=(2, 16)
            )
        ]

    def _frame(self, drew: bool) -> dict[str, Any]:
        bench, playback, outcome = self._bench, self._bench.playback, self._bench.current
        steps, stale = bench.steps, bench.searching or bench.loading
        live = bench.view == "Search"
        if bench.loading:
            sentence = "Reading the data."
        elif steps:
            sentence = steps[min(playback.position, len(steps) - 1)].sentence
        else:
            sentence = "Starting the search." if compiled(bench.method).done() else COMPILING
        if outcome and sentence == outcome.result.sentence:
            sentence = ENDED
        palette, found = bench.palette, outcome.result.count if outcome else 0
        return {
            "number": next(self._frames),
            "owns_window": self._owns_window,
            "run": bench.outcome.number if bench.outcome else 0,
            "answer": outcome.result.sentence if outcome else "Searching…",
            "truth": self._truth(outcome),
            "sentence": sentence,
            "position": playback.position,
            "steps": len(steps),
            "progress": float(steps[-1].progress) if steps and not bench.loading else 0,
            "playing": playback.playing and bool(steps),
            "working": bench.busy,
            "stale": stale,
            "dimmed": bench.loading or (not steps if live else stale),
            "drew": drew,
            "colours": [palette.colour(group) for group in range(found)],
            "selected": bench.selected,
        }


def _truth(outcome: Outcome | None) -> str:
    if outcome is None or (accuracy := outcome.result.accuracy()) is None:
        return ""
    groups = counted(outcome.result.data.true_count, "group")
    return f"Truth: {groups}, {accuracy[0]} {accuracy[1]:.2f}"
