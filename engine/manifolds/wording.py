"""A result in words: its sentence, and its criterion's formula with the numbers in."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from engine.manifolds.criteria import CRITERIA
from engine.manifolds.flats import a_noun, noun
from engine.words import counted, joined

if TYPE_CHECKING:
    from engine.manifolds.result import ManifoldResult

NUMBER_WORDS = dict(enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine"], 2))
KINDS_NAMED = 4


def sentence(result: ManifoldResult) -> str:
    outliers, peeled = len(result.outliers), CRITERIA[result.settings["criterion"]].peels
    if not result.flats:
        if peeled:
            return f"No clusters: none met the criterion, so all {outliers:,} rows are outliers."
        return f"No clusters: the {outliers:,} rows take the fewest bits as scattered outliers."
    rest = f", with {counted(outliers, 'outlier')}" * (outliers > 0)
    found = f"{counted(result.n_clusters, 'cluster')}: {_kinds(result.dimensions.tolist())}{rest}."
    subject, ending = ("It", "s") if result.n_clusters == 1 else ("They", "")
    if abs(result.bits_saved) < 1:
        searched = result.n_clusters == 1 and not peeled and result.settings["clusters"] is None
        if searched and result.settings["max_clusters"] > 1:
            return f"{found} No division of it saves any bits."
        if result.n_clusters == 1:
            return f"{found} Savings are counted from this one flat."
        return f"{found} They take as many bits as no structure."
    if result.bits_saved < 0:
        return f"{found} {subject} cost{ending} {result.saving_phrase()} more than no structure."
    return f"{found} {subject} save{ending} {result.saving_phrase()}."


def _kinds(dimensions: list[int]) -> str:
    """Such as "two planes and a line"."""
    tally = sorted(Counter(dimensions).items(), reverse=True)
    if len(tally) > KINDS_NAMED:
        return f"flats of {min(dimensions)} to {max(dimensions)} dimensions"
    return joined(
        [
            f"{NUMBER_WORDS.get(count, count)} {noun(dimension)}s"
            if count > 1
            else a_noun(dimension)
            for dimension, count in tally
        ]
    )


def formula(result: ManifoldResult) -> str:
    criterion, total = CRITERIA[result.settings["criterion"]], result.model_bits + result.data_bits
    parts = [*result.cluster_bits.sum(0), result.outlier_bits]
    own = [criterion.formula, *_verdicts(result), "In the default code:"] if criterion.peels else []
    default = [
        CRITERIA["mdl"].formula,
        f"{total:,.0f} = {' + '.join(f'{bits:,.0f}' for bits in parts)}",
        f"At ε = {result.epsilon:g}, an axis of spread s takes "
        f"½ log₂(1 + s² / {result.code.blur:.3g}) bits a row.",
        f"saved = {result.baseline_bits:,.0f} with no structure − {total:,.0f} "
        f"= {round(result.bits_saved):,}",
    ]
    return "\n".join(own + default)


def _verdicts(result: ManifoldResult) -> list[str]:
    """Why LMCLUS accepted each cluster."""
    values, lines = result.settings | result.chosen, []
    if CRITERIA[values["criterion"]].length:
        lines.append(
            f"Pm = {values['model_precision']}, Pd = {values['data_precision']}, "
            f"N = {len(result.space.widths)}; J rows on M dimensions need a compression "
            f"J·N·Pd / L ≥ {values['compression_bound']:g}"
        )
    for peel in sorted(result.peels, key=lambda peel: peel.label):
        if peel.label >= 0:
            parted = f"goodness {peel.goodness:.2f} ≥ {values['goodness_bound']:g}"
            ratio = f", compression {peel.compression:.2f}" if peel.compression else ""
            lines.append(f"Cluster {peel.label + 1}: {parted if peel.cuts else 'the rest'}{ratio}")
    return lines
