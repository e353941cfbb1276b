"""What sets a cluster apart from the rest, or from another cluster."""

import numpy as np
import pandas as pd

from engine.sequences.chains import END, START, Chains
from engine.sequences.criteria import LN2

EVIDENT = 2.0  # Bits in all; a smaller difference is not worth a sentence.


def _source_names(chains: Chains) -> list[str]:
    """A name for each source index."""
    return [*map(str, chains.states), *[END] * chains.fit.cells.has_end, START]


def contrast(
    chains: Chains, cluster: int, other: int | None = None, limit: int = 12
) -> pd.DataFrame:
    """The transitions that most tell a cluster from `other`, or from all the rest together.

    A transition's `bits` are its term, N (p ln(p / q) - p + q), of the divergence between the two
    rows, for the N times that the cluster leaves its source. The term is never negative, so what a
    cluster avoids ranks beside what it favours, and a large ratio on few events ranks low.
    """
    fit, cells = chains.fit, chains.fit.cells
    rivals = np.arange(fit.n_clusters) != cluster if other is None else np.array([other])

    def estimates(columns: np.ndarray) -> np.ndarray:
        counts = fit.counts[:-1, columns].sum(1) + fit.prior.strength * fit.prior.centre
        totals = chains.source_totals[:, columns].sum(1) + fit.prior.strength
        return counts / totals[cells.sources]

    here, there = estimates(np.array([cluster])), estimates(rivals)
    # A row that the rivals never use says nothing about how they would leave it.
    visits = chains.source_totals[:, cluster] * (chains.source_totals[:, rivals].sum(1) >= 1)
    bits = visits[cells.sources] * (here * np.log(here / there) - here + there) / LN2
    top = np.argsort(-bits, kind="stable")[:limit]
    top, names = top[bits[top] > 0], _source_names(chains)
    return pd.DataFrame(
        {
            "source": [names[source] for source in cells.sources[top]],
            "target": [names[target] for target in cells.targets[top]],
            "here": here[top],
            "there": there[top],
            "bits": bits[top],
        }
    )


def _percent(probability: float) -> str:
    return "under 1%" if probability < 0.005 else f"{probability:.0%}"


def _habit(source: str, target: str) -> str:
    if source == START:
        return f"starts with {target}"
    if target == END:
        return f"ends after {source}"
    return f"stays in {source}" if source == target else f"goes from {source} to {target}"


def explain(chains: Chains, cluster: int, other: int | None = None) -> str:
    """The two strongest differences, as a sentence."""
    if chains.fit.n_clusters == 1:
        return "There is one cluster, so there is nothing to set it apart from."
    rival = "the rest" if other is None else f"cluster {other + 1}"
    habits = [
        f"{_habit(row.source, row.target)} {'more' if row.here > row.there else 'less'} often "
        f"({_percent(row.here)} against {_percent(row.there)})"
        for row in contrast(chains, cluster, other, limit=2).itertuples()
        if row.bits >= EVIDENT
    ]
    if not habits:
        return f"No single transition sets cluster {cluster + 1} apart from {rival}."
    return f"Compared with {rival}, cluster {cluster + 1} {' and '.join(habits)}."


def distinction(chains: Chains, cluster: int) -> str:
    """The two transitions that a cluster most favours, for a table's cell."""
    ranked = contrast(chains, cluster)
    favoured = ranked[(ranked.here > ranked.there) & (ranked.bits >= EVIDENT)].head(2)
    return ", ".join(f"{row.source} → {row.target}" for row in favoured.itertuples())
