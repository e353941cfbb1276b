"""Frames in the file's own time units.

Plots keep frames along x, so that recordings lie end to end and a long gap takes no room. Only the
labels speak of times.
"""

from typing import Any

import numpy as np
from bokeh.models import BasicTicker, NumeralTickFormatter
from numpy.typing import NDArray

from engine.data import Series
from engine.words import shortened
from explorer.workbench.plots import label_ticks, with_thousands

TICKS, DATE_TICKS = 9, 6  # At most; dates are wide.
SECONDS = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600, "D": 86_400, "M": 2_629_746, "Y": 31_556_952}
MULTIPLES = {
    "ms": (1, 2, 5, 10, 20, 50, 100, 200, 500),
    "s": (1, 2, 5, 10, 15, 30),
    "m": (1, 2, 5, 10, 15, 30),
    "h": (1, 2, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 1000),
}
DURATIONS = {"D": "days", "h": "hours", "m": "minutes", "s": "seconds"}
TYPICAL_FRAMES = 16  # Lengths are given in the largest unit that so many frames fill twice.


class Clock:
    def __init__(self, data: Series) -> None:
        self._data, self.name = data, shortened(data.time_name, 30)
        self._times = np.arange(len(data)) if data.times is None else data.times
        self._dated = self._times.dtype.kind == "M"
        steps = np.diff(self._times[:10_000]) / (np.timedelta64(1, "s") if self._dated else 1)
        self._step = float(np.median(steps[steps > 0])) if np.any(steps > 0) else 1.0
        self.unit = "frames" if data.times is None else shortened(data.time_name)
        self.per_frame = self._step
        """How long a frame lasts, in `unit`."""
        if self._dated:
            filled = (u for u in DURATIONS if TYPICAL_FRAMES * self._step >= 2 * SECONDS[u])
            unit = next(filled, "s")
            self.unit, self.per_frame = DURATIONS[unit], self._step / SECONDS[unit]

    def when(self, frame: int) -> str:
        """A frame's time, after its recording's name where there are several."""
        time = self._spell(self._times[frame], self._step)
        return f"{shortened(self._recording(frame))}, {time}" if self._several else time

    def lasting(self, *lengths: float) -> str:
        """One length in frames, or a range of them, as "0.28 to 0.4 seconds"."""
        amounts = (f"{float(f'{length * self.per_frame:.3g}'):,g}" for length in lengths)
        return f"{' to '.join(dict.fromkeys(amounts))} {self.unit}"

    def label(self, axis: Any, first: int, stop: int) -> None:
        """Put ticks at the round times among these frames."""
        if self._data.times is not None or self._several:
            label_ticks(axis, self.ticks(first, stop))
        elif not isinstance(axis.formatter, NumeralTickFormatter) or axis.major_label_overrides:
            axis.update(ticker=BasicTicker(min_interval=1), major_label_overrides={})
            with_thousands(axis)

    def ticks(self, first: int, stop: int) -> dict[int, str]:
        times = self._times[first:stop]
        least = len(times) / (DATE_TICKS if self._dated else TICKS)
        step, floors = self._rounded(times, max(least, 1) * self._step)
        # A tick goes where a round time is passed, and where a recording starts.
        starts = self._data.offsets[:-1] - first
        starts = starts[(starts >= 0) & (starts < len(times))] if self._several else starts[:0]
        places = np.union1d(np.flatnonzero(floors[1:] != floors[:-1]) + 1, starts)
        places = places if len(places) > 1 else np.arange(0, len(times), 2 * int(least) + 1)
        ticks, free = {}, 0.0
        for place in places.tolist():
            if place >= free:
                near = not self._dated and times[place] - floors[place] < step / 20
                words = self._spell((floors if near else times)[place], step)
                name = f"\n{shortened(self._recording(first + place))}" if self._several else ""
                ticks[first + place], free = words + name, place + 0.7 * least
        return ticks

    @property
    def _several(self) -> bool:
        """The stretches of one recording, between its gaps, all bear its name."""
        names = self._data.recordings
        return bool(names) and names[0] != names[-1]

    def _recording(self, frame: int) -> str:
        return self._data.recordings[np.searchsorted(self._data.offsets, frame, "right") - 1]

    def _rounded(self, times: NDArray[Any], least: float) -> tuple[float, NDArray[Any]]:
        """The first round step of at least `least`, and the times rounded down to it."""
        if self._dated:
            steps = [(SECONDS[u] * each, u, each) for u in SECONDS for each in MULTIPLES[u]]
            step, unit, multiple = next((row for row in steps if row[0] >= least), steps[-1])
            return step, times.astype(f"datetime64[{multiple}{unit}]")
        power = 10 ** np.floor(np.log10(least))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
        return step, step * np.floor(times / step + 1e-6)  # 0.3 / 0.1 falls just short of 3.

    def _spell(self, time: Any, step: float) -> str:
        """A time, just finely enough to tell it from one a step later."""
        if self._dated:
            # Months and years vary in length, and an hour alone does not read as a time.
            unit: Any = next((u for u in "YMDms" if step >= 0.9 * SECONDS[u]), "ms")
            return np.datetime_as_string(time, unit).replace("T", " ")
        decimals = max(int(np.ceil(-np.log10(step) - 1e-6)), 0)
        return f"{time:{',' * (self._data.times is None)}.{decimals}f}"
