"""The paper's experiments: the factorial study, and the ten-fold comparison of bit costs."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from engine.data import Sequences
from engine.errors import InputError
from engine.sequences.counting import Indices
from engine.sequences.criteria import LN2
from engine.sequences.search import MarkovMixture
from engine.sequences.synthetic import SequenceRecipe, Source
from engine.studies import Chart, Exhibit
from engine.words import counted

FACTORS = ["S", "L", "K"]  # States, length and true clusters.
DESIGNS = list(product((5, 20), repeat=3))
TRAINING, TEST = 800, 2000  # Sequences; the paper tests on ten sets of 200.
FOLDS = 10
# The paper's three criteria under its own search, and then this project's defaults.
RIVALS = {
    "mml-paper": {"criterion": "mml-paper", "strategy": "paper"},
    "aic": {"criterion": "aic", "strategy": "paper"},
    "cadez": {"criterion": "cadez", "strategy": "paper"},
    "mml": {},
}
# The paper's Tables 2 and 3, in the order of DESIGNS.
PAPER_CLUSTERS = {
    "mml-paper": (1, 1, 4, 7, 1, 1, 3, 1),
    "aic": (3, 4, 5, 15, 1, 1, 3, 4),
    "cadez": (28, 25, 29, 45, 31, 29, 30, 27),
}
PAPER_DISTANCES = {
    "mml-paper": (0.0047, 0.0433, 0.0068, 0.0481, 0.1239, -0.0648, -0.0120, 0.2338),
    "aic": (0.0334, 0.0330, 0.0057, 0.0221, 0.1126, 0.0245, 0.1916, 0.2211),
    "cadez": (0.2168, 0.1563, 0.0266, 0.0144, 1.3133, 1.3603, 0.6482, 0.4120),
}


def true_model(states: int, clusters: int, rng: np.random.Generator) -> Source:
    """Every distribution is drawn uniformly, as in the paper."""
    tables = rng.dirichlet(np.ones(states), (clusters, states + 1))
    return Source(rng.dirichlet(np.ones(clusters)), tables)


def factorial_run(design: tuple[int, ...], seed: int) -> list[dict[str, object]]:
    """One true model: each rival's count, and its KL distance a symbol (equation 8)."""
    (states, length, clusters), rng = design, np.random.default_rng([seed, *design])
    source = true_model(states, clusters, rng)
    training, test = (source.draw(count, length, rng) for count in (TRAINING, TEST))
    rows = []
    for name, settings in RIVALS.items():
        result = MarkovMixture(seed=seed, **settings).fit(training)
        distance = (result.score(test).sum() * LN2 - source.nats(test)) / len(test.events)
        found = {"criterion": name, "clusters": result.n_clusters, "distance": distance}
        rows.append(dict(zip(FACTORS, design, strict=True)) | found)
    return rows


def subset(data: Sequences, chosen: Indices) -> Sequences:
    """The sequences at these rising indices."""
    lengths = np.diff(data.offsets)
    events = data.events[np.repeat(np.isin(np.arange(len(data)), chosen), lengths)]
    weights = None if data.weights is None else data.weights[chosen]
    offsets = np.append(0, lengths[chosen].cumsum())
    return replace(data, events=events, offsets=offsets, weights=weights, rows=None, truth=None)


def fold_run(data: Sequences, fold: int) -> list[dict[str, object]]:
    """Fit on nine tenths: each rival's count, and its mean bits a sequence on the other tenth."""
    folds = np.random.default_rng(0).permutation(len(data)) % FOLDS
    training, test = (subset(data, np.flatnonzero(part)) for part in (folds != fold, folds == fold))
    rows = []
    for name, settings in RIVALS.items():
        result = MarkovMixture(seed=fold, **settings).fit(training)
        weights = test.weights if test.weights is not None and test.weights.any() else None
        bits = np.average(result.score(test), weights=weights)
        rows.append({"criterion": name, "clusters": result.n_clusters, "bits": bits})
    return rows


def observations() -> Exhibit:
    table = pd.DataFrame(DESIGNS, columns=FACTORS)
    table["parameters"] = table.K * table.S**2
    table["observations"] = TRAINING * table.L
    table["observations a parameter"] = table.observations / table.parameters
    caption = (
        f"{TRAINING} sequences of length L over S states, from K chains. The fewer observations "
        "there are to a parameter, the fewer of the true clusters can be paid for."
    )
    return Exhibit("table-1", "Table 1: observations a parameter", caption, table)


def probabilities(number: int, size: int, models: int) -> Exhibit:
    rng = np.random.default_rng(number)
    drawn = [true_model(size, size, rng).tables[:, 1:] for _ in range(models)]
    counts, edges = np.histogram(drawn, bins=20, range=(0, 1))
    table = pd.DataFrame({"probability": (edges[:-1] + 0.025).round(3), "transitions": counts})
    return Exhibit(
        f"figure-{number}",
        f"Figure {number}: the true transition probabilities with {size} states",
        f"Over {models} models of {size} chains. As in the paper they lean towards 0, and the more "
        "so with more states, which makes random chains hard to tell apart.",
        table,
        Chart("bars", "probability", "transitions"),
    )


