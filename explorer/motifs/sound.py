"""Hearing a stretch of a series that was read from sound."""

import numpy as np
from bokeh.models import CustomJS
from bokeh.plotting import figure

from engine.data import Series
from explorer.resources import ASSETS
from explorer.workbench.plots import empty

PLAY = (ASSETS / "scripts" / "play.js").read_text("utf-8")
LONGEST_SECONDS = 20
FADE_SECONDS = 0.005  # A sound that is cut off sharply clicks.


class Speaker:
    """Plays in the browser that shows a figure. On a series with no sound it does nothing."""

    def __init__(self, data: Series, made: figure) -> None:
        self._data, self._source, self._played = data, empty("sound", "samples"), 0
        self._source.js_on_change("tags", CustomJS(code=PLAY, args={"rate": data.sound_rate}))
        made.tags = [self._source]  # Only what a figure refers to reaches the browser.

    def play(self, start: int, end: int) -> None:
        data = self._data
        if data.sound is None:
            return
        samples = data.sound[start * data.sound_hop : end * data.sound_hop]
        samples = samples[: LONGEST_SECONDS * data.sound_rate]
        rise = np.arange(len(samples)) / (FADE_SECONDS * data.sound_rate)
        faded = samples * np.minimum(np.minimum(rise, rise[::-1]), 1)
        self._source.data = {"samples": faded.astype(np.int16)}
        self._played += 1
        self._source.tags = [self._played]  # The same samples again would be no change.
