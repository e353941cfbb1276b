"""Is it real? The same search on structureless copies, and with other seeds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import Range1d

from engine.errors import InputError
from engine.methods import method
from engine.result import Result
from engine.significance import COPIES, LEVEL, p_value, structureless_copies
from engine.sweeps import Outline
from explorer.workbench.bench import Bench, Outcome
from explorer.workbench.jobs import Job
from explorer.workbench.palette import ACCENT, GREY, INK, KEPT
from explorer.workbench.panes import card, rewrite, text
from explorer.workbench.plots import Plot, empty, label_places, new_figure, with_thousands
from explorer.workbench.runner import fits

SEEDS = 8


class RealityTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._outcome: Outcome | None = None
        self._copies: list[Outline] = []
        self._seeds: list[Outline] = []
        self._shown: Any = None
        self._bits = empty("copies", "x bits colour")
        self._stability = empty("seeds", "x agreement found colour")
        self._verdicts = [
            text("", css_classes=[name], height=64) for name in ("verdict", "stability")
        ]
        plots = self._copies_plot(), self._seeds_plot()
        columns = [
            pn.Column(words, card(plot), sizing_mode="stretch_both")
            for words, plot in zip(self._verdicts, plots, strict=True)
        ]
        self.layout = pn.Row(*columns, sizing_mode="stretch_both")

    def _copies_plot(self) -> Plot:
        made = new_figure(
            "Bits saved on your data and on copies with no structure", "run", "bits saved"
        )
        made.x_range = Range1d(-1, COPIES + 1)
        made.vbar("x", 0.7, "bits", source=self._bits, color="colour")
        made.scatter("x", "bits", source=self._bits, color="colour", size=9)
        label_places(
            made.xaxis, ["yours", *(str(n) if n % 3 == 0 else "" for n in range(1, COPIES + 1))]
        )
        with_thousands(made.yaxis)
        copies = method(self._bench.method).surrogate_name
        return Plot(made, f"Grey: {copies}. Real structure stands above all of them.")

    def _seeds_plot(self) -> Plot:
        made = new_figure(
            "The same search with other seeds", "other seed", "agreement with this result"
        )
        made.x_range, made.y_range = Range1d(0.4, SEEDS + 0.6), Range1d(0, 1.12)
        made.xaxis.ticker = list(range(1, SEEDS + 1))
        made.vbar("x", 0.7, "agreement", source=self._stability, color="colour")
        made.text(
            "x",
            "agreement",
            "found",
            source=self._stability,
            text_align="center",
            text_color=INK,
            y_offset=-3,
        )
        return Plot(made, "Above each bar is the count found. Green runs give the same answer.")

    def draw(self) -> bool:
        if not (outcome := self._bench.current):
            return False
        if outcome is not self._outcome:
            self._start(outcome)
        if (state := (outcome, len(self._copies), len(self._seeds))) == self._shown:
            return False
        self._shown = state
        result, present = outcome.result, Outline.of(outcome.result)
        bits = [each.bits_saved for each in self._copies]
        self._bits.data = {
            "x": np.arange(len(bits) + 1),
            "bits": np.array([result.bits_saved, *bits]),
            "colour": [ACCENT] + [GREY] * len(bits),
        }
        same = [each.same_answer(present) for each in self._seeds]
        self._stability.data = {
            "x": np.arange(len(same)) + 1,
            "agreement": np.array([max(each.agreement(present), 0) for each in self._seeds]),
            "found": [str(each.count) for each in self._seeds],
            "colour": [KEPT if each else GREY for each in same],
        }
        rewrite(self._verdicts[0], _reality(result, bits))
        rewrite(self._verdicts[1], _stability(same))
        return True

    def _start(self, outcome: Outcome) -> None:
        self._outcome, self._copies, self._seeds = outcome, [], []
        setup, seed = outcome.setup, outcome.result.settings["seed"]
        copies = ((setup.search(), copy) for copy in structureless_copies(outcome.result))
        others = [other for other in range(SEEDS + 1) if other != seed][:SEEDS]
        seeds = ((setup.search(seed=other), setup.data) for other in others)
        wanted = partial(self._bench.shows, outcome)
        self._bench.inbox.watch("copies", Job(_outlines(copies)), self._copies.append, wanted)
        self._bench.inbox.watch("seeds", Job(_outlines(seeds)), self._seeds.append, wanted)


def _outlines(work: Any) -> Iterator[Outline | None]:
    for each in fits(work):
        if isinstance(each, InputError):
            raise each
        yield Outline.of(each) if each else None


def _reality(result: Result, bits: list[float]) -> str:
    if len(bits) < COPIES:
        return f"Searching copy {len(bits) + 1} of {COPIES}…"
    chance = p_value(result.bits_saved, bits)
    figures = (
        f"Your data saves {round(result.bits_saved):,} bits, and the best of {COPIES} "
        f"structureless copies saves {round(max(bits)):,} (p = {chance:.2f})."
    )
    if chance <= LEVEL and result.bits_saved > 0:
        return f"The structure is real. {figures}"
    return f"There is no sign of real structure. {figures}"


def _stability(same: list[bool]) -> str:
    if len(same) < SEEDS:
        return f"Trying seed {len(same) + 1} of {SEEDS}…"
    verdict = "The answer is stable" if all(same) else "The answer depends on the seed"
    return f"{verdict}: {sum(same)} of {SEEDS} other seeds give it too."
