"""Motif discovery: the settings, and the nine steps of Minnen et al.'s algorithm in order."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from engine.data import Series
from engine.errors import InputError
from engine.motifs.candidates import Effort
from engine.motifs.criteria import CRITERIA
from engine.motifs.features import Track, sampled_track
from engine.motifs.learning import MAX_MOTIFS, Learner, Move
from engine.motifs.narration import Narrator
from engine.motifs.pictures import Curve, Picture
from engine.motifs.recognition import ANOMALIES, background_bits, decode
from engine.motifs.result import Motif, MotifResult
from engine.motifs.seeds import Neighbourhoods, Seed
from engine.motifs.timeline import Ranges, Source
from engine.motifs.window import MIN_WINDOW, best_window, pilots
from engine.reading.memory import as_series
from engine.search import Search, Step

Steps = Generator[Step[Picture], None, Any]

_STATES = 40
"""A longer window is searched at a lower rate, so that it spans no more frames than this."""
_SHORT = 1500
"""A series no longer than this needs all its evidence, and is allowed half as many again."""
_EFFORT = Effort(pool=24, finalists=3)
_EXACT_FRAMES, _EXACT_CELLS = 32_768, 2**20
"""Past so many frames, or frames times channels, motifs are learnt from a sample."""
_AHEAD = 1
"""Neighbours found beyond k, so that raising k by so much needs no new search."""


class MotifDiscovery(Search[Series, MotifResult]):
    """Find the shapes that recur in a time series, each as a hidden Markov model."""

    headline = ("window", "neighbours", "criterion")
    logarithmic = ("window",)
    convert = staticmethod(as_series)

    window = param.Integer(
        None,
        allow_None=True,
        bounds=(MIN_WINDOW, 100_000),
        softbounds=(8, 256),
        label="Window w",
        doc="Roughly how many frames a motif lasts. Each motif then grows or shrinks to fit.",
    )
    neighbours = param.Integer(
        5,
        bounds=(1, 50),
        softbounds=(1, 20),
        label="Neighbours k",
        doc="A window is dense when its k-th nearest neighbour is close. A seed's first model is "
        "built from the window and those k.",
    )
    criterion: Any = param.Selector(
        default="mdl",
        objects=list(CRITERIA),
        label="Criterion",
        doc="When to stop adding motifs: when none shortens the description (mdl), or by the "
        "paper's rule, where the motifs' densities fall most steeply (inflection).",
    )
    motifs = param.Integer(
        None,
        allow_None=True,
        bounds=(0, MAX_MOTIFS),
        softbounds=(1, 20),
        label="Motif count",
        doc="Find this many motifs, whatever the criterion says.",
    )
    radius = param.Integer(
        None,
        allow_None=True,
        bounds=(0, 100_000),
        softbounds=(0, 16),
        label="Warping radius",
        doc="How many frames two windows may slip when they are compared; 0 is the Euclidean "
        "distance. Automatic is a tenth of the window.",
    )

    def search(self, data: Series) -> Iterator[Step[Any]]:
        return _Run(self.values(), data).steps()


@dataclass(frozen=True, eq=False)
class _Learnt:
    """The search under the description length, which every criterion and count starts from."""

    steps: list[Step[Picture]]
    learner: Learner


class _Run:
    """One search. Each stage yields its steps and returns what it made."""

    def __init__(self, settings: dict[str, Any], data: Series) -> None:
        self.settings, self.data, self.narrator = settings, data, Narrator()
        self.remarks: list[str] = []

    def steps(self) -> Steps:
        source = self._source()
        yield self.narrator.start(self.data)
        window = self.settings["window"] or (yield from self._choose_window(source))
        radius = self.settings["radius"]
        radius = round(window / 10) if radius is None else min(radius, window - 1)
        track = self._track(source, window)
        yield self.narrator.windows(track, window)
        key = "motifs", window, radius, self.settings["seed"]
        found = yield from self._neighbours(track, radius, key)
        k = found.usable(self.settings["neighbours"])
        seeds = found.seeds(k)
        yield self.narrator.seeds(found, seeds)
        yield from self._background(source)
        learner = yield from self._learn(track, seeds, (*key, k))
        wanted = self.settings["motifs"]
        stop = CRITERIA[self.settings["criterion"]].stop
        yield from self._tell(learner, stop(learner) if wanted is None else learner.resize(wanted))
        yield from self._finish(source, learner, window, radius)

    def _source(self) -> Source:
        data = self.data
        if len(data) < 2 * MIN_WINDOW:
            raise InputError(
                f"The series has {len(data)} frames. A motif needs at least {2 * MIN_WINDOW}, to "
                "occur twice."
            )
        ranges = Ranges.of(data.values)
        if not len(ranges.channels):
            raise InputError("Every channel is constant or empty. Give a series that varies.")
        if unused := [
            data.channels[c] for c in np.setdiff1d(range(len(data.channels)), ranges.channels)
        ]:
            self.remarks.append(f"Left out as constant or mostly missing: {', '.join(unused)}.")
        source = Source.of(data.values, data.offsets, ranges)
        if source.bridged:
            self.remarks.append(
                f"Missing values are scattered through the series, so those in {source.bridged:,} "
                "frames were filled in from the frame before."
            )
        _check_room(source, self.settings["window"] or MIN_WINDOW)
        return source

    def _choose_window(self, source: Source) -> Steps:
        key = "motif window", self.settings["seed"]
        done = self.data.memo.get(key)
        if done is None:
            done = []
            for done in pilots(source, self.settings["seed"]):
                yield self.narrator.pilots(done)
            self.data.memo.put(key, done)
        return best_window(done, source)

    def _track(self, source: Source, window: int) -> Track:
        rate = -(-window // (_STATES if source.frames > _SHORT else 3 * _STATES // 2))
        size = min(_EXACT_FRAMES, max(_EXACT_CELLS // source.values.shape[1], 4096))
        track = sampled_track(source, window, rate, size, self.settings["seed"])
        if rate > 1:
            self.remarks.append(f"The window is long, so frames were averaged {rate} at a time.")
        if (searched := rate * int(track.live.sum())) < rate * source.room(rate):
            self.remarks.append(
                f"Motifs were learnt from a sample of {searched:,} frames spread over the series, "
                "and then sought in every frame."
            )
        channels = source.ranges.channels[track.frontend.drifting]
        if drifting := [self.data.channels[channel] for channel in channels]:
            self.remarks.append(f"A slowly changing baseline was removed: {', '.join(drifting)}.")
        return track

    def _neighbours(self, track: Track, radius: int, key: tuple[Any, ...]) -> Steps:
        """Steps 1 to 3: every window's neighbours, and its density."""
        wanted, found = self.settings["neighbours"], self.data.memo.get(key)
        if found is not None and found.indices.shape[1] >= wanted:
            yield self.narrator.density(found, found.usable(wanted), len(found.indices))
            return found
        found = Neighbourhoods.empty(track, np.arange(track.channels), wanted + _AHEAD)
        together = 2 if len(track) < _EXACT_FRAMES // 4 else 4
        for done in found.search(radius).fill(found.indices, found.distances, together):
            yield self.narrator.density(found, found.usable(wanted), done)
        self.data.memo.put(key, found)
        return found

    def _background(self, source: Source) -> Steps:
        """Step 5: the description with no motif."""
        known = self.data.memo.get("motif background")
        for share, bits in [(1.0, known)] if known else background_bits(source):
            yield self.narrator.background(share, bits, source.frames)
        self.data.memo.put("motif background", bits)

    def _tell(self, learner: Learner, moves: Iterator[Move]) -> Steps:
        for move in moves:
            yield self.narrator.move(move, learner)

    def _learn(self, track: Track, seeds: list[Seed], key: tuple[Any, ...]) -> Steps:
        """Steps 6 to 9: choose among the seeds, and re-estimate."""
        if (learnt := self.data.memo.get(key)) is None:
            learnt = _Learnt([], Learner(track, seeds, _EFFORT))
            for step in self._tell(learnt.learner, learnt.learner.learn(key[-1])):
                learnt.steps.append(step)
                yield step
            self.data.memo.put(key, learnt)
        else:
            yield from map(self.narrator.repeat, learnt.steps)
        return learnt.learner.fork()

    def _finish(self, source: Source, learner: Learner, window: int, radius: int) -> Steps:
        """Find the motifs in every frame, and build the result."""
        mixture, track = learner.mixture, learner.mixture.track
        count = len(mixture)
        occurrences, rests, anomalies, excesses = [], [], [], []
        alignments: list[list[Any]] = [[] for _ in range(count)]
        bits = np.zeros((count, 2))
        for block in decode(source, track.frontend, [member.model for member in mixture.members]):
            occurrences.append(block.occurrences)
            rests.append(block.rest())
            spans, excess = block.anomalies()
            anomalies.append(spans)
            excesses.append(excess)
            for index, saving in enumerate(block.savings()):
                alignments[index].append(block.alignment(index))
                bits[index] += saving.model, saving.data
            if block.progress < 1:
                yield self.narrator.decoded(block.progress, occurrences[:])
        rows, saved = np.concatenate(occurrences), bits[:, 1] - bits[:, 0]
        order = [int(i) for i in np.argsort(-saved, kind="stable") if np.any(rows[:, 0] == i)]
        numbers = np.zeros(count, int)
        numbers[order] = np.arange(len(order))
        rows[:, 0] = numbers[rows[:, 0]]
        members = [mixture.members[index] for index in order]
        motifs = tuple(
            Motif(m.model, m.seed, np.concatenate(alignments[i], dtype=np.float32), float(saved[i]))
            for i, m in zip(order, members, strict=True)
        )
        worst = np.argsort(-np.concatenate(excesses), kind="stable")[:ANOMALIES]
        picture, curve = self.narrator.picture, self.narrator.picture.curve
        curve = Curve(
            np.concatenate([curve.densities[order], curve.densities[count:]]),
            np.concatenate([saved[order], curve.gains[count:]]),
            len(order),
        )
        density = np.zeros(len(self.data) + window, np.float32)
        density[picture.starts[:, None] + np.arange(track.frontend.rate)] = picture.density[:, None]
        wanted = self.settings["motifs"]
        if wanted is not None and len(order) < wanted:
            self.remarks.append(f"Only {len(order)} of the {wanted} motifs asked for were found.")
        chosen = {"window": window, "radius": radius, "motifs": len(order)}
        result = MotifResult(
            data=self.data,
            settings=self.settings,
            chosen={name: value for name, value in chosen.items() if self.settings[name] is None},
            baseline_bits=self.narrator.baseline,
            model_bits=float(bits[order, 0].sum()),
            data_bits=self.narrator.baseline - float(bits[order, 1].sum()),
            remarks=tuple(self.remarks),
            window=window,
            radius=radius,
            frontend=track.frontend,
            searched=track.timeline.copy(),
            density=density[: len(self.data) - window + 1],
            seeds=picture.seeds.copy(),
            motifs=motifs,
            occurrences=rows,
            rest=np.concatenate(rests),
            anomalies=np.concatenate(anomalies)[worst],
            anomaly_bits=np.concatenate(excesses)[worst],
            curve=curve,
        )
        yield self.narrator.done(result, tuple(member.name for member in members))


def _check_room(source: Source, window: int) -> None:
    if source.room(window) < 2:
        remedy = "Give a shorter window." if window > MIN_WINDOW else "Give a longer recording."
        raise InputError(
            f"A window of {window:,} frames does not fit twice: the longest stretch without a gap "
            f"has {source.longest:,} frames. {remedy}"
        )
