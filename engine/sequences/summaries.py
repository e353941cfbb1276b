"""Small tables that describe a result's clusters, however many sequences there are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.agreement import crosstab
from engine.data import MISSING, Sequences
from engine.sequences.counting import Floats, Indices
from engine.sequences.result import SequenceClusters

PAST_END = -2
SAMPLE = 20_000  # Sequences; a share estimated from as many is right to within 1%.
CATEGORIES = 12  # A column with more values is cut into ranges, or its rarer values are pooled.
QUANTILES = 5


def common_states(data: Sequences, limit: int) -> Indices:
    """The most frequent states, in the data's order. A large file is judged by a sample."""
    events = data.events
    if len(events) > 10 * SAMPLE:
        events = events[np.random.default_rng(0).integers(len(events), size=10 * SAMPLE)]
    counts = np.bincount(events[events != MISSING], minlength=len(data.states))
    return np.sort(np.argsort(-counts, kind="stable")[:limit])


def usual_length(data: Sequences, limit: int) -> int:
    """A length that shows nine sequences in ten whole."""
    return int(np.clip(np.quantile(np.diff(data.offsets), 0.9, method="higher"), 1, limit))


def event_grid(data: Sequences, indices: Indices, length: int) -> Indices:
    """(sequences, length): the opening events of some sequences, and then PAST_END."""
    positions = data.offsets[indices, None] + np.arange(length)
    inside = positions < data.offsets[indices + 1, None]
    return np.where(inside, data.events[positions * inside], PAST_END)


def spell_runs(data: Sequences, index: int, limit: int = 16) -> str:
    """One sequence in words, with repeats counted, as in "A ×3 → B"."""
    events = data.events[data.offsets[index] : data.offsets[index + 1]]
    firsts = np.flatnonzero(np.diff(events, prepend=PAST_END, append=PAST_END))[: limit + 2]
    runs = zip(events[firsts[:-1]].tolist(), np.diff(firsts).tolist(), strict=True)
    words = [
        ("?" if event == MISSING else str(data.states[event])) + f" ×{length}" * (length > 1)
        for event, length in runs
    ]
    return " → ".join(words[:limit] + ["…"] * (len(words) > limit))


def identify(data: Sequences, indices: Indices) -> list[str]:
    """Each sequence's number, with its id where the file's first column looks like one."""
    names = [f"Sequence {index + 1:,}" for index in indices]
    if data.rows is None or data.rows.empty or not data.rows.iloc[:1000, 0].is_unique:
        return names
    return [f"{name}: {own}" for name, own in zip(names, data.rows.iloc[indices, 0], strict=True)]


def members(result: SequenceClusters, cluster: int | None) -> Indices:
    """The sequences of a cluster, or all of them."""
    return (
        np.arange(len(result.data)) if cluster is None else np.flatnonzero(result.labels == cluster)
    )


def oddness(result: SequenceClusters, chosen: Indices) -> Floats:
    """Lowest for the typical: surely in their cluster, and as costly an event as is usual there.

    The cheapest members would not do, since they tend to repeat one state.
    """
    bits, labels = pd.Series(result.bits_an_event[chosen]), result.labels[chosen]
    distance = (bits - bits.groupby(labels).transform("median")).abs()
    spread = distance.groupby(labels).transform("mean") + 1e-9
    return (distance / spread).to_numpy() + 10 * (1 - result.confidence[chosen])


ORDERS = {
    "Typical first": oddness,
    "Unusual first": lambda result, chosen: -result.bits_an_event[chosen],
    "Least certain first": lambda result, chosen: result.confidence[chosen],
    "File order": lambda result, chosen: chosen,
}


def ranked(result: SequenceClusters, cluster: int | None, order: str, limit: int) -> Indices:
    """The first members of a cluster, or of the whole data, in one of ORDERS."""
    chosen = members(result, cluster)
    keys = ORDERS[order](result, chosen)
    near = np.sort(np.argpartition(keys, limit)[:limit]) if limit < len(keys) else slice(None)
    return chosen[near][np.argsort(keys[near], kind="stable")]


