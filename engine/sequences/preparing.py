"""From a data set to what a search fits: checked weights, tallies, and the held-out share."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.data import Sequences
from engine.errors import InputError
from engine.sequences.counting import Counted, Floats, count

WEIGHTINGS = ("auto", "copies", "relative")
# A long table of frequencies has rare entries, and a table of survey weights has none.
LONG_TABLE, RARE = 100, 10
HEAVIEST = 1e12  # Past this total weight, rounding errors would exceed the differences in score.


@dataclass(frozen=True, eq=False)
class Prepared:
    counted: Counted
    weights: Floats
    """How many times each sequence counts."""
    held_out: NDArray[np.bool_]
    remarks: tuple[str, ...]


def tallied(data: Sequences, has_end: bool) -> Generator[None, None, Counted]:
    """The data's transition counts, which no setting but the end state changes."""
    key = "tally", has_end
    if (counted := data.memo.get(key)) is None:
        counted = yield from count(data.events, data.offsets, len(data.states), has_end)
        data.memo.put(key, counted)
    return counted


def sequence_weights(data: Sequences, weighting: str) -> tuple[Floats, tuple[str, ...]]:
    """How often each sequence counts. Survey weights must not pass for more evidence."""
    if data.weights is None:
        return np.ones(len(data)), ()
    weights = np.asarray(data.weights, float)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise InputError("Weights must be numbers of 0 or more, and at least one must be above 0.")
    survey = (weights % 1).any() or (len(data) >= LONG_TABLE and weights[weights > 0].min() > RARE)
    if weighting == "relative" or (weighting == "auto" and survey):
        weights = weights / weights.max()
        remark = "The weights were taken as relative, and scaled to average 1."
        return weights / weights[weights > 0].mean(), (remark,)
    if weights.sum() > HEAVIEST:
        raise InputError(
            f"The weights add up to {weights.sum():.3g}, and the limit is {HEAVIEST:.0e}. "
            "Divide them by a common factor."
        )
    return weights, (f"Each sequence counts as often as its weight: {weights.sum():,.0f} in all.",)


def prepare(
    data: Sequences, settings: dict[str, Any], rng: np.random.Generator
) -> Generator[None, None, Prepared]:
    if not len(data) or not data.states:
        raise InputError("There are no events to cluster. Give at least one sequence of states.")
    weights, remarks = sequence_weights(data, settings["weighting"])
    counted = yield from tallied(data, settings["end_state"])
    usable = np.flatnonzero((counted.transitions > 0) & (weights > 0))
    if not len(usable):
        raise InputError(
            "No sequence has a first state, or two states in a row with no gap between them. "
            "Check which values are read as missing."
        )
    if blank := np.count_nonzero(counted.transitions == 0):
        remarks += (
            f"{blank:,} of the sequences hold no transition; they join the largest cluster.",
        )
    held_out = np.zeros(len(data), bool)
    if share := settings["held_out"]:
        if len(usable) < 2:
            raise InputError("One sequence cannot be both fitted and held out. Set held_out to 0.")
        held_out[rng.choice(usable, max(int(share * len(usable)), 1), replace=False)] = True
        remarks += (
            f"{held_out.sum():,} of the sequences were held out: they are labelled, but the "
            "model and its bits come from the rest.",
        )
    return Prepared(counted, weights * (counted.transitions > 0), held_out, remarks)
