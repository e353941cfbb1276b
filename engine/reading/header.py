"""The first rows of a grid: what each column holds, and which row names the columns."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.reading.cells import LONGEST, NO_VALUE, NUMERIC
from engine.reading.roles import names_a_role
from engine.reading.times import TIME_LIKE

Cells = NDArray[np.object_]
"""(rows, columns) of stripped text."""

EMPTY, WORD, NUMBER, TIME = range(4)
SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 60
ENOUGH_ROWS = 8  # To trust that one row is unlike the rest.
PLAIN = re.compile(r"-?\d+\.?\d*")
UNIT = re.compile(
    r"(?i)[\[(].*[\])]|.*[/°%²³^].*|[-–1]|[kmcµμnd]?(m|g|s|l|v|a|w|hz|pa|n|j|t|mol|bar|wh)"
    r"|hpa|sec(onds)?|min|h|deg.*|rad|rpm|ppm|psi|db|bpm|in|ft|lbs?|usd|eur|units?|years|[cfk$€£]"
)


def cells_of(grid: pd.DataFrame, rows: slice = slice(None)) -> Cells:
    cells = grid.iloc[:, :SAMPLE_COLUMNS].iloc[rows].to_numpy(object, na_value="")
    return np.frompyfunc(str.strip, 1, 1)(cells)


def kinds_of(cells: Cells) -> NDArray[np.intp]:
    codes, distinct = pd.factorize(cells.ravel())
    return np.array([_kind(cell[:LONGEST]) for cell in distinct], np.intp)[codes].reshape(
        cells.shape
    )


def _kind(cell: str) -> int:
    if PLAIN.fullmatch(cell):
        return NUMBER
    if cell.lower() in NO_VALUE:
        return EMPTY
    return TIME if TIME_LIKE.match(cell) else NUMBER if NUMERIC.fullmatch(cell) else WORD


@dataclass(frozen=True)
class Head:
    """A grid's first rows, without blank ones."""

    cells: Cells

    @classmethod
    def of(cls, grid: pd.DataFrame) -> "Head":
        return cls(cells_of(grid, slice(SAMPLE_ROWS)))

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        return kinds_of(self.cells)

    @cached_property
    def usual(self) -> NDArray[np.intp]:
        """Each column's commonest kind of value in the later rows, which are data."""
        later = self.kinds[len(self.kinds) // 2 :]
        counts = np.stack([(later == kind).sum(0) for kind in (WORD, NUMBER, TIME)])
        # A cell or two beside the table do not make a column.
        return np.where(counts.sum(0) > len(later) // 10, counts.argmax(0) + 1, EMPTY)

    def fitting(self, kinds: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many of each row's cells are the numbers or times that their columns hold."""
        return ((kinds == self.usual) & (self.usual > WORD)).sum(1)

    def foreign(self, kinds: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many are something else, where numbers or times belong."""
        return ((kinds != self.usual) & (kinds != EMPTY) & (self.usual > WORD)).sum(1)

    def sparse(self, cells: Cells) -> NDArray[np.bool_]:
        """Which rows have too few cells to name the columns; the corner may be empty."""
        used = self.usual != EMPTY
        count = (cells[:, used] != "").sum(1)
        corner = cells[:, used.argmax()] == ""
        return (2 * count < used.sum()) | (count + corner < min(2, used.sum()))

    def header(self) -> int | None:
        """The place of the row that names the columns."""
        fitting, foreign = self.fitting(self.kinds), self.foreign(self.kinds)
        # "Rate, 100" above a table is not its first row.
        wide = 1 + (self.cells[:, 1:] != "").sum(1) >= min(3, (self.usual != EMPTY).sum())
        full = ~self.sparse(self.cells)
        data = np.flatnonzero(full & wide & (fitting > 0) & (foreign == 0))
        start = int(data[0]) if len(data) else 0
        if start and self._numbers_the_columns(start):
            return start
        wordy = np.flatnonzero((full & (foreign > 0) & (foreign >= fitting))[:start])
        if fresh := [row for row in wordy.tolist() if not self._recurs(row)]:
            return max(fresh, key=lambda row: (self._merit(row), row))
        for row in map(int, np.flatnonzero(full & wide)[:3]):
            if self._numbers_the_columns(row) or self._names_the_columns(row):
                return row
            if (self.cells[row] != "").sum() > 2 or fitting[row]:
                break
        return None

    def _below(self, row: int) -> Counter[str]:
        """The words under a row, apart from repeats of that row."""
        others = (self.cells[row + 1 :] != self.cells[row]).any(1)
        return Counter(self.cells[row + 1 :][others[:, None] & (self.kinds[row + 1 :] == WORD)])

    def _recurs(self, row: int) -> bool:
        below, words = self._below(row), self.cells[row, self.kinds[row] == WORD]
        return 2 * sum(word in below for word in words) > len(words)

    def _merit(self, row: int) -> int:
        """Names are distinct words, where units and group titles repeat."""
        names = set(self.cells[row, (self.usual != EMPTY) & (self.kinds[row] != NUMBER)]) - {""}
        units = sum(bool(UNIT.fullmatch(name)) for name in names)
        captions = sum(name.endswith(":") for name in names)
        return 2 * (len(names) - captions) - units + any(map(names_a_role, names))

    def _numbers_the_columns(self, row: int) -> bool:
        """Whether a row's numbers are years, positions or wavelengths rather than data."""
        columns = self.kinds[row] == NUMBER
        cells = self.cells[row:, columns]
        if self.cells[row].tolist() == ["", "0"]:  # A pandas series.
            return True
        if min(cells.shape) < 2:
            return False
        values = pd.to_numeric(cells.ravel(), errors="coerce").astype(float).reshape(cells.shape)
        values[np.isinf(values)] = np.nan
        rising = (values[:, 1:] > values[:, :-1]).all(1)
        if not rising[0] or rising[1:].mean() > 0.5:
            return False
        names, body = values[0], values[1:][np.isfinite(values[1:])]
        even = len(set(np.diff(names))) == 1 and (len(names) > 2 or names.tolist() == [0, 1])
        if not len(body) or names.min() > body.max():
            return bool(even or len(names) > 4)
        beside = (self.usual == NUMBER) & ~columns
        outside = names.max() > body.max() or names.min() < body.min()
        fractional = (body % 1 != 0).mean() > 0.5 and not (names % 1).any()
        titled = any(map(names_a_role, self.cells[row, ~columns]))
        unlike = len(values) > ENOUGH_ROWS and (outside or fractional)
        return bool(even and (beside.any() or titled or unlike))

    def _names_the_columns(self, row: int) -> bool:
        """Whether a row of words is a header, where the rows below are words too."""
        names = [name for name in self.cells[row] if name]
        if self.fitting(self.kinds)[row] or self._recurs(row) or len(set(names)) < 0.8 * len(names):
            return False
        # Only where few words make up the table is it telling that these are not among them.
        below = self._below(row)
        return are_names(names) or (len(names) > 1 and 2 * len(below) < below.total())


def are_names(cells: list[str]) -> bool:
    """Whether cells read as a header by themselves: they count up, or one names a role."""
    numbers = [int(found[1]) for cell in cells if (found := re.search(r"(\d{1,9})$", cell))]
    return (len(numbers) > 1 and set(np.diff(numbers)) == {1}) or any(map(names_a_role, cells))