def state_shares(
    result: SequenceClusters, cluster: int | None, states: Indices, length: int
) -> Floats:
    """(states + 1, length): the share of members in each of these states, and then in any other."""
    chosen = members(result, cluster)
    if len(chosen) > SAMPLE:
        chosen = np.random.default_rng(0).choice(chosen, SAMPLE, replace=False)
    data, grid = result.data, event_grid(result.data, chosen, length)
    weights = np.ones(len(chosen)) if data.weights is None else data.weights[chosen]
    rows = np.full(len(data.states), len(states))
    rows[states] = np.arange(len(states))
    who, when = np.nonzero(grid >= 0)
    totals = np.bincount(
        rows[grid[who, when]] * length + when, weights[who], (len(states) + 1) * length
    )
    return totals.reshape(-1, length) / (weights.sum() or 1)


@dataclass(frozen=True)
class Excerpt:
    """A cluster's chain among the states that it visits most."""

    names: list[str]
    probabilities: Floats
    """(1 + states, states); the first row is the start."""
    visits: Floats
    """The share of the cluster's events that fall in each state."""
    departures: Floats
    """How often the cluster leaves each row's source."""


def excerpt(result: SequenceClusters, cluster: int, limit: int) -> Excerpt:
    chains, cells = result.chains, result.cells
    visits = np.bincount(cells.targets, result.fit.counts[:-1, cluster], cells.width)
    states = np.sort(np.argsort(-visits, kind="stable")[:limit])
    sources = np.append(chains.start, states)
    table = chains.probabilities(sources[:, None], states)[..., cluster]
    if cells.has_end:
        table[sources == cells.n_states] = 0
    names = [str(result.states[state]) for state in states]
    shares = visits[states] / (visits.sum() or 1)
    return Excerpt(names, table, shares, chains.source_totals[sources, cluster])


def other_columns(data: Sequences) -> dict[str, pd.Series]:
    """What the clusters can be set against: the truth, the file's columns, and the lengths."""
    columns: dict[str, pd.Series] = {}
    if data.rows is not None:
        columns = {str(name): column for name, column in data.rows.items()}
    if data.truth is not None:
        names = data.truth_names or range(1, int(data.truth.max()) + 2)
        columns = {
            "(truth)": pd.Series(pd.Categorical.from_codes(data.truth, list(names)))
        } | columns
    columns["(length)"] = pd.Series(np.diff(data.offsets))
    # Ids go last: a column of them says nothing about clusters.
    return dict(sorted(columns.items(), key=lambda item: item[1].head(1000).is_unique))


def _categories(column: pd.Series) -> tuple[Indices, list[str]]:
    """A code a row, and the codes' names. Missing values get -1."""
    codes, values = pd.factorize(column)
    if len(values) <= CATEGORIES:
        codes, values = pd.factorize(column, sort=True)
        return codes, [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    if column.dtype.kind in "iufM":
        codes = pd.qcut(column.rank(method="min"), QUANTILES, labels=False, duplicates="drop")
        ranges = column.groupby(codes).agg(["min", "max"])
        spec = "%Y-%m-%d" if column.dtype.kind == "M" else ".6g"
        names = [f"{low:{spec}} to {high:{spec}}" for low, high in ranges.itertuples(index=False)]
        return ranges.index.get_indexer(codes), names
    common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: CATEGORIES - 1]
    recoded = np.append(np.full(len(values), len(common)), -1)
    recoded[common] = np.arange(len(common))
    return recoded[codes], [*map(str, values[common]), "(others)"]


def against(result: SequenceClusters, column: pd.Series) -> tuple[pd.DataFrame, float]:
    """Sequences by cluster (a row) and by a column's value; and Cramér's V, from 0 to 1.

    V is corrected for the association that chance gives a small table.
    """
    codes, names = _categories(column)
    seen = crosstab(result.labels, codes)[1:]
    counts = np.zeros((result.n_clusters, len(names) + 1), np.int64)
    counts[: seen.shape[0], : seen.shape[1]] = seen
    table = pd.DataFrame(np.roll(counts, -1, axis=1), columns=[*names, "(missing)"])
    table = table.loc[:, table.any().to_numpy()]
    used = table.to_numpy(float)[counts.any(1)]
    rows, columns, total = len(used) - 1, used.shape[1] - 1, used.sum()
    if not rows or not columns:
        return table, 0.0
    expected = np.outer(used.sum(1), used.sum(0)) / total
    excess = np.sum((used - expected) ** 2 / expected) / total - rows * columns / (total - 1)
    return table, float(np.sqrt(max(excess, 0) / min(rows, columns)))