def _by_design(runs: pd.DataFrame, column: str, measures: list[str], paper: dict) -> pd.DataFrame:
    table = runs.groupby([*FACTORS, "criterion"], sort=False)[column].agg(measures).reset_index()
    designs = list(table[FACTORS].itertuples(index=False, name=None))
    table[f"paper's {measures[0]}"] = [
        paper[name][DESIGNS.index(design)] if name in paper else np.nan
        for name, design in zip(table.criterion, designs, strict=True)
    ]
    table.insert(0, "S, L, K", [", ".join(map(str, design)) for design in designs])
    return table.drop(columns=FACTORS).dropna(axis=1, how="all").round(4)


def effects(runs: pd.DataFrame) -> pd.DataFrame:
    """The regression of distance on factors coded -1 and 1: half of each low-to-high change."""
    rows = []
    for name, own in runs.groupby("criterion", sort=False):
        cells = own.groupby(FACTORS).distance.agg(["mean", "sem"])
        signs = np.where(np.array(cells.index.tolist()) == 20, 1, -1)
        error = np.linalg.norm(cells["sem"]) / len(cells)
        for term in (term for size in range(4) for term in combinations(range(3), size)):
            sign = signs[:, list(term)].prod(1)
            rows.append(
                {
                    "effect": " × ".join(FACTORS[factor] for factor in term) or "average",
                    "criterion": name,
                    "estimate": np.mean(sign * cells["mean"]),
                    "standard error": error,
                    "paper's": np.mean(sign * np.array(PAPER_DISTANCES.get(str(name), np.nan))),
                }
            )
    return pd.DataFrame(rows).dropna(axis=1, how="all").round(4)


def factorial_exhibits(runs: pd.DataFrame, models: int) -> Iterator[Exhibit]:
    yield Exhibit(
        "table-2",
        "Table 2: clusters found",
        f"Over {counted(models, 'true model')} a design. With no penalty, cadez finds far too "
        "many. The first three criteria use the paper's search, and mml the guided one.",
        _by_design(runs, "clusters", ["median", "min", "max"], PAPER_CLUSTERS),
        Chart("bars", "S, L, K", "median", by="criterion"),
    )
    yield Exhibit(
        "table-3",
        "Table 3: KL distance from the true model",
        "Nats a symbol on new sequences; lower is better. The paper's two negative means cannot "
        "occur in expectation.",
        _by_design(runs, "distance", ["mean", "std"], PAPER_DISTANCES),
        Chart("bars", "S, L, K", "mean", by="criterion"),
    )
    yield Exhibit(
        "table-4",
        "Table 4: effects and interactions on the KL distance",
        "As in the paper's figures, an effect is half the change from a factor's low level (5) to "
        "its high level (20).",
        effects(runs),
        Chart("bars", "effect", "estimate", by="criterion"),
    )


def bit_costs(runs: pd.DataFrame, data: Sequences, folds: int) -> Exhibit:
    grouped = runs.groupby("criterion", sort=False)
    table = grouped.clusters.agg(["median", "min", "max"]).add_suffix(" clusters")
    table["bits a sequence"] = grouped.bits.mean()
    table["above the cheapest"] = table["bits a sequence"] - table["bits a sequence"].min()
    return Exhibit(
        "table-5",
        "Table 5: the cost of held-out sequences",
        f"Over {folds} of {FOLDS} folds of {data.describe()}. On its own web log the paper found "
        "mml-paper cheapest, aic 1.5 bits above it and cadez 17.0, with 1, 3 and 32 clusters.",
        table.reset_index().round(3),
        Chart("bars", "criterion", "above the cheapest"),
    )


def study(executor: Executor, data: Sequences | None, quick: bool) -> Iterator[Exhibit]:
    """Tables 1 to 5 and Figures 1 and 2. Only Table 5 uses `data`."""
    models, folds = (1, 1) if quick else (20, FOLDS)
    if data is None:  # The shape of the paper's web log, which is not public.
        size = 1000 if quick else 10_756
        data = SequenceRecipe(
            size=size, length=21, states=13, clusters=3, separation=0.4
        ).generate()
    if len(data) < FOLDS:
        raise InputError(
            f"{FOLDS} folds need at least {FOLDS} sequences, and there are {len(data)}."
        )
    yield observations()
    yield probabilities(1, 5, 20)
    yield probabilities(2, 20, 20)
    jobs = executor.map(factorial_run, *zip(*product(DESIGNS, range(models)), strict=True))
    yield from factorial_exhibits(pd.DataFrame([row for rows in jobs for row in rows]), models)
    jobs = executor.map(fold_run, [data] * folds, range(folds))
    yield bit_costs(pd.DataFrame([row for rows in jobs for row in rows]), data, folds)
