"""Each motif's occurrences, warped to one pace and overlaid on their mean and spread."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import NoOverlap, Range1d
from bokeh.plotting import figure

from engine.motifs import MotifResult
from engine.motifs.arrays import Doubles, Integers
from engine.motifs.result import Shape
from engine.words import counted, shortened
from explorer.motifs.clock import Clock
from explorer.motifs.lanes import Lane, end_to_end, name_lanes, stack
from explorer.motifs.parts import NOTE, pointable, spans_of
from explorer.workbench.palette import INK, Palette
from explorer.workbench.plots import empty, new_figure

PAGE = 9  # Motifs in a gallery.
LANES_BY_ROWS = {1: 4, 2: 3, 3: 1}
HEADING_BY_ROWS = {1: 0.14, 2: 0.27, 3: 0.42}  # Of a cell's height: three lines of text.
MARGIN = 0.04  # Of a cell.
SMALL, LARGE = 12, 30  # Occurrences drawn in a gallery's cell, and in a plot of one motif.
CLOSE_LANES = 4


def telling_channels(result: MotifResult, motif: int, shape: Shape, most: int) -> list[int]:
    """Of the channels that carry a motif, those where its shape stands out most from its spread."""
    own = result.channels_of(motif)
    signal, noise = shape.mean[:, own].var(0), np.square(shape.spread[:, own]).mean(0)
    clearest = np.argsort(-np.arctan2(signal, noise), kind="stable")[:most]
    return sorted(own[clearest].tolist())


def carriers(result: MotifResult, motif: int, room: int) -> str:
    """The channels that carry a motif, by name if that takes at most `room` letters."""
    own, names = result.channels_of(motif), result.data.channels
    if len(own) == len(names) > 1:
        return f"all {len(names):,} channels"
    listed = ", ".join(shortened(names[channel]) for channel in own)
    return listed if len(listed) <= room else f"{len(own):,} of {len(names):,} channels"


class Overlays:
    """The glyphs of any number of shapes: thin occurrences, a band of spread and a thick mean."""

    def __init__(self, made: figure, name: str) -> None:
        self.source = source = empty(name, "xs mean band_xs band all_xs all colour")
        made.patches("band_xs", "band", color="colour", alpha=0.2, line_width=0, source=source)
        made.multi_line("all_xs", "all", color="colour", alpha=0.35, source=source)
        made.multi_line("xs", "mean", color="colour", line_width=3, source=source)
        self.clear()

    def clear(self) -> None:
        self._columns: dict[str, list[Any]] = {name: [] for name in self.source.data}
        self._groups: list[int] = []

    def add(
        self, motif: int, shape: Shape, xs: Doubles, channels: list[int], strip: tuple[float, float]
    ) -> list[Lane]:
        """Stack a shape's channels in a (bottom, top) strip."""
        lanes = stack([shape.aligned[..., channel] for channel in channels], *strip)
        for lane, channel in zip(lanes, channels, strict=True):
            mean, spread = shape.mean[:, channel], shape.spread[:, channel]
            row = {
                "xs": xs,
                "mean": lane.place(mean),
                "band_xs": np.append(xs, xs[::-1]),
                "band": lane.place(np.append(mean + spread, (mean - spread)[::-1])),
                "all_xs": end_to_end([xs] * len(shape.aligned)),
                "all": end_to_end(lane.place(shape.aligned[..., channel])),
            }
            for name, value in row.items():
                self._columns[name].append(value)
            self._groups.append(motif)
        return lanes

    def show(self, palette: Palette) -> None:
        colours = palette.selecting(None).colours(self._groups)
        self.source.data = {**self._columns, "colour": colours}


