"""How well found occurrences agree with true ones. Both are (motif, start, end) rows."""

import numpy as np
from numpy.typing import NDArray

from engine.motifs.arrays import Integers


def _hits(truth: NDArray, found: Integers) -> Integers:
    """For each true motif, paired one to one with a found motif, the occurrences that they share.

    Two occurrences are the same when they overlap by more than half of their union.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and batch runs need none.

    if not len(truth) or not len(found):
        return np.zeros(0, int)
    found = found[np.argsort(found[:, 1])]
    # Such an overlap holds the true span's middle, and found spans do not overlap one another.
    middles = (truth[:, 1] + truth[:, 2]) / 2
    nearest = np.maximum(np.searchsorted(found[:, 1], middles) - 1, 0)
    near = found[nearest]
    overlap = np.minimum(truth[:, 2], near[:, 2]) - np.maximum(truth[:, 1], near[:, 1])
    union = np.maximum(truth[:, 2], near[:, 2]) - np.minimum(truth[:, 1], near[:, 1])
    same = np.flatnonzero(2 * overlap > union)
    same = same[np.unique(nearest[same], return_index=True)[1]]
    table = np.zeros((truth[:, 0].max() + 1, found[:, 0].max() + 1), int)
    np.add.at(table, (truth[same, 0], near[same, 0]), 1)
    return table[linear_sum_assignment(table, maximize=True)]


def f1_score(truth: NDArray, found: Integers) -> float:
    """Twice the correct detections, over the true and the found occurrences together."""
    total = len(truth) + len(found)
    return float(2 * _hits(truth, found).sum() / total) if total else 1.0


def paper_accuracy(truth: NDArray, found: Integers) -> float:
    """(correct - false detections) / true occurrences, as in speech recognition.

    A detection is false when its middle lies in no true occurrence, or in one already detected.
    One with the wrong motif is an error once, by not being correct.
    """
    truth = truth[np.argsort(truth[:, 1])]
    middles = (found[:, 1] + found[:, 2]) / 2
    holder = np.maximum(np.searchsorted(truth[:, 1], middles) - 1, 0)
    inside = (truth[holder, 1] <= middles) & (middles < truth[holder, 2])
    false = len(found) - len(np.unique(holder[inside]))
    return float((_hits(truth, found).sum() - false) / len(truth))
