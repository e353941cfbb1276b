"""The stretches that the models explain worst."""

import numpy as np

from engine.motifs import MotifResult
from explorer.motifs.clock import Clock
from explorer.motifs.parts import empty, pointable
from explorer.motifs.series import SeriesPlot
from explorer.workbench.palette import INK, REJECTED
from explorer.workbench.plots import label_places, new_figure

LANES = 4
CONTEXT = 9  # Windows in view around an anomaly.


class Ranking:
    caption = "What a frame costs to describe, beyond one in a typical window."

    def __init__(self, result: MotifResult) -> None:
        clock, self._bits = Clock(result.data), result.anomaly_bits
        self._times = [clock.when(start) for start in result.anomalies[:, 0]]
        self.source = empty("anomalies", "rank bits colour about")
        self.figure = made = new_figure(
            "The least typical stretches",
            "extra bits a frame",
            f"start ({clock.name})",
            y_range=(len(self._bits) - 0.4, -0.6),
            name="anomalies-plot",
        )
        label_places(made.yaxis, self._times)
        made.ygrid.visible = False
        made.xaxis.ticker.desired_num_ticks = 4
        pointable(
            made, made.hbar("rank", 0.8, "bits", color="colour", line_width=0, source=self.source)
        )

    def show(self, chosen: int) -> None:
        ranks = np.arange(len(self._bits))
        self.source.data = {
            "rank": ranks.astype(float),
            "bits": self._bits,
            "colour": [REJECTED if rank == chosen else INK for rank in ranks],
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
    series.timeline.centre(start, end, CONTEXT * (end - start))
    series.box(result.anomalies[rank : rank + 1], REJECTED)
