"""The paper's experiments: Figures 3 to 5 on single clusters, and Figures 6 and 7 on a table."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.agreement import adjusted_rand
from engine.data import Table
from engine.manifolds.coding import Code
from engine.manifolds.flats import Moments
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.paper import Precision, Quantised, centre_distance_length, squared_error
from engine.manifolds.rivals import k_means, orclus
from engine.manifolds.search import MOST_CLUSTERS, ManifoldClustering
from engine.manifolds.survey import survey
from engine.manifolds.synthetic import PlantedFlats
from engine.studies import Chart, Exhibit

PRECISION = Precision()
POINTS, THIN_VARIANCE = 1000, 0.1
"""Of the single clusters. The paper gives the variance, against 1 along the flat, but no size."""
ERRORS = (1e-6, 1e-5, 7e-5, 1e-3, 1e-2, 1e-1, 1.0)
TABLE_ERRORS = tuple(step / 1000 for step in range(1, 11))
QUICK_ROWS, FULL_ROWS = 1500, 20_000
GOODNESS_BOUND, SAMPLING_FACTOR, LEAST_SHARE = 0.4, 0.1, 150 / 15_997
"""The climate study's settings. Its least size, 150, is taken as a share of a 1° land grid."""

Clustering = tuple[Indices, Sequence[int]]
"""Labels, and each cluster's dimension."""


def study(executor: Executor, data: Table | None, quick: bool) -> Iterator[Exhibit]:
    """Run Figures 6 and 7 on `data`, or else on twelve flats in 24 columns, as the climate has."""
    rng = np.random.default_rng(0)
    yield from _dimensions(_cluster(10, 5, rng))
    line = _cluster(2, 1, rng)
    yield _line_or_ball({"line": line, "ball": _cluster(2, 0, rng)})
    yield _line_or_k_means(line, rng)
    if data is None:
        size = QUICK_ROWS if quick else 16_000
        data = PlantedFlats(size=size, clusters=12, columns=24, shapes="mixed").generate()
    rows = QUICK_ROWS if quick else FULL_ROWS
    yield from _comparison(executor, _sampled(data, rows), TABLE_ERRORS[:: 9 if quick else 1])


def _cluster(space: int, dimension: int, rng: np.random.Generator) -> Floats:
    variances = np.where(np.arange(space) < dimension, 1, THIN_VARIANCE)
    return rng.normal(0, np.sqrt(variances), (POINTS, space))


def _length(points: Floats, dimension: int, epsilon: float) -> float:
    """Equation 6, or equation 9 for a ball."""
    return Quantised.of(points, dimension, epsilon).points_length(len(points), PRECISION)


def _dimensions(points: Floats) -> Iterator[Exhibit]:
    dimensions, curves, choices = range(1, points.shape[1]), [], []
    for epsilon in ERRORS:
        forms = [Quantised.of(points, dimension, epsilon) for dimension in dimensions]
        by_points = [form.points_length(len(points), PRECISION) for form in forms]
        by_population = [form.population_length(len(points), PRECISION) for form in forms]
        curves += [(f"{epsilon:g}", *pair) for pair in zip(dimensions, by_points, strict=True)]
        named = Code(epsilon, np.ptp(points, axis=0)).fit_moments(Moments.of(points)).flat.dimension
        least = (dimensions[np.argmin(lengths)] for lengths in (by_points, by_population))
        choices.append((f"{epsilon:g}", *least, named))
    yield Exhibit(
        "figure-3",
        "Figure 3: description length against dimension",
        "Equation 6 for a 5-D cluster in 10-D. The paper finds the least at 5 when ε is set "
        "correctly, a falling curve for a smaller ε, and a rising one for a larger.",
        pd.DataFrame(curves, columns=["ε", "dimension", "bits"]),
        Chart("lines", x="dimension", y="bits", by="ε"),
    )
    yield Exhibit(
        "figure-3-choices",
        "The dimension that each length chooses",
        "For the same cluster, whose true dimension is 5.",
        pd.DataFrame(choices, columns=["ε", "equation 6", "equation 8", "default code"]),
    )


def _line_or_ball(clusters: dict[str, Floats]) -> Exhibit:
    rows = []
    for name, points in clusters.items():
        by_offsets = centre_distance_length(points - points.mean(0), PRECISION)
        for epsilon in ERRORS:
            rows += [
                (epsilon, f"{name} by equation 6 (as a line)", _length(points, 1, epsilon)),
                (epsilon, f"{name} by equation 9 (as a ball)", _length(points, 0, epsilon)),
                (epsilon, f"{name} by equation 10 (ignores ε)", by_offsets),
            ]
    return Exhibit(
        "figure-4",
        "Figure 4: a line and a ball, each described both ways",
        "The paper finds that a ball is shorter at a large ε, and a line at a small one.",
        pd.DataFrame(rows, columns=["ε", "description", "bits"]),
        Chart("lines", x="ε", y="bits", by="description", log_x=True),
    )


