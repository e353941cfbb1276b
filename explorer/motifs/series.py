"""The series with its occurrences, and the map of where each motif occurs."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from bokeh.models import Range1d, RangeTool

from engine.agreement import match_groups
from engine.motifs import MotifResult
from engine.motifs.arrays import Integers, paint, runs
from engine.words import shortened
from explorer.motifs.lanes import BUCKETS, end_to_end, envelope, name_lanes, stack, thinned
from explorer.motifs.parts import BADGE, pointable, spans_of
from explorer.motifs.timeline import Timeline
from explorer.workbench.palette import INK, REJECTED, Palette
from explorer.workbench.plots import empty

RIBBON = 0.09  # Of the plot's height.
LETTER = 0.012  # Of the view's width: the room that a letter needs in a ribbon.
MOST_BREAKS = 60  # More lines between recordings would hide the signal.
OPENING_WINDOWS = 24
NO_ROWS = np.empty((0, 3), int)


class Ribbon:
    """A row of labelled (group, start, end) spans along a timeline."""

    def __init__(self, plot: "SeriesPlot", name: str, bottom: float) -> None:
        self.source = empty(name, "group start end colour middle label about")
        self._timeline, made = plot.timeline, plot.figure
        made.quad(
            "start",
            "end",
            bottom + RIBBON,
            bottom,
            color="colour",
            line_width=0,
            source=self.source,
        ).nonselection_glyph = None
        made.text(
            "middle",
            bottom + RIBBON / 2,
            "label",
            source=self.source,
            anchor="center",
            **BADGE,
        ).nonselection_glyph = None

    def show(self, rows: Integers, colours: np.ndarray, labels: list[str], kind: str) -> None:
        self.rows, timeline, clock = rows, self._timeline, self._timeline.clock
        room = (rows[:, 2] - rows[:, 1]) / (LETTER * timeline.frames)
        self.source.data = {
            "group": rows[:, 0].astype(np.int32),
            "start": rows[:, 1] - 0.5,
            "end": rows[:, 2] - 0.5,
            "middle": rows[:, 1:].mean(1) - 0.5,
            "colour": colours,
            "label": [
                label * (len(label) <= fit)
                for label, fit in zip(labels, room.tolist(), strict=True)
            ],
            "about": [
                f"{kind} {label}, from {clock.when(start)}"
                for label, start in zip(labels, rows[:, 1].tolist(), strict=True)
            ],
        }


def _letters(label: int) -> str:
    """A to Z, then AA, BB and so on."""
    return ascii_uppercase[label % 26] * (label // 26 + 1)


class TruthRibbon(Ribbon):
    def __init__(self, plot: "SeriesPlot", result: MotifResult) -> None:
        super().__init__(plot, "series-truth", 0)
        self._truth, self._names = np.asarray(result.data.truth), result.data.truth_names
        labels = paint(self._truth[:, 1:], self._truth[:, 0], len(result.data), blank=-1)
        self._matches = match_groups(result.groups, labels)

    def draw(self, palette: Palette) -> None:
        rows = thinned(self._truth, *self._timeline.held)
        labels, names = rows[:, 0].tolist(), self._names
        colours = palette.colours([self._matches.get(label, -1) for label in labels])
        # Labels with no names get letters, since their numbers are not those of the motifs.
        words = [shortened(names[i]) if names else _letters(i) for i in labels]
        self.show(rows, colours, words, "True label")


class SeriesPlot:
    """Channels in lanes, coloured where a motif occurs, under a ribbon of motif numbers."""

    def __init__(self, timeline: Timeline, name: str, timed: bool = True) -> None:
        self.timeline = timeline
        self.channels: list[int] = []
        self.figure = made = timeline.figure(
            "The series", None, timed, y_range=(0, 1), name=f"{name}-plot"
        )
        self.traces = empty(name, "xs ys colour width")
        self._rests = empty(f"{name}-rest", "start end")
        self._breaks = empty(f"{name}-breaks", "frame")
        self._boxes = empty(f"{name}-boxes", "start end colour")
        self._rows, self._rest, self._palette = NO_ROWS, NO_ROWS[:, 1:], Palette()
        self._boxed, self._box_colour = NO_ROWS[:, 1:], INK
        self._truth: TruthRibbon | None = None
        made.quad(
            "start",
            "end",
            1,
            1 - RIBBON,
            source=self._rests,
            fill_color=None,
            line_color=None,
            hatch_pattern="/",
            hatch_color=INK,
            hatch_scale=6,
        )
        self.found = Ribbon(self, f"{name}-occurrences", 1 - RIBBON)
        self._bands = made.quad(
            "start", "end", 1, 0, color="colour", alpha=0.13, line_width=0, source=self.found.source
        )
        pointable(made, self._bands)
        made.vspan("frame", source=self._breaks, color=INK, line_dash="dashed")
        made.multi_line(
            "xs", "ys", color="colour", line_width="width", line_join="bevel", source=self.traces
        )
        made.quad(
            "start",
            "end",
            0.995,
            0.005,
            source=self._boxes,
            fill_color=None,
            line_color="colour",
            line_width=2,
        )
        timeline.redraws += [self._draw, self._draw_boxes]

    def choose(self, channels: Sequence[int], title: str = "The series") -> None:
        """Set the channels to draw from the next `show` on."""
        self.channels, total = list(channels), len(self.timeline.data.channels)
        part = f" ({len(channels)} of {total:,} channels)" if len(channels) < total else ""
        self.figure.title.text = title + part

    def show(self, occurrences: Integers, rest: Integers, palette: Palette) -> None:
        self._rows, self._rest, self._palette = occurrences, rest, palette
        self._draw()

    def box(self, spans: Integers, colour: str) -> None:
        """Outline some (start, end) spans."""
        self._boxed, self._box_colour = spans, colour
        self._draw_boxes()

    def add_truth(self, result: MotifResult) -> None:
        """Show the true occurrences in a ribbon below, coloured as the motifs that match them."""
        self._truth = TruthRibbon(self, result)
        self._bands.glyph.bottom = RIBBON

    def _draw(self) -> None:
        held, palette, offsets = self.timeline.held, self._palette, self.timeline.data.offsets
        lit_first = np.argsort(~palette.lit(self._rows[:, 0]), kind="stable")
        rows, rest = thinned(self._rows[lit_first], *held), thinned(self._rest, *held)
        numbers = [str(group + 1) for group in rows[:, 0].tolist()]
        self.found.show(rows, palette.colours(rows[:, 0]), numbers, "Motif")
        self._rests.data = {"start": rest[:, 0] - 0.5, "end": rest[:, 1] - 0.5}
        breaks = offsets[(offsets > held[0]) & (offsets < held[1])] - 0.5
        breaks = breaks if len(breaks) <= MOST_BREAKS else breaks[:0]
        self._breaks.data = {"frame": breaks}
        self._draw_traces(rows, breaks)
        if self._truth:
            self._truth.draw(palette)

    def _draw_traces(self, rows: Integers, breaks: np.ndarray) -> None:
        timeline, data = self.timeline, self.timeline.data
        lines = [envelope(data.values[:, channel], *timeline.held) for channel in self.channels]
        frames = lines[0][0]
        seen = (frames >= timeline.first) & (frames < timeline.stop)
        lanes = stack(
            [values[seen] for _, values in lines], RIBBON if self._truth else 0, 1 - RIBBON
        )
        name_lanes(self.figure.yaxis[0], lanes, [data.channels[c] for c in self.channels])
        heights = np.array([lane.place(line[1]) for lane, line in zip(lanes, lines, strict=True)])
        cuts = np.searchsorted(frames, breaks)
        frames, heights = np.insert(frames, cuts, breaks), np.insert(heights, cuts, np.nan, axis=1)
        owners = paint(np.searchsorted(frames, rows[:, 1:]), rows[:, 0], len(frames), blank=-1)
        groups, xs, ys = np.unique(owners), [], []
        for group in groups:
            # Each run goes one point further, to meet the next, and one more for its break.
            own = owners == group
            drawn = own | np.append(False, own[:-1])
            kept = drawn | np.append(False, drawn[:-1])
            xs.append(end_to_end([frames[kept]] * len(lanes)))
            ys.append(end_to_end(np.where(drawn, heights, np.nan)[:, kept]))
        width = 1 if timeline.held[2] > 2 else 1.5
        self.traces.data = {
            "xs": xs,
            "ys": ys,
            "colour": self._palette.colours(groups) | np.uint32(0x70),  # Faded, but still legible.
            "width": np.where(groups < 0, 1, 1.4) * width,
        }

    def _draw_boxes(self) -> None:
        spans = thinned(self._boxed, *self.timeline.held) - 0.5
        colours = [self._box_colour] * len(spans)
        self._boxes.data = {"start": spans[:, 0], "end": spans[:, 1], "colour": colours}


def result_series(result: MotifResult, timeline: Timeline) -> SeriesPlot:
    plot = SeriesPlot(timeline, "series")
    if result.data.true_count:
        plot.add_truth(result)
    return plot


def opening_view(result: MotifResult) -> tuple[int, int]:
    """The start and the length of a stretch that shows shapes, from just before the first motif."""
    first = int(result.occurrences[0, 1]) if result.n_motifs else 0
    return first - 2 * result.window, OPENING_WINDOWS * result.window


class OccurrenceMap:
    """The whole series, with a row for each motif."""

    def __init__(self, result: MotifResult) -> None:
        rows = max(result.n_motifs, 1)
        self.figure = made = (
            Timeline()
            .load(result.data)
            .figure(
                "Where each motif occurs",
                "motif",
                y_range=Range1d(rows + 0.6, 0.4),
                name="map-plot",
            )
        )
        made.yaxis.ticker.update(min_interval=1, desired_num_ticks=4, num_minor_ticks=0)
        made.grid.visible = False
        size = -(-len(result.data) // BUCKETS)
        marks = [NO_ROWS]
        for motif in range(result.n_motifs):
            spans = spans_of(result, motif)
            if len(spans) > BUCKETS // 4 or np.median(np.diff(spans)) < size:
                spans = size * runs(np.bincount(spans.sum(1) // (2 * size)) > 0)
            marks.append(np.column_stack([np.full(len(spans), motif), spans]))
        self._groups, start, end = np.concatenate(marks).T
        self.source = empty("map", "row start end colour")
        self._columns = {"row": self._groups + 1.0, "start": start - 0.5, "end": end - 0.5}
        made.hbar("row", 0.8, "start", "end", color="colour", line_width=0, source=self.source)
        if not result.n_motifs:
            made.title.text, made.yaxis.visible = "No motif occurs anywhere", False

    def show(self, palette: Palette) -> None:
        self.source.data = {**self._columns, "colour": palette.colours(self._groups)}

    def steer(self, timeline: Timeline) -> None:
        """Mark what another timeline shows, as a box that can be dragged."""
        tool = RangeTool(x_range=timeline.range, start_gesture="pan", visible=False)
        tool.overlay.update(fill_color=INK, fill_alpha=0.15, line_color=REJECTED, line_alpha=1)
        tool.overlay.update(line_dash="solid", line_width=2.5)
        self.figure.add_tools(tool)
