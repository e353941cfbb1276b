"""A grid of text cells to a table: its header, and the rows that are data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.errors import InputError
from engine.reading.account import Account, counted, quoted
from engine.reading.cells import NO_VALUE, NUMERIC, tidy
from engine.reading.roles import names_a_role
from engine.reading.text import COMMENT
from engine.reading.times import TIME_LIKE

EMPTY, WORD, NUMBER, TIME = range(4)
SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 60
FOOT_ROWS = 12
ENOUGH_ROWS = 8  # To trust that a first row of numbers is unlike the rest.
TOTAL = re.compile(
    r"(?i)(grand |sub-?|column |overall )?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma"
    r"|mean|average|avg|median|min(imum)?|max(imum)?|count|std\w*|sd|mittelwert|moyenne"
    r"|итого|всего|合计|总计|合計)\b.{0,20}"
)
SUBTOTAL = r"(?i)^\s*(?:sub-?total|zwischensumme|sous-total)\b| total$"
UNIT = re.compile(
    r"(?i)[\[(].*[\])]|.*[/°%²³^].*|[-–1]|[kmcµμnd]?(m|g|s|l|v|a|w|hz|pa|n|j|t|mol|bar|wh)"
    r"|hpa|sec(onds)?|min|h|deg\w*|rad|rpm|ppm|psi|db|bpm|in|ft|lbs?|usd|eur|units?|years|[cfk$€£]"
)


def _kind(cell: str) -> int:
    if cell.lower() in NO_VALUE:
        return EMPTY
    return TIME if TIME_LIKE.match(cell) else NUMBER if NUMERIC.fullmatch(cell) else WORD


def _kinds(cells: NDArray[np.object_]) -> NDArray[np.intp]:
    codes, distinct = pd.factorize(cells.ravel())
    return np.array([_kind(cell) for cell in distinct], np.intp)[codes].reshape(cells.shape)


def _cells(rows: pd.DataFrame) -> NDArray[np.object_]:
    cells = rows.iloc[:, :SAMPLE_COLUMNS].to_numpy(object, na_value="")
    return np.frompyfunc(str.strip, 1, 1)(cells)


@dataclass(frozen=True)
class Head:
    """The first rows of a grid, from which its layout is worked out."""

    cells: NDArray[np.object_]

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        return _kinds(self.cells)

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

    def sparse(self, cells: NDArray[np.object_]) -> NDArray[np.bool_]:
        """Which rows have too few cells to name the columns."""
        used = self.usual != EMPTY
        count = (cells[:, used] != "").sum(1)
        return (2 * count < used.sum()) | (count < min(2, used.sum() - (self.usual[0] > WORD)))

    def header(self) -> int | None:
        """The place of the row that names the columns."""
        fitting, foreign = self.fitting(self.kinds), self.foreign(self.kinds)
        full = ~self.sparse(self.cells)
        # "Rate, 100" above a table is not its first row.
        wide = (self.cells != "").sum(1) >= min(3, (self.usual != EMPTY).sum())
        data = np.flatnonzero(full & wide & (fitting > 0) & (foreign == 0))
        start = data[0] if len(data) else 0
        wordy = np.flatnonzero((full & (foreign > 0) & (foreign >= fitting))[:start])
        if len(data) and start and self._counts_steps(start):
            return int(start)
        if len(wordy):
            return int(max(wordy, key=lambda row: (self._merit(row), row)))
        for row in np.flatnonzero(full & wide)[:3]:
            if self._names_columns(row):
                return int(row)
            if (self.cells[row] != "").sum() > 2 or fitting[row]:
                break
        return None

    def _merit(self, row: int) -> int:
        """Names are distinct words, where units and group titles repeat."""
        names = set(self.cells[row, (self.usual != EMPTY) & (self.kinds[row] != NUMBER)]) - {""}
        units = sum(bool(UNIT.fullmatch(name)) for name in names)
        labels = sum(name.endswith(":") for name in names)
        return 2 * (len(names) - labels) - units + any(map(names_a_role, names))

    def _counts_steps(self, row: int) -> bool:
        """Whether a row's numbers are years or positions that name the columns."""
        columns = (self.usual == NUMBER) & (self.kinds[row] == NUMBER)
        values = pd.DataFrame(self.cells[row:, columns]).apply(pd.to_numeric, errors="coerce")
        if columns.sum() < 2 or len(values) < 2:
            return False
        rising = (np.diff(values.to_numpy(float)) > 0).all(1)
        if not rising[0] or rising[1:].mean() > 0.5:
            return False
        names, body = values.iloc[0], values.iloc[1:].stack().dropna()
        even = names.diff().nunique() == 1 and (columns.sum() > 2 or names.tolist() == [0, 1])
        outside = names.max() > body.max() or names.min() < body.min()
        fractional = (body % 1 != 0).mean() > 0.5 and (names % 1 == 0).all()
        beside = self.kinds[row, self.usual > WORD] != self.usual[self.usual > WORD]
        apart = names.min() > body.max() and columns.sum() > 4
        enough = len(values) > ENOUGH_ROWS or names.min() > body.max()
        return bool(apart or (even and (beside.any() or (enough and (outside or fractional)))))

    def _names_columns(self, row: int) -> bool:
        """Whether a row is a header although its kinds of cell do not set it apart."""
        names = [name for name in self.cells[row] if name]
        below = Counter(cell for cell in self.cells[row + 1 :].ravel() if cell)
        words = [name for name in self.cells[row, self.kinds[row] == WORD] if name not in below]
        if self._counts_steps(row):
            return True
        if len(set(names)) < 0.8 * len(names):
            return False
        if self.fitting(self.kinds)[row] or 2 * sum(name in below for name in names) > len(names):
            return bool(words) and names_a_role(words[0]) and self._counts_up(names[1:])
        recurring = 2 * len(below) < below.total()
        return (
            any(map(names_a_role, words))
            or self._counts_up(names)
            or (recurring and len(names) > 1)
        )

    @staticmethod
    def _counts_up(names: list[str]) -> bool:
        numbers = [int(found[1]) for name in names if (found := re.search(r"(\d{1,9})$", name))]
        return len(numbers) > 1 and bool((np.diff(numbers) == 1).all())