def _line_or_k_means(line: Floats, rng: np.random.Generator) -> Exhibit:
    rows = [(epsilon, "one line", _length(line, 1, epsilon)) for epsilon in ERRORS]
    for count in (1, 2, 4, 8):
        labels = k_means(line, count, rng)
        for epsilon in ERRORS:
            bits = sum(_length(line[labels == label], 0, epsilon) for label in np.unique(labels))
            rows.append((epsilon, f"k-means, k = {count}", bits))
    return Exhibit(
        "figure-5",
        "Figure 5: one line against the balls that k-means cuts it into",
        "The paper finds that k matters little, and that the line wins only at a small ε.",
        pd.DataFrame(rows, columns=["ε", "description", "bits"]),
        Chart("lines", x="ε", y="bits", by="description", log_x=True),
    )


def _sampled(table: Table, limit: int) -> Table:
    """At most `limit` complete rows."""
    seen = survey(table)
    rows = np.sort(np.random.default_rng(0).permutation(seen.rows)[:limit])
    truth = None if table.truth is None else table.truth[rows]
    columns = tuple(table.columns[column] for column in seen.used)
    return replace(
        table, values=table.values[rows][:, seen.used], columns=columns, truth=truth, rows=None
    )


def _searched(table: Table, criterion: str, epsilon: float, count: int) -> Clustering:
    search = ManifoldClustering(criterion=criterion, epsilon=epsilon, scaling="group")
    if criterion != "mdl":
        search = search.changed(
            goodness_bound=GOODNESS_BOUND,
            sampling_factor=SAMPLING_FACTOR,
            rough_count=max(count, 2),
            least_size=max(round(LEAST_SHARE * len(table)), min(20, len(table))),
        )
    result = search.fit(table)
    return result.labels, result.dimensions.tolist()


def _rival(points: Floats, count: int, dimension: int) -> Clustering:
    rng = np.random.default_rng(0)
    labels = orclus(points, count, dimension, rng) if dimension else k_means(points, count, rng)
    return labels, [dimension] * count


def _measures(points: Floats, clustering: Clustering, epsilon: float) -> dict[str, float]:
    """Totals over the clusters. A row in none is sent raw, so leaving rows out wins nothing."""
    labels, dimensions = clustering
    found = np.unique(labels[labels >= 0])
    forms = [Quantised.of(points[labels == k], dimensions[k], epsilon) for k in found]
    raw = np.count_nonzero(labels < 0) * points.shape[1] * PRECISION.data
    return {
        "clusters": len(forms),
        "outliers": int(np.count_nonzero(labels < 0)),
        "points": raw + sum(f.points_length(len(f.coordinates), PRECISION) for f in forms),
        "population": raw + sum(f.population_length(len(f.coordinates), PRECISION) for f in forms),
        "squared error": sum(squared_error(f.extents, f.bins) for f in forms),
    }


def _comparison(executor: Executor, table: Table, errors: Sequence[float]) -> Iterator[Exhibit]:
    default = ManifoldClustering(scaling="group").fit(table)
    points = default.space.points(table.values)
    count = min(table.true_count or max(default.n_clusters, 1), MOST_CLUSTERS, len(table))
    fixed = {
        "k-means": executor.submit(_rival, points, count, 0),
        "ORCLUS": executor.submit(_rival, points, count, min(points.shape[1] - 1, 1)),
        "LMCLUS": executor.submit(_searched, table, "separation", errors[0], count),
    }
    names = {"points": "LMCLUS, equation 6", "population": "LMCLUS, equation 8", "mdl": "default"}
    runs = {(epsilon, name): run for epsilon in errors for name, run in fixed.items()} | {
        (epsilon, name): executor.submit(_searched, table, criterion, epsilon, count)
        for epsilon in errors
        for criterion, name in names.items()
    }
    rows = []
    for (epsilon, name), run in runs.items():
        rows.append({"ε": epsilon, "method": name, **_measures(points, run.result(), epsilon)})
        if table.truth is not None:
            rows[-1]["adjusted Rand"] = adjusted_rand(table.truth, run.result()[0])
    frame = pd.DataFrame(rows).sort_values("ε", kind="stable")
    for number, own, other, verdict in (
        (6, "points", "population", "differed only slightly from plain LMCLUS"),
        (7, "population", "points", "was considerably better than plain LMCLUS"),
    ):
        shown = frame[frame["method"] != names[other]].drop(columns=other)
        yield Exhibit(
            f"figure-{number}",
            f"Figure {number}: total length of each method's clusters, by their {own}",
            f"On {table.describe()}; k-means and ORCLUS are given {count} clusters, and a row in "
            f"no cluster is charged raw. On the paper's climate, {names[own]}, {verdict}.",
            shown.rename(columns={own: "bits"}).reset_index(drop=True),
            Chart("lines", x="ε", y="bits", by="method", log_y=own == "population"),
        )
