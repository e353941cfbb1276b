"""The Result tab's sections that show what was found."""

from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap
from panel.viewable import Viewable

from engine.motifs import MotifResult
from explorer.motifs.anomalies import Ranking, focus
from explorer.motifs.density import DensityPlot
from explorer.motifs.gallery import PAGE, Gallery, Portrait
from explorer.motifs.neighbours import NeighbourPlots
from explorer.motifs.parts import above, spans_of
from explorer.motifs.series import OccurrenceMap, SeriesPlot, opening_view, result_series
from explorer.motifs.sound import Speaker
from explorer.motifs.timeline import Timeline
from explorer.workbench.contract import Scene
from explorer.workbench.forms import button, choice
from explorer.workbench.palette import INK
from explorer.workbench.panes import card, text
from explorer.workbench.plots import Plot, on_tap

LANES = 4  # Channels in the series at a time.
ALL_LANES = 30  # Up to so many can also be seen all at once.
CONTROL: dict[str, Any] = {"margin": (6, 6, 0, 6), "align": "center"}


def _follow(scene: Scene, redraw: Callable[[], None]) -> None:
    """Draw now, and again whenever the selection changes."""
    redraw()
    scene.on_select(redraw)


def _remembered(scene: Scene, name: str, opening: tuple[int, int]) -> Timeline:
    """A timeline that keeps its zoom from one result to the next."""
    timeline = Timeline(zoomable=True).load(scene.result.data)
    timeline.show(*scene.memory.get(name, opening))
    timeline.redraws.append(lambda: scene.memory.update({name: (timeline.first, timeline.frames)}))
    return timeline


def _channel_sets(result: MotifResult) -> dict[str, list[int]]:
    total = len(result.data.channels)
    pages = [list(range(first, min(first + LANES, total))) for first in range(0, total, LANES)]
    sets = {f"{page[0] + 1} to {page[-1] + 1}": page for page in pages if len(page) > 1}
    if LANES < total <= ALL_LANES:
        sets[f"all {total}"] = list(range(total))
    return sets | {f"{c + 1}: {name}": [c] for c, name in enumerate(result.data.channels)}


class _SeriesSection:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._result = scene, (result := scene.result)
        self._timeline = timeline = _remembered(scene, "series view", opening_view(result))
        self._plot, self._map = result_series(result, timeline), OccurrenceMap(result)
        self._speaker, self._sets = Speaker(result.data, self._plot.figure), _channel_sets(result)
        self._visited = -1
        """The start of the occurrence that was last jumped to."""
        self._map.steer(timeline)
        self._map.figure.xaxis.axis_label = None  # The series just above names the same axis.
        self._picker = choice(scene, "Channels", list(self._sets), self._draw, width=190)
        _follow(scene, self._reselect)
        on_tap(self._plot.found.source, self._tapped)

    def layout(self) -> Viewable:
        data = self._result.data
        moves = {"disabled": not self._result.n_motifs, **CONTROL}
        controls = pn.Row(
            *[self._picker] * (len(self._sets) > 1),
            button("Previous", lambda: self._jump(-1), icon="chevron_left", **moves),
            button("Next occurrence", lambda: self._jump(1), end_icon="chevron_right", **moves),
            button("Whole series", lambda: self._timeline.show(0, len(data)), **CONTROL),
            margin=(0, 10),
        )
        hear = " and hear it" if data.sound is not None else ""
        true = " The lower ribbon is the truth." if data.true_count else ""
        caption = (
            "Scroll to zoom; drag the series or the box to move. Click an occurrence to select its "
            f"motif{hear}. Hatched: rest.{true}"
        )
        plots = above(self._plot.figure, Plot(self._map.figure, caption), 1.9)
        return pn.Column(controls, plots, sizing_mode="stretch_both")

    def _draw(self) -> None:
        result, scene = self._result, self._scene
        self._plot.choose(self._sets[self._picker.value])
        self._plot.show(result.occurrences, result.rest, scene.palette)
        self._map.show(scene.palette)

    def _reselect(self) -> None:
        """Draw, and bring the selected motif into view if it is not."""
        self._draw()
        if (motif := self._scene.palette.selected) is not None:
            spans, timeline = spans_of(self._result, motif), self._timeline
            if not np.any((spans[:, 1] > timeline.first) & (spans[:, 0] < timeline.stop)):
                timeline.centre(spans[0], timeline.frames)

    def _tapped(self, row: int) -> None:
        # What is drawn may have been widened, so the true end is looked up.
        rows = self._result.occurrences
        motif, start, end = rows[np.searchsorted(rows[:, 1], self._plot.found.rows[row, 1])]
        self._speaker.play(start, end)
        self._scene.select(int(motif))

    def _jump(self, direction: int) -> None:
        """Go to the next or the previous occurrence of the selected motif, or of any."""
        result, timeline = self._result, self._timeline
        spans = spans_of(result, self._scene.palette.selected)
        in_view = timeline.first <= self._visited < timeline.stop
        here = self._visited if in_view else timeline.first - 0.5
        ahead = spans[direction * (spans[:, 0] - here) > 0]
        span = (ahead if len(ahead) else spans)[0 if direction > 0 else -1]
        self._visited = span[0]
        timeline.centre(span, min(timeline.frames, opening_view(result)[1]))
        self._plot.box(span[None], INK)
        self._speaker.play(*span)


