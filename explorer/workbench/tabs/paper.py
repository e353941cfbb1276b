"""The paper's experiments, in their quick form."""

from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from typing import Any

import panel as pn
from panel.viewable import Viewable

from engine.methods import method
from engine.studies import Exhibit
from engine.sweeps import local_threads
from explorer.workbench.bench import Bench
from explorer.workbench.forms import Field, select
from explorer.workbench.jobs import Job, chores
from explorer.workbench.panes import card, rewrite, table, text

SOURCES = {"generated data": False, "the loaded data": True}


def _study(name: str, data: Any) -> Iterator[Exhibit]:
    import_module("explorer.charts")  # HoloViews takes a second, which the page's thread has not.
    with local_threads() as executor:
        yield from method(name).study(executor, data, True)


@cache
def _on_generated_data(name: str) -> Job[Exhibit]:
    return chores(_study(name, None))


class PaperTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._source = Field(select("On", SOURCES, width=190, sizing_mode=None), self._wake)
        self._choice = Field(select("Experiment", []), self._wake)
        self._status = text("", "caption", margin=(0, 12))
        self._body = pn.Row(sizing_mode="stretch_both")
        self._exhibits: list[Exhibit] = []
        self._started: Any = ()
        self._shown: Exhibit | None = None
        controls = pn.Row(self._choice.widget, self._source.widget, sizing_mode="stretch_width")
        self.layout = pn.Column(controls, self._status, self._body, sizing_mode="stretch_both")

    def _wake(self, _: Any) -> None:
        self._bench.changed()

    def draw(self) -> bool:
        bench = self._bench
        if not bench.current:
            return False
        own = self._source.widget.value
        if (wanted := (own, bench.setup.data)) != self._started:
            self._started, self._exhibits = wanted, []
            job = (
                chores(_study(bench.method, bench.setup.data))
                if own
                else _on_generated_data(bench.method)
            )
            bench.inbox.watch(
                "study", job, self._exhibits.append, partial(bench.shows_data, bench.setup.data)
            )
        full = (
            f"This is the quick form, with few runs. For the full one: occam study {bench.method}"
        )
        rewrite(self._status, "Running the experiments…" if "study" in bench.inbox else full)
        exhibits = {each.title: each for each in self._exhibits}
        exhibit = exhibits.get(self._choice.widget.value) or next(iter(self._exhibits), None)
        if exhibit:
            self._choice.show(exhibit.title, options=list(exhibits))
        if exhibit is self._shown:
            return False
        self._shown, self._body.objects = exhibit, _parts(exhibit) if exhibit else []
        return True


def _parts(exhibit: Exhibit) -> list[Viewable]:
    from explorer.charts import exhibit_plot

    words = [] if exhibit.chart else [text(exhibit.caption)]
    numbers = pn.Column(*words, table(exhibit.table), sizing_mode="stretch_both", scroll="y-auto")
    return [card(exhibit_plot(exhibit)), numbers] if exhibit.chart else [numbers]
