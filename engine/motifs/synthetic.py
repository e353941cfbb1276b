"""Series with planted motifs, and copies of a series with its motifs destroyed."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import param

from engine.data import Series
from engine.motifs.arrays import Doubles, Integers, frames_of, ranks, runs
from engine.settings import Settings
from engine.words import counted

_POINTS = 256
"""The resolution at which a shape is drawn, before it is stretched to an occurrence."""
_WIGGLE = 0.07
"""The time over which a shape or the background changes, as a share of a motif's length."""
_BACKGROUND = 0.7
"""The background's standard deviation; a motif's is 1."""


def _smooth_noise(rng: np.random.Generator, count: int, channels: int, width: float) -> Doubles:
    """(count, channels) of Gaussian noise of variance 1, blurred over `width` frames."""
    reach = int(4 * width) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    weights /= np.linalg.norm(weights)
    white = rng.normal(size=(channels, count + 2 * reach))
    return np.column_stack([np.convolve(row, weights, "valid") for row in white])


class PlantedMotifs(Settings):
    """Warped, rescaled copies of smooth shapes, between stretches of smooth noise."""

    headline = ("size", "count", "noise", "separation")
    logarithmic = ("size", "length")

    size = param.Integer(
        2000,
        bounds=(100, 5_000_000),
        softbounds=(300, 30_000),
        label="Frames",
        doc="The length of the series.",
    )
    count = param.Integer(
        3,
        bounds=(0, 30),
        softbounds=(0, 10),
        label="True motifs",
        doc="How many shapes are planted; with 0 there is only the background.",
    )
    noise = param.Number(
        0.15,
        bounds=(0, 10),
        softbounds=(0, 2),
        step=0.05,
        label="Noise",
        doc="The standard deviation of the noise on every frame; a motif's own is 1.",
    )
    separation = param.Number(
        1.0,
        bounds=(0, 1),
        step=0.05,
        label="Separation",
        doc="How unlike the motifs are: 0 makes them one shape, and 1 unrelated shapes.",
    )
    length = param.Integer(
        32,
        bounds=(8, 2000),
        softbounds=(8, 200),
        label="Motif length",
        doc="The frames in a typical occurrence.",
    )
    channels = param.Integer(
        3, bounds=(1, 30), softbounds=(1, 12), label="Channels", doc="The values in a frame."
    )
    pause = param.Number(
        0.75,
        bounds=(0, 100),
        softbounds=(0, 5),
        step=0.25,
        label="Pause",
        doc="The mean stretch of background between occurrences, in motif lengths.",
    )
    seed = param.Integer(
        0,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 20),
        label="Data seed",
        doc="Another seed draws another series.",
    )

    def generate(self) -> Series:
        rng = np.random.default_rng(self.seed)
        values = _BACKGROUND * _smooth_noise(rng, self.size, self.channels, _WIGGLE * self.length)
        truth = self._place(rng) if self.count else np.empty((0, 3), int)
        if len(truth):
            values[frames_of(truth[:, 1:])] = self._draw(rng, truth)
        values += self.noise * rng.normal(size=values.shape)
        return Series(
            name=counted(self.count, "planted motif"),
            values=values,
            channels=tuple(f"channel {number + 1}" for number in range(self.channels)),
            offsets=np.array([0, self.size]),
            truth=truth,
        )

    def _place(self, rng: np.random.Generator) -> Integers:
        """(motif, start, end) rows; the motifs occur about equally often, in random order."""
        most = 2 * self.size // self.length + 1
        lengths = np.rint(self.length * rng.uniform(0.85, 1.2, most)).astype(int)
        ends = np.cumsum(lengths + rng.exponential(self.pause * self.length, most).astype(int))
        spans = np.column_stack([ends - lengths, ends])[ends <= self.size]
        return np.column_stack([rng.permutation(len(spans)) % self.count, spans])

    def _draw(self, rng: np.random.Generator, truth: Integers) -> Doubles:
        """The frames of every occurrence, end to end."""
        common, *own = (
            _smooth_noise(rng, _POINTS, self.channels, _WIGGLE * _POINTS)
            for _ in range(self.count + 1)
        )
        shapes = self.separation * np.array(own) + np.sqrt(1 - self.separation**2) * common
        shapes /= shapes.std(axis=(1, 2), keepdims=True)
        lengths = truth[:, 2] - truth[:, 1]
        owner = np.repeat(np.arange(len(truth)), lengths)
        phase = ranks(lengths) / (lengths[owner] - 1)
        phase += rng.uniform(-0.06, 0.06, len(truth))[owner] * np.sin(np.pi * phase)
        points = np.rint((_POINTS - 1) * phase).astype(int)
        return shapes[truth[owner, 0], points] * rng.uniform(0.9, 1.1, (len(truth), 1))[owner]


def surrogate(data: Series, rng: np.random.Generator) -> Series:
    """A copy with the same spectra and cross-spectra, but random phases, so that no shape recurs.

    Each stretch between gaps and boundaries is treated alone. A steady rhythm survives, since it
    lies in the spectrum.
    """
    values = data.values.astype(float)
    known = np.isfinite(values)
    for first, stop in pairwise(np.union1d(runs(known.any(1)), data.offsets)):
        means = np.ma.masked_invalid(values[first:stop]).mean(0).filled(0)
        piece = np.where(known[first:stop], values[first:stop], means)
        # The line from the first frame to the last is set aside: a jump there would become noise.
        line = np.linspace(piece[0], piece[-1], len(piece))
        spectrum = np.fft.rfft(piece - line, axis=0)
        turned = slice(1, (len(piece) + 1) // 2)
        spectrum[turned] *= np.exp(2j * np.pi * rng.random((len(spectrum[turned]), 1)))
        values[first:stop] = line + np.fft.irfft(spectrum, len(piece), axis=0)
    values[~known] = np.nan
    return replace(data, values=values, truth=None, truth_names=(), sound=None)
