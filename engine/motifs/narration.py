"""Turning what a search does into steps: a sentence, the progress and a picture for each."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.data import Series
from engine.motifs.arrays import Integers
from engine.motifs.features import Track
from engine.motifs.learning import Learner, Move
from engine.motifs.pictures import Curve, Picture
from engine.motifs.result import MotifResult
from engine.motifs.seeds import Neighbourhoods, Seed
from engine.motifs.window import Pilot
from engine.search import Step
from engine.words import counted

_WINDOW, _DENSITY, _BACKGROUND, _LEARNT = 0.1, 0.5, 0.55, 0.9
"""The progress at the end of each stage."""
_REFUSALS = 4
"""Candidates shown on the curve beyond its stopping point."""

_SENTENCES = {
    ("motif", True): "Added motif {count}: about {length} frames long, it occurs {times} and "
    "{saves}.",
    ("motif", False): "Turned down a candidate that occurs {times}: {reason}.",
    ("seed", False): "Tried the best remaining seed, but its model finds no second occurrence.",
    ("channels", None): "Sought seeds in {reason} single channels, for motifs that few carry.",
    ("delete", True): "Dropped a motif: {reason}. That leaves {count}.",
    ("split", True): "Split a motif whose occurrences fall into two kinds, which {saves}.",
    ("split", False): "Tried splitting a motif in two, but that is not worth a second model.",
    ("merge", True): "Merged two look-alikes into a motif that occurs {times}, which {saves}.",
    ("merge", False): "Tried merging two look-alikes, but they are better told apart.",
    (
        "join",
        True,
    ): "Joined two motifs that always come together into one of about {length} frames.",
    ("cut", True): "Cut a motif in two where it comes to rest halfway.",
    ("refit", None): "Re-estimated every model from all of its occurrences.",
}


class Narrator:
    """Holds the latest picture, and changes it a step at a time."""

    def __init__(self) -> None:
        self.picture, self.progress = Picture(), 0.0
        self.baseline = 0.0
        self._frames = 0
        self._densities: dict[Any, float] = {}
        self._bits: dict[str, Any] = {}

    def _step(self, kind: str, sentence: str, progress: float, **more: Any) -> Step[Picture]:
        picture, self.progress = self.picture, max(progress, self.progress)
        return Step(kind, sentence, self.progress, lambda: picture, **self._bits, **more)

    def _show(self, **changes: Any) -> None:
        self.picture = replace(self.picture, **changes)

    def repeat(self, step: Step[Picture]) -> Step[Picture]:
        """Take up a step that an earlier run recorded."""
        self.picture, self.progress = step.picture, step.progress
        return step

    def start(self, data: Series) -> Step[Picture]:
        return self._step("start", f"Looking for shapes that recur in {data.describe()}.", 0)

    def pilots(self, done: list[Pilot]) -> Step[Picture]:
        findings = [
            f"at {pilot.scale:,} frames, "
            + (
                f"motifs of about {pilot.length:,.0f} save {pilot.saving:.2g} bits a frame"
                if pilot.saving
                else "nothing pays"
            )
            for pilot in done[(len(done) - 1) // 2 * 2 :]
        ]
        sentence = f"Trying windows: {'; '.join(findings)}."
        return self._step("window", sentence, _WINDOW * len(done) / (len(done) + 2))

    def windows(self, track: Track, window: int) -> Step[Picture]:
        self._show(window=window, rest=track.locate(track.rest(np.empty((0, 2), int))))
        sentence = f"Cut the series into {track.whole.sum():,} windows of {window:,} frames each."
        return self._step("windows", sentence, _WINDOW)

    def density(self, found: Neighbourhoods, k: int, done: int) -> Step[Picture]:
        track, whole = found.track, found.track.whole[:done]
        self._show(starts=track.timeline[:done][whole], density=found.density(k, done)[whole])
        nearest = "nearest neighbour" if k == 1 else f"{k} nearest neighbours"
        sentence = (
            f"Found the {nearest} of {whole.sum():,} of {track.whole.sum():,} windows. The closer "
            "they are, the higher the density."
        )
        share = done / len(found.indices)
        return self._step("density", sentence, _WINDOW + (_DENSITY - _WINDOW) * share)

    def seeds(self, found: Neighbourhoods, seeds: list[Seed]) -> Step[Picture]:
        self._show(seeds=found.track.timeline[[seed.starts[0] for seed in seeds]])
        sentence = f"Marked {len(seeds):,} peaks of density as seeds: each may become a motif."
        return self._step("seeds", sentence, _DENSITY)

    def background(self, share: float, bits: float, frames: int) -> Step[Picture]:
        self.baseline, self._frames = bits, frames
        part = "the series" if share == 1 else f"the first {share:.0%} of the series"
        if share == 1:
            self._bits = {"model_bits": 0.0, "data_bits": bits}
        sentence = f"With each frame predicted from the last few, {part} takes {bits:,.0f} bits."
        return self._step("background", sentence, _DENSITY + (_BACKGROUND - _DENSITY) * share)

    def move(self, move: Move, learner: Learner) -> Step[Picture]:
        mixture, track = learner.mixture, learner.mixture.track
        # A sample's savings are scaled up to the whole series.
        scale = max(self._frames / (track.frontend.rate * track.live.sum()), 1)
        savings, refused = learner.savings(mixture), learner.refused[:_REFUSALS]
        keys = mixture.keys
        densities = [self._densities.get(k) or mixture.density_of(i) for i, k in enumerate(keys)]
        self._densities = dict(zip(keys, densities, strict=True))
        gains = [saving.net for saving in savings]
        curve = Curve(
            np.array(densities + [refusal.density for refusal in refused]),
            scale * np.array(gains + [refusal.bits for refusal in refused]),
            len(mixture),
        )
        trial = track.locate(move.spans)
        self._show(
            occurrences=np.column_stack([mixture.labels, track.locate(mixture.spans)]),
            ids=tuple(member.name for member in mixture.members),
            trial=trial,
            rest=track.locate(track.rest(mixture.spans)),
            curve=curve,
        )
        self._bits = {
            "model_bits": scale * sum(saving.model for saving in savings),
            "data_bits": self.baseline - scale * sum(saving.data for saving in savings),
        }
        sentence = _SENTENCES[move.kind, move.kept].format(
            count=len(mixture),
            length=int(np.median(np.diff(trial))) if len(trial) else 0,
            times=counted(len(trial), "time"),
            saves=f"{'saves' if move.bits >= 0 else 'loses'} {scale * abs(move.bits):,.0f} bits",
            reason=move.reason,
        )
        progress = max(self.progress, _BACKGROUND)
        return self._step(move.kind, sentence, progress + (_LEARNT - progress) / 12, kept=move.kept)

    def decoded(self, share: float, blocks: list[Integers]) -> Step[Picture]:
        picture, found = replace(self.picture, trial=np.empty((0, 2), int)), sum(map(len, blocks))
        return Step(
            "decode",
            f"Sought the motifs in {share:.0%} of the frames: {found:,} occurrences so far.",
            _LEARNT + (1 - _LEARNT) * share,
            lambda: replace(picture, occurrences=np.concatenate(blocks)),
        )

    def done(self, result: MotifResult, ids: tuple[int, ...]) -> Step[Picture]:
        self._show(occurrences=result.occurrences, ids=ids, rest=result.rest, curve=result.curve)
        self._show(trial=np.empty((0, 2), int))
        self._bits = {"model_bits": result.model_bits, "data_bits": result.data_bits}
        return self._step("done", result.sentence, 1.0, result=result)
