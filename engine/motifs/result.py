"""What motif discovery ends with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from engine.data import Series
from engine.errors import InputError
from engine.motifs.arrays import Doubles, Floats, Integers, paint
from engine.motifs.criteria import CRITERIA
from engine.motifs.features import Frontend, Track
from engine.motifs.models import Model
from engine.motifs.neighbours import warping_path
from engine.motifs.pictures import Curve
from engine.motifs.recognition import decode
from engine.motifs.scoring import f1_score, paper_accuracy
from engine.motifs.seeds import Neighbourhoods
from engine.motifs.timeline import Source
from engine.reading.memory import as_series
from engine.result import Result

_SCORED = 100_000
"""Frames enough for an accuracy curve."""
_SHAPE_SAMPLE = 500
"""Occurrences enough to fix a mean and a spread."""


@dataclass(frozen=True, eq=False)
class Motif:
    """One motif's model, and how it fits its occurrences."""

    model: Model
    seed: Model
    """The model before any re-estimation."""
    alignment: Floats
    """(occurrences, states): when each occurrence passes each state, in frames from its start."""
    bits_saved: float


@dataclass(frozen=True, eq=False)
class Shape:
    """A motif's occurrences warped to a common pace, in the file's units, on every channel."""

    frames: Doubles
    """(points,): the time from the start of a typical occurrence."""
    mean: Doubles
    spread: Doubles
    """(points, channels)"""
    aligned: Doubles
    """(shown, points, channels)"""
    rows: Integers
    """(shown,): which rows of the result's `occurrences` those are."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """One window and its nearest neighbours, nearest first."""

    start: int
    starts: Integers
    distances: Doubles
    """On the standardised channels."""
    paths: tuple[Integers, ...]
    """For each neighbour, the (frame of the window, frame of the neighbour) pairs, from 0."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MotifResult(Result):
    """Motifs, numbered from 0 by the bits that they save, and where they occur."""

    method: ClassVar[str] = "motifs"

    data: Series
    window: int
    radius: int
    frontend: Frontend
    searched: Integers
    """The timeline in which neighbours were sought: all of the series, or a sample of it."""
    density: Floats
    """For each window's start; 0 where the window holds a gap or was not searched."""
    seeds: Integers
    motifs: tuple[Motif, ...]
    occurrences: Integers
    """(motif, start, end) rows in order of start; the end is exclusive."""
    rest: Integers
    """(start, end) stretches of rest or silence."""
    anomalies: Integers
    """The (start, end) windows that the models explain worst, worst first."""
    anomaly_bits: Doubles
    """What a frame of each costs beyond a frame of the median window."""
    curve: Curve

    @property
    def n_motifs(self) -> int:
        return len(self.motifs)

    @property
    def count(self) -> int:
        return self.n_motifs

    @cached_property
    def groups(self) -> Integers:
        return paint(self.occurrences[:, 1:], self.occurrences[:, 0], len(self.data), blank=-1)

    @property
    def sentence(self) -> str:
        if not self.motifs:
            return "No motifs: nothing recurs well enough to shorten the description."
        subject = "1 motif occurs" if self.count == 1 else f"{self.count} motifs occur"
        verb = "saves" if self.bits_saved >= 0 else "loses"
        effect = f"It {verb}" if self.count == 1 else f"They {verb[:-1]}"
        return (
            f"{subject} {len(self.occurrences):,} times, in {np.mean(self.groups >= 0):.0%} of the "
            f"frames. {effect} {self.saving_phrase()}."
        )

    def formula(self) -> str:
        criterion = self.settings["criterion"]
        densities = [f"{density:,.0f}" for density in self.curve.densities]
        densities.insert(self.curve.stop, "|")
        fixed = self.settings["motifs"] is not None
        return "\n".join(
            [
                "The number of motifs was given." if fixed else CRITERIA[criterion].rule,
                f"motif densities = {' '.join(densities)}",
                "bits saved = background alone − (places and warps + frames given the motifs)",
                f"= {self.baseline_bits:,.0f} − ({self.model_bits:,.0f} + {self.data_bits:,.0f})"
                f" = {self.bits_saved:,.0f}",
            ]
        )

    def accuracy(self) -> tuple[str, float] | None:
        truth = self.data.truth
        return None if truth is None else ("F1", f1_score(truth, self.occurrences))

    def channels_of(self, motif: int) -> Integers:
        """The indices of the data's channels that carry a motif."""
        return self.frontend.ranges.channels[self.motifs[motif].model.channels]

    def _channel_names(self, motif: int) -> list[str]:
        return [self.data.channels[channel] for channel in self.channels_of(motif)]

    def overview(self) -> pd.DataFrame:
        rows = []
        for index, motif in enumerate(self.motifs):
            lengths = np.diff(self.occurrences[self.occurrences[:, 0] == index, 1:])
            names = self._channel_names(index)
            channels = "all" if len(names) == len(self.data.channels) > 1 else ", ".join(names)
            sizes = lengths.min(), int(np.median(lengths)), lengths.max()
            rows.append((index + 1, len(lengths), *sizes, round(motif.bits_saved), channels))
        columns = "motif", "occurrences", "shortest", "median length", "longest", "bits saved"
        return pd.DataFrame(rows, columns=[*columns, "channels"])

    def figures(self) -> dict[str, Any]:
        return {
            "n_frames": len(self.data),
            "n_channels": len(self.data.channels),
            "window": self.window,
            "n_motifs": self.n_motifs,
            "occurrences": self.occurrences.tolist(),
            "motif_channels": [self._channel_names(motif) for motif in range(self.n_motifs)],
        }

    def to_frame(self) -> pd.DataFrame:
        """One row an occurrence. Motifs are numbered from 1, as on the page."""
        table, data = pd.DataFrame(self.occurrences, columns=["motif", "start", "end"]), self.data
        starts, ends = self.occurrences[:, 1], self.occurrences[:, 2]
        table["motif"] += 1
        table["length"] = ends - starts
        if data.recordings:
            recordings = np.searchsorted(data.offsets, starts, "right") - 1
            table["recording"] = np.array(data.recordings, object)[recordings]
        if data.times is not None:
            table[f"first {data.time_name}"] = data.times[starts]
            table[f"last {data.time_name}"] = data.times[ends - 1]
        return table

    def predict(self, data: Any) -> Integers:
        """The (motif, start, end) occurrences of the learnt motifs in a new recording."""
        new, names = as_series(data), self.data.channels
        if len(new.channels) != len(names):
            raise InputError(
                f"The motifs were learnt on {len(names)} channels, and this series has "
                f"{len(new.channels)}. Give the same channels: {', '.join(names)}."
            )
        values = new.values
        if new.channels != names and sorted(new.channels) == sorted(names):
            values = values[:, [new.channels.index(name) for name in names]]
        source = Source.of(values, new.offsets, self.frontend.ranges)
        return self._find(source, [motif.model for motif in self.motifs])

    def _find(self, source: Source, models: Sequence[Model]) -> Integers:
        blocks = decode(source, self.frontend, models)
        return np.concatenate([np.empty((0, 3), int), *(block.occurrences for block in blocks)])

    def shape(self, motif: int, limit: int = 30) -> Shape:
        """A motif's mean and spread, with up to `limit` occurrences from all over the series."""
        rows = np.flatnonzero(self.occurrences[:, 0] == motif)
        chosen = _evenly(len(rows), max(limit, _SHAPE_SAMPLE))
        rows, alignment = rows[chosen], self.motifs[motif].alignment[chosen]
        states, rate = alignment.shape[1], self.frontend.rate
        points = np.linspace(0, states - 1, (states - 1) * min(rate, 8) + 1)
        times = np.array([np.interp(points, np.arange(states), row) for row in alignment])
        frames = self.occurrences[rows, 1:2] + np.rint(times).astype(int)
        aligned = self.data.values[np.minimum(frames, self.occurrences[rows, 2:] - 1)].astype(float)
        known = np.ma.masked_invalid(aligned)
        mean, spread = known.mean(0).filled(0), known.std(0).filled(0)
        shown = _evenly(len(rows), limit)
        aligned = np.where(np.isfinite(aligned), aligned, mean)[shown]
        return Shape(times.mean(0), mean, spread, aligned, rows[shown])

    @cached_property
    def _source(self) -> Source:
        return Source.of(self.data.values, self.data.offsets, self.frontend.ranges)

    @cached_property
    def _track(self) -> Track:
        return self.frontend.track(self._source, self.searched)

    def neighbourhood(self, start: int) -> Neighbourhood:
        """The searched window that starts nearest to a frame, and its k neighbours."""
        track, rate, window = self._track, self.frontend.rate, self.frontend.window
        usable = np.flatnonzero(track.whole)
        row = int(usable[np.abs(track.timeline[usable] - start).argmin()])
        search = Neighbourhoods.empty(track, np.arange(track.channels), 0).search(self.radius)
        (indices,), (distances,) = search.rows((row, row + 1), self.settings["neighbours"])
        indices, distances = indices[indices >= 0], distances[indices >= 0].astype(float)
        own, *others = (track.levels[first : first + window] for first in (row, *indices))
        paths = tuple(rate * warping_path(own, other, search.radius) for other in others)
        return Neighbourhood(int(track.timeline[row]), track.timeline[indices], distances, paths)

    def accuracy_curve(self) -> pd.DataFrame:
        """The scores of the first 1, 2, ... motifs, before and after re-estimation.

        A long series is scored on the 100,000 frames from its first true occurrence.
        """
        truth = self.data.truth
        if truth is None or not len(truth):
            raise InputError("Accuracy needs true occurrences. Give a label,start,end file.")
        stages = {
            "before re-estimation": [motif.seed for motif in self.motifs],
            "after re-estimation": [motif.model for motif in self.motifs],
        }
        first = truth[:, 1].min() if len(self.data) > _SCORED else 0
        truth, source = truth[truth[:, 2] <= first + _SCORED], self._source
        source = replace(source, stretches=np.clip(source.stretches, first, first + _SCORED))
        rows = []
        for stage, models in stages.items():
            found: list[list[Integers]] = [[] for _ in models]
            for block in decode(source, self.frontend, models):
                for count, parts in enumerate(found, 1):
                    parts.append(block.of_first(count).occurrences)
            for count, occurrences in enumerate(map(np.concatenate, found), 1):
                scores = paper_accuracy(truth, occurrences), f1_score(truth, occurrences)
                rows.append((count, stage, *scores))
        return pd.DataFrame(rows, columns=["motifs", "stage", "accuracy", "F1"])


def _evenly(count: int, limit: int) -> Integers:
    return np.linspace(0, count - 1, min(count, limit)).astype(int)