class Gallery:
    """A page of motifs, each in a cell one unit square."""

    caption = (
        "Thin lines: occurrences, warped to one pace. Thick: their mean. Band: ± one deviation."
    )

    def __init__(self, result: MotifResult) -> None:
        self._result, self._clock = result, Clock(result.data)
        count = min(result.n_motifs, PAGE)
        self._across = 2 if count == 4 else min(count, 3)
        self._down = -(-count // self._across)
        self.figure = made = new_figure(
            "", None, None, x_range=(0, self._across), y_range=(-self._down, 0), name="gallery-plot"
        )
        self.cells = empty("gallery", "left right top bottom colour outline title facts about")
        self._names = empty("gallery-names", "x y name")
        cells = made.quad(
            "left",
            "right",
            "top",
            "bottom",
            source=self.cells,
            color="colour",
            fill_alpha=0.03,
            line_width=2,
            line_alpha="outline",
            border_radius=6,
        )
        pointable(made, cells)
        self._overlays = Overlays(made, "gallery-shapes")
        corner = {"source": self.cells, "anchor": "top_left", "x_offset": 6}
        bold = {"text_font_style": "bold", "text_font_size": "1.1em", "text_color": "colour"}
        for words in (
            made.text("left", "top", "title", y_offset=4, **corner, **bold),
            made.text("left", "top", "facts", y_offset=8, text_line_height=1.05, **corner, **NOTE),
        ):
            words.nonselection_glyph = None
        made.text(
            "x",
            "y",
            "name",
            source=self._names,
            anchor="bottom_center",
            angle=np.pi / 2,
            text_color=INK,
            text_font_size="0.8em",
        )
        self._motifs: Sequence[int] = ()

    def turn(self, page: int) -> None:
        """Lay out a page, for the next `show`."""
        result, cells, names = (
            self._result,
            defaultdict[str, Any](list),
            defaultdict[str, Any](list),
        )
        self._motifs = motifs = range(page * PAGE, min((page + 1) * PAGE, result.n_motifs))
        self._overlays.clear()
        for place, motif in enumerate(motifs):
            left, top = place % self._across, -(place // self._across)
            shape = result.shape(motif, SMALL)
            channels = telling_channels(result, motif, shape, LANES_BY_ROWS[self._down])
            xs = left + np.linspace(3 * MARGIN, 1 - MARGIN, len(shape.frames))
            strip = top - 1 + MARGIN, top - HEADING_BY_ROWS[self._down]
            lanes = self._overlays.add(motif, shape, xs, channels, strip)
            for lane, channel in zip(lanes, channels, strict=True):
                names["x"].append(left + 2.7 * MARGIN)
                names["y"].append((lane.bottom + lane.top) / 2)
                names["name"].append(shortened(result.data.channels[channel], 10))
            edges = {
                "left": left + 0.015,
                "right": left + 0.985,
                "top": top - 0.015,
                "bottom": top - 0.985,
            }
            for name, value in (edges | self._words(motif)).items():
                cells[name].append(value)
        self._columns, self._names.data = {**cells, "group": list(motifs)}, dict(names)
        part = f"Motifs {motifs[0] + 1} to {motifs[-1] + 1} of {result.n_motifs}"
        self.figure.title.text = part if result.n_motifs > PAGE else "The motifs"

    def show(self, palette: Palette) -> None:
        self._overlays.show(palette)
        self.cells.data = {
            **self._columns,
            "colour": [palette.colour(motif) for motif in self._motifs],
            "outline": [1 if motif == palette.selected else 0.15 for motif in self._motifs],
        }

    def _words(self, motif: int) -> dict[str, str]:
        result = self._result
        times, bits = counted(len(spans_of(result, motif)), "time"), result.motifs[motif].bits_saved
        frames = np.diff(spans_of(result, motif))
        lasting = self._clock.lasting(frames.min(), frames.max())
        effect = f"{'saves' if bits >= 0 else 'loses'} {abs(bits):,.0f} bits"
        return {
            "title": f"Motif {motif + 1}: {times}",
            "facts": f"\n{lasting}\n{effect}; {carriers(result, motif, 16)}",
            "about": f"Motif {motif + 1} is carried by {carriers(result, motif, 120)}",
        }


class Portrait:
    """One motif with axes, and the lengths of the occurrences drawn, of which one can be marked."""

    def __init__(self, result: MotifResult) -> None:
        self._result, self._clock = result, Clock(result.data)
        unit = self._clock.unit
        self.figure = made = new_figure(
            "", f"{unit} from its start", None, x_range=Range1d(0, 1), y_range=(0, 1)
        )
        self._overlays = Overlays(made, "portrait")
        self._marked = empty("portrait-marked", "xs ys")
        made.multi_line("xs", "ys", source=self._marked, color=INK, line_width=2.5, line_dash="4 3")
        made.xgrid.visible = False
        self.bars = empty("portrait-lengths", "place length colour about")
        self.lengths = strip = new_figure("Occurrences, in order", None, unit, name="lengths-plot")
        strip.y_range.start, strip.x_range.range_padding = 0, 0.02
        strip.yaxis.ticker.update(desired_num_ticks=2, num_minor_ticks=0)
        strip.yaxis.major_label_policy = NoOverlap()
        pointable(
            strip,
            strip.vbar("place", 0.85, "length", color="colour", line_width=0, source=self.bars),
        )

    def show(self, motif: int, palette: Palette) -> None:
        result, clock = self._result, self._clock
        self._shape = shape = result.shape(motif, LARGE)
        self._xs = (shape.frames - shape.frames[0]) * clock.per_frame
        self._channels = channels = telling_channels(result, motif, shape, CLOSE_LANES)
        self._overlays.clear()
        self._lanes = self._overlays.add(motif, shape, self._xs, channels, (0, 1))
        self._overlays.show(palette)
        name_lanes(self.figure.yaxis[0], self._lanes, [result.data.channels[c] for c in channels])
        self.figure.x_range.end = self._xs[-1] or 1
        self.figure.title.text = f"Motif {motif + 1}, on {carriers(result, motif, 24)}"
        self.spans: Integers = result.occurrences[shape.rows, 1:]
        total = len(spans_of(result, motif))
        part = f"{len(self.spans)} of {total:,}" if total > len(self.spans) else "its"
        self.lengths.title.text = f"The lengths of {part} occurrences"
        self._colour = palette.colour(motif)
        self.mark(None)

    def mark(self, occurrence: int | None) -> None:
        """Pick out one of `spans`."""
        clock, places = self._clock, np.arange(len(self.spans))
        pairs = [] if occurrence is None else list(zip(self._lanes, self._channels, strict=True))
        ys = [lane.place(self._shape.aligned[occurrence, :, channel]) for lane, channel in pairs]
        self._marked.data = {"xs": [self._xs] * len(ys), "ys": ys}
        self.bars.data = {
            "place": places.astype(float),
            "length": np.diff(self.spans).ravel() * clock.per_frame,
            "colour": [INK if place == occurrence else self._colour for place in places],
            "about": [
                f"From {clock.when(start)}, for {clock.lasting(end - start)}"
                for start, end in self.spans
            ],
        }