def head_of(grid: pd.DataFrame) -> Head:
    return Head(_cells(grid.head(SAMPLE_ROWS)))


def rows_where(grid: pd.DataFrame, test: Callable[[pd.Series], pd.Series]) -> pd.Index:
    """The rows whose every cell passes a test. The first column settles nearly all of them."""
    rows = grid.index
    for name in grid.columns:
        column = grid[name] if len(rows) == len(grid) else grid[name].loc[rows]
        rows = rows[test(column).to_numpy()]
        if rows.empty:
            break
    return rows


def _blank(column: pd.Series) -> pd.Series:
    return column.isna() | (column.str.strip() == "")


def without_blank_rows(grid: pd.DataFrame) -> pd.DataFrame:
    return _without(grid, rows_where(grid, _blank))


def _without(grid: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    if rows.empty:
        return grid
    places = np.flatnonzero(~grid.index.isin(rows))
    # A slice copies nothing.
    unbroken = len(places) and places[-1] - places[0] == len(places) - 1
    return grid.iloc[places[0] : places[-1] + 1] if unbroken else grid.iloc[places]


def unique_names(names: Iterable[object]) -> list[str]:
    """Column names as distinct, non-empty text."""
    taken: dict[str, None] = {}
    for place, given in enumerate(tidy(map(str, names)), 1):
        name = stem = " ".join(given.split()) or f"unnamed {place}"
        if name in taken:
            name = f"{stem} ({place})"
        while name in taken:
            name += "'"
        taken[name] = None
    return list(taken)


def default_names(count: int) -> list[str]:
    return [f"x{place}" for place in range(1, count + 1)]


def table_of(whole: pd.DataFrame, account: Account) -> pd.DataFrame:
    """The data in a grid under its column names, still as text and indexed by row number."""
    grid = without_blank_rows(whole)
    if grid.empty:
        raise InputError("Every cell is empty. Choose a file or sheet with data in it.")
    head = head_of(grid)
    row = account.choose(
        "header_row", lambda: 0 if (place := head.header()) is None else int(grid.index[place])
    )
    if row and row not in grid.index:
        raise InputError(f"Row {row:,} is empty or past the end. Give another header_row.")
    body = _data_rows(grid.loc[row + 1 :], head, account, named=bool(row))
    if body.empty:
        raise InputError("There is a header but no rows of data. Choose a file with data in it.")
    if above := grid.index.searchsorted(row or body.index[0]):
        account.note(f"Skipped {counted(int(above), 'row')} of titles above the table.")
    if blank := np.count_nonzero(whole.index > body.index[0]) - (grid.index > body.index[0]).sum():
        account.note(f"Skipped {counted(blank, 'blank row')}.")
    if not row:
        account.note("There is no header, so the columns are named x1, x2 and so on.")
        body = body.loc[:, [not _all_blank(column) for _, column in body.items()]]
        return _complete(body, body.shape[1], account).set_axis(
            default_names(body.shape[1]), axis=1
        )
    account.note(f"Row {row:,} names the columns.")
    return _named(body, grid.loc[row], account)


def _all_blank(column: pd.Series) -> bool:
    return bool(_blank(column.head(1)).all() and _blank(column).all())


def _data_rows(body: pd.DataFrame, head: Head, account: Account, *, named: bool) -> pd.DataFrame:
    """Drop the titles or units above the data, the totals and notes below it, and comments."""
    if body.empty:
        return body
    top = _cells(body.head(SAMPLE_ROWS))
    kinds = _kinds(top)
    fitting, foreign = head.fitting(kinds), head.foreign(kinds)
    if named:
        above = (foreign > fitting) & (fitting <= (top == "1").sum(1))
    else:
        above = (foreign > 0) & (foreign >= fitting) | head.sparse(top) & (fitting == 0)
        above &= account.given["header_row"] is None or (fitting == 0) & (head.usual > WORD).any()
    start = int(above.argmin())
    if start and named:
        account.note(f"Skipped {counted(start, 'row')} of units or notes below the header.")
    body = body.iloc[start:]
    if count := _foot_rows(body, head):
        first = next(cell for cell in body.iloc[-count].dropna() if cell.strip())
        account.note(f"Skipped {counted(count, 'row')} of totals or notes, from {quoted(first)}.")
        body = body.iloc[:-count]
    first = body.iloc[:, 0]
    marked = body[first.str.contains(f"^{COMMENT.pattern}|{SUBTOTAL}")]
    cells = _cells(marked)
    comment = np.array([bool(COMMENT.match(row[0])) for row in cells], bool)
    gappy = ((cells == "") & (head.usual == WORD)).any(1) | (head.usual[0] > WORD)
    gappy |= marked.iloc[:, 0].str.contains("(?i)^sub").to_numpy()
    valued = head.fitting(_kinds(cells)) > 0
    aside = marked.index[np.where(comment, ~valued & head.sparse(cells), valued & gappy)]
    if len(aside):
        account.note(f"Skipped {counted(len(aside), 'row')} of subtotals or comments.")
    return _without(body, aside)


def _foot_rows(body: pd.DataFrame, head: Head) -> int:
    """How many of the last rows are totals or notes."""
    cells = _cells(body.iloc[1:].tail(FOOT_ROWS))
    kinds = _kinds(cells)
    fitting, foreign, sparse = head.fitting(kinds), head.foreign(kinds), head.sparse(cells)
    apart = np.diff(body.index[-len(cells) - 1 :]) > 1
    for count, row in enumerate(range(len(cells) - 1, -1, -1)):
        words = np.flatnonzero(kinds[row] == WORD)
        word = cells[row, words[0]] if len(words) else ""
        lone = fitting[row] == 0 and sparse[row] and (cells[row] != "").sum() <= 2
        remark = lone and (foreign[row] > 0 or apart[: row + 1].any() or re.search("[ :`]", word))
        total = (
            TOTAL.fullmatch(word)
            and (kinds[row] == NUMBER).any()
            and (body.iloc[:, words[0]] == word).sum() <= 1
            and (head.usual[words[0]] != WORD or len(word.split()) < 3)
        )
        if not (
            total
            or (remark and word)
            or (foreign[row] and not fitting[row] and head.usual.size == 1)
        ):
            return count
    return len(cells)


def _named(body: pd.DataFrame, header: pd.Series, account: Account) -> pd.DataFrame:
    names = header.dropna().tolist()
    if len(
        repeats := rows_where(
            body, lambda column: column.fillna("") == header.fillna("")[column.name]
        )
    ):
        account.note(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
        body = _without(body, repeats)
    # R gives its column of row names no header cell.
    if body.shape[1] > len(names) and not _blank(body.iloc[:, len(names)]).any():
        if body.shape[1] == len(names) + 1 or _all_blank(body.iloc[:, len(names) + 1]):
            names.insert(0, "")
    body = _complete(body, len(names), account)
    names += [""] * (body.shape[1] - len(names))
    kept = [
        place
        for place, name in enumerate(names)
        if name.strip() or not _all_blank(body.iloc[:, place])
    ]
    return body.iloc[:, kept].set_axis(unique_names(names[place] for place in kept), axis=1)


def _complete(body: pd.DataFrame, width: int, account: Account) -> pd.DataFrame:
    """Refuse rows whose cells cannot be matched to columns, unless rows are ragged by design."""
    if body.empty or not width:
        return body
    short = body.index[body.iloc[:, width - 1].isna()]
    if len(short) == 1 and short[0] == body.index[-1] and len(body) > ENOUGH_ROWS:
        raise InputError(
            f"The last row, {short[0]:,}, has {body.iloc[-1].count()} of {width} cells, so the "
            "file looks truncated. Copy it again, or remove that row."
        )
    extra = body.iloc[:, width:]
    long = without_blank_rows(extra).index if extra.shape[1] else []
    if 0 < len(long) < len(body) / 2 and short.empty:
        raise InputError(
            f"Row {long[0]:,} has {body.loc[long[0]].count()} cells, but the header names {width}. "
            "Put quotes round any value that contains the separator."
        )
    if len(short):
        account.note(f"Filled {counted(len(short), 'short row')} with empty cells.")
    return body