def series(scene: Scene) -> Viewable:
    return _SeriesSection(scene).layout()


def gallery(scene: Scene) -> Viewable:
    result = scene.result
    if not result.n_motifs:
        return text("No motif was found, so the gallery is empty.", margin=16)
    grid, portrait = Gallery(result), Portrait(result)
    speaker, heard = Speaker(result.data, portrait.figure), result.data.sound is not None
    count = -(-result.n_motifs // PAGE)
    pages = pmui.Pagination(count=count, size="small", label="", visible=count > 1, margin=(0, 6))

    def turn(*_: Any) -> None:
        grid.turn(pages.value or 0)
        grid.show(scene.palette)

    def redraw() -> None:
        if (motif := scene.palette.selected) is not None:
            pages.value = motif // PAGE
        grid.show(scene.palette)
        portrait.show(motif or 0, scene.palette)

    def open_cell(row: int) -> None:
        motif = grid.cells.data["group"][row]
        speaker.play(*spans_of(result, motif)[0])
        scene.select(motif)

    def pick(occurrence: int) -> None:
        portrait.mark(occurrence)
        speaker.play(*portrait.spans[occurrence])

    turn()
    pages.param.watch(turn, "value")
    _follow(scene, redraw)
    on_tap(grid.cells, open_cell)
    on_tap(portrait.bars, pick)
    left = card(Plot(grid.figure, f"{Gallery.caption} Click a motif."), styles={"flex": "1.75"})
    left.insert(1, pages)
    caption = f"Click a bar to {'hear' if heard else 'pick out'} that occurrence."
    right = above(portrait.figure, Plot(portrait.lengths, caption), 3)
    return pn.Row(left, right, sizing_mode="stretch_both")


def _densest(result: MotifResult, motif: int) -> int:
    """The start of the densest window that is centred on an occurrence."""
    starts = (spans_of(result, motif).sum(1) - result.window) // 2
    starts = starts.clip(0, len(result.density) - 1)
    return int(starts[result.density[starts].argmax()])


def neighbours(scene: Scene) -> Viewable:
    result, memory = scene.result, scene.memory
    timeline = _remembered(scene, "density view", (0, len(result.data)))
    density = DensityPlot(timeline, "density")
    density.show(result.density, result.window, result.seeds[:0])
    density.scale(result.density)
    plots, speaker = NeighbourPlots(result, density), Speaker(result.data, density.figure)

    def look(start: int) -> None:
        memory["window"] = start
        plots.show(found := result.neighbourhood(start), 0)
        where = timeline.clock.when(found.start)
        density.figure.title.text = (
            f"Density of each window searched. The chosen one starts at {where}"
        )

    def tapped(event: Tap) -> None:
        look(round(event.x - (result.window - 1) / 2))
        speaker.play(plots.found.start, plots.found.start + result.window)

    def choose(rank: int) -> None:
        plots.show(plots.found, rank)
        speaker.play(start := plots.found.starts[rank], start + result.window)

    def reselect() -> None:
        if (motif := scene.palette.selected) is not None:
            look(_densest(result, motif))

    first = (
        _densest(result, scene.palette.selected or 0)
        if result.n_motifs
        else result.density.argmax()
    )
    look(memory.get("window", int(first)))
    _follow(scene, lambda: density.colour(result.occurrences, scene.palette))
    scene.on_select(reselect)
    density.figure.on_event(Tap, tapped)
    on_tap(plots.bars, choose)
    below = pn.Row(
        card(
            Plot(plots.overlay, "Red: the window. Blue: the chosen neighbour."),
            styles={"flex": "1.5"},
        ),
        card(Plot(plots.distances, "Click a bar to choose.")),
        card(Plot(plots.warping, "A tie joins frames that were matched."), styles={"flex": "1.5"}),
        sizing_mode="stretch_both",
        styles={"flex": "1.45"},
    )
    caption = "Click anywhere to choose a window (◆). Numbers mark its neighbours. Scroll to zoom."
    return pn.Column(card(Plot(density.figure, caption)), below, sizing_mode="stretch_both")


def anomalies(scene: Scene) -> Viewable:
    result = scene.result
    if not len(result.anomalies):
        return text("No stretch stands out from the rest.", margin=16)
    ranking = Ranking(result)
    plot = SeriesPlot(Timeline(zoomable=True).load(result.data), "anomaly")
    speaker = Speaker(result.data, plot.figure)

    def redraw() -> None:
        plot.show(result.occurrences, result.rest, scene.palette)

    def choose(rank: int) -> None:
        ranking.show(rank)
        focus(plot, result, rank)
        redraw()

    def tapped(rank: int) -> None:
        choose(rank)
        speaker.play(*result.anomalies[rank])

    choose(0)
    scene.on_select(redraw)
    on_tap(ranking.source, tapped)
    on_tap(plot.found.source, lambda row: scene.select(int(plot.found.rows[row, 0])))
    caption = "The red box is the stretch. Some stretch is always worst: look for an outlying bar."
    return pn.Row(
        card(Plot(ranking.figure, f"{Ranking.caption} Click a bar.")),
        card(Plot(plot.figure, caption), styles={"flex": "2.1"}),
        sizing_mode="stretch_both",
    )
