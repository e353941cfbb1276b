"""The stretches that the models explain worst."""

import numpy as np

from engine.motifs import MotifResult
from explorer.motifs.clock import Clock
from explorer.motifs.parts import FAR, NOTE, pointable
from explorer.motifs.series import SeriesPlot
from explorer.workbench.palette import INK, REJECTED
from explorer.workbench.plots import empty, new_figure

LANES = 4
CONTEXT = 9  # Windows in view around an anomaly.


class Ranking:
    caption = "What a frame costs to describe, beyond one in a typical window."

    def __init__(self, result: MotifResult) -> None:
        clock, self._bits = Clock(result.data), result.anomaly_bits
        self._times = [clock.when(start) for start in result.anomalies[:, 0]]
        self.source = empty("anomalies", "rank bits colour about")
        self._ranks = ranks = np.arange(1.0, len(self._bits) + 1)
        self.figure = made = new_figure(
            "The least typical stretches",
            "extra bits a frame",
            f"stretch, and its start ({clock.name})",
            y_range=(len(ranks) + 0.4, 0.2),
            name="anomalies-plot",
        )
        made.grid.visible, made.yaxis.ticker = False, ranks.tolist()
        made.xaxis.ticker.desired_num_ticks = 4
        made.x_range.update(start=self._bits.min(initial=0))
        made.text(
            0 * ranks,
            ranks - 0.2,
            self._times,
            anchor="bottom_left",
            x_offset=3,
            y_offset=-3,
            **NOTE,
        )
        bars = made.hbar("rank", 0.4, "bits", color="colour", line_width=0, source=self.source)
        bars.nonselection_glyph = None
        targets = made.hbar("rank", 1, FAR, -FAR, alpha=0, source=self.source)
        made.x_range.renderers = [bars]
        pointable(made, targets)

    def show(self, chosen: int) -> None:
        self.source.data = {
            "rank": self._ranks,
            "bits": self._bits,
            "colour": [REJECTED if rank == chosen + 1 else INK for rank in self._ranks],
            "about": [
                f"From {time}: {bits:,.1f} extra bits a frame"
                for time, bits in zip(self._times, self._bits, strict=True)
            ],
        }


def focus(series: SeriesPlot, result: MotifResult, rank: int) -> None:
    """Turn a series plot to an anomaly, on the channels that are most unlike their surroundings."""
    start, end = result.anomalies[rank]
    reach, used = CONTEXT // 2 * (end - start), result.frontend.ranges.channels
    own, around = (
        np.ma.masked_invalid(result.data.values[max(start - more, 0) : end + more, used])
        for more in (0, reach)
    )
    strangeness = (np.abs(own - around.mean(0)).max(0) / around.std(0)).filled(0)
    channels = sorted(used[np.argsort(-strangeness)[:LANES]].tolist())
    series.choose(channels, f"Stretch {rank + 1} and its surroundings")
    series.timeline.centre(result.anomalies[rank], CONTEXT * int(end - start))
    series.box(result.anomalies[rank : rank + 1], REJECTED)
