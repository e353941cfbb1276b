"""The clusters against known labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, HoverTool, TapTool

from engine.agreement import adjusted_rand, crosstab, match_groups
from engine.data import Table
from engine.manifolds import ManifoldResult
from engine.manifolds.kernels import Indices
from engine.words import shortened
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot, heat_map, label_places, new_figure, on_tap

TRUTH = "The true labels"
MOST_CLASSES = 60
LOOKED_AT = 2000
"""Rows from which to tell whether a column holds labels."""
MOST_SHOWN = 20
"""Rows and columns of the table of counts. The smallest classes and clusters are left out."""
MOST_WITH_NUMBERS = 12
KEY_OUT = 0.025
"""The coloured keys stand this share of the table's size outside it."""


@dataclass(frozen=True, eq=False)
class Classes:
    labels: Indices
    """One a row; -1 is none."""
    names: tuple[str, ...]


def label_columns(table: Table) -> list[str]:
    """What the clusters can be compared with: the truth, and other columns with few values."""
    found = [TRUTH] if table.truth is not None else []
    if table.rows is None:
        return found
    some, features = table.rows.iloc[:: 1 + len(table) // LOOKED_AT], set(table.columns)
    most = min(MOST_CLASSES, len(some) // 2)
    others = (each for each in some.items() if str(each[0]) not in features)
    return found + [str(name) for name, column in others if 2 <= column.nunique() <= most]


def classes(table: Table, choice: str) -> Classes:
    if choice == TRUTH and table.truth is not None:
        numbers = tuple(str(k + 1) for k in range(table.truth.max() + 1))
        return Classes(table.truth.astype(np.int64), table.truth_names or numbers)
    assert table.rows is not None
    column = next(column for name, column in table.rows.items() if str(name) == choice)
    labels, names = pd.factorize(column)
    return Classes(labels, tuple(map(str, names)))


def _matching_groups(result: ManifoldResult, known: Classes) -> Indices:
    """The group whose colour each class takes: its cluster's, or else a spare one. Then -1."""
    groups = np.append(result.count + np.arange(len(known.names)), -1)
    for label, cluster in match_groups(result.labels, known.labels).items():
        groups[label] = cluster
    return groups


class AgreementPlot:
    def __init__(self, result: ManifoldResult, known: Classes, palette: Palette) -> None:
        counts, self.groups = crosstab(known.labels, result.labels), _matching_groups(result, known)
        self._classes, self._clusters = _shown_labels(counts, self.groups)
        shown = counts[np.ix_(self._classes + 1, self._clusters + 1)]
        rows, columns = shown.shape
        y, x = np.indices(shown.shape).reshape(2, -1)
        numbered = columns <= MOST_WITH_NUMBERS
        words = [_brief(count) if count and numbered else "" for count in shown.ravel().tolist()]
        self._cells = ColumnDataSource(
            {"x": x, "y": y, "rows": shown.ravel(), "words": words}, name="agreement"
        )
        self._keys = ColumnDataSource(
            {
                "x": [-0.5 - KEY_OUT * columns] * rows + list(range(columns)),
                "y": list(range(rows)) + [(1 + KEY_OUT) * rows - 0.5] * columns,
            }
        )
        self.recolour(palette)
        made = new_figure(
            f"Adjusted Rand index {adjusted_rand(known.labels, result.labels):.3f}",
            "cluster found",
            "label",
            x_range=(-0.5 - 2.5 * KEY_OUT * columns, columns - 0.5),
            y_range=((1 + 2.5 * KEY_OUT) * rows - 0.5, -0.5),
        )
        self._drawn = heat_map(made, self._cells, "rows", "words", fill_alpha="alpha")
        made.scatter("x", "y", source=self._keys, size=12, fill_color="colour", line_color=None)
        made.add_tools(
            HoverTool(renderers=[self._drawn], tooltips="@rows{0,0} rows", visible=False)
        )
        label_places(made.xaxis, [str(k + 1) if k >= 0 else "none" for k in self._clusters])
        label_places(made.yaxis, [shortened((*known.names, "none")[k], 18) for k in self._classes])
        caption = "Rows by label and cluster. The index is 1 for the same grouping, 0 for chance."
        caption += f" The largest {MOST_SHOWN} are shown." * bool(shown.sum() < counts.sum())
        self.plot = Plot(made, caption)

    def recolour(self, palette: Palette) -> None:
        cells = self._cells.data
        lit = np.where(palette.lit(self._clusters[cells["x"]]), 1, 0.4)
        cells.update(alpha=np.where(cells["rows"] > 0, lit, 0.15))
        keys = np.append(self.groups[self._classes], self._clusters)
        self._keys.data.update(colour=palette.colours(keys))

    def on_tap(self, select: Callable[[int], None]) -> None:
        self.plot.figure.add_tools(TapTool(renderers=[self._drawn], visible=False))
        on_tap(self._cells, lambda cell: select(int(self._clusters[self._cells.data["x"][cell]])))


def _shown_labels(counts: Indices, groups: Indices) -> tuple[Indices, Indices]:
    """The largest clusters and the classes most found in them, in matching order with -1 last."""

    def largest(sizes: Indices) -> list[int]:
        order = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_SHOWN)]
        return (order - 1).tolist()

    clusters = np.array(sorted(largest(counts.sum(0)), key=lambda k: (k < 0, k)))
    known = sorted(largest(counts[:, clusters + 1].sum(1)), key=lambda k: (k < 0, groups[k]))
    return np.array(known), clusters


def _brief(count: int) -> str:
    return f"{count:,}" if count < 10_000 else f"{count / 1000:,.0f}k"
