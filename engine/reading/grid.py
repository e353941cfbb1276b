"""A grid of text cells to a table: its column names, and the rows that are data."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.reading.account import Account, quoted
from engine.reading.cells import is_text, matching, tidy
from engine.reading.header import ENOUGH_ROWS, NUMBER, WORD, Head, cells_of, kinds_of
from engine.reading.text import COMMENT
from engine.reading.times import holds_times
from engine.words import counted

TITLE_ROWS = 100
FOOT_ROWS = 12
TOTAL = re.compile(
    r"(?i)(grand |sub-?|column |overall )?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma"
    r"|mean|average|avg|mittelwert|moyenne|итого|всего|合计|总计|合計)\b.{0,20}"
)
STATISTIC = re.compile(r"(?i)(median|min(imum)?|max(imum)?|count|n|std\w*|sd|all)\W*")
"""These are names too, so they caption a summary only beside one, or among numbers."""
SUBTOTAL = r"(?i:^ *(?:sub-?total|zwischensumme|sous-total)| total$)"


def table_of(whole: pd.DataFrame, account: Account) -> pd.DataFrame:
    """The data in a grid under its column names, still as text and indexed by row number."""
    grid = _without(whole, blank_rows(whole))
    if grid.empty:
        raise InputError("Every cell is empty. Choose a file or sheet with data in it.")
    head = Head.of(grid)
    row = account.choose(
        "header_row", lambda: 0 if (place := head.header()) is None else int(grid.index[place])
    )
    if row and row not in grid.index:
        raise InputError(f"Row {row:,} is empty or past the end. Give another header_row.")
    body = grid.loc[row + 1 :]
    if body.empty or (
        len(grid) == 1 and (head.kinds == WORD).all() and "layout" not in account.given
    ):
        raise InputError("There is a header but no rows of data. Choose a file with data in it.")
    body = _below_units(body, head, account) if row else _below_titles(body, head, account)
    if above := (row or int(body.index[0])) - 1:
        account.note(f"Skipped {counted(above, 'row')} above the table.")
    account.note(
        f"Row {row:,} names the columns."
        if row
        else "There is no header, so the columns are named x1, x2 and so on."
    )
    if blank := int((whole.index >= body.index[0]).sum()) - len(body):
        account.note(f"Skipped {counted(blank, 'blank row')}.")
    body = _without_asides(_above_foot(body, head, account), head, account)
    return _named(body, grid.loc[row], account) if row else _unnamed(body, account)


def unique_names(names: Iterable[object]) -> list[str]:
    """Column names as distinct, non-empty text."""
    taken: dict[str, None] = {}
    for place, given in enumerate(tidy(map(str, names)), 1):
        name = " ".join(given.split()) or f"unnamed {place}"
        while name in taken:
            name = f"{name} ({place})"
        taken[name] = None
    return list(taken)


def default_names(count: int) -> list[str]:
    return [f"x{place}" for place in range(1, count + 1)]


def _rows_where(grid: pd.DataFrame, test: Callable[[pd.Series], pd.Series]) -> pd.Index:
    """The rows whose every cell passes a test. The first column settles nearly all of them."""
    rows = grid.index
    for name in grid.columns:
        column = grid[name] if len(rows) == len(grid) else grid[name].loc[rows]
        rows = rows[test(column).to_numpy()]
        if rows.empty:
            break
    return rows


def _blank(column: pd.Series) -> pd.Series:
    # Blank text sorts before the first visible character, which is quick to rule out.
    if is_text(column) and (column < "!").any():
        return column.isna() | (column.str.strip() == "")
    return column.isna()


def blank_rows(grid: pd.DataFrame) -> pd.Index:
    return _rows_where(grid, _blank)


def _all_blank(column: pd.Series) -> bool:
    return bool(_blank(column.head(1)).all() and _blank(column).all())


def _without(grid: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    if rows.empty:
        return grid
    places = np.flatnonzero(~grid.index.isin(rows))
    # A slice copies nothing.
    unbroken = len(places) and places[-1] - places[0] == len(places) - 1
    return grid.iloc[places[0] : places[-1] + 1] if unbroken else grid.iloc[places]


def _below_units(body: pd.DataFrame, head: Head, account: Account) -> pd.DataFrame:
    cells = cells_of(body, slice(FOOT_ROWS))
    kinds = kinds_of(cells)
    fitting = head.fitting(kinds)
    # A pure number's unit is 1, or a dash. A row with one spoilt number still has its words.
    dashes = np.isin(cells, ["-", ""]).all(1) & (cells != "").any(1)
    known = np.isin(cells, head.cells[len(head.cells) // 2 :]) & (kinds == WORD)
    units = (head.foreign(kinds) > fitting) & (fitting <= (cells == "1").sum(1)) & ~known.any(1)
    units |= dashes & (head.usual > WORD).any()
    if count := int(units.argmin()):
        account.note(f"Skipped {counted(count, 'row')} of units or notes below the header.")
    return body.iloc[count:] if count else body


def _below_titles(body: pd.DataFrame, head: Head, account: Account) -> pd.DataFrame:
    """With no header, titles can be told from data only above columns of numbers or times."""
    kinds, cells = head.kinds[:TITLE_ROWS], head.cells[:TITLE_ROWS]
    titles = (head.fitting(kinds) == 0) & ((head.foreign(kinds) > 0) | head.sparse(cells))
    titles &= ~np.isin(cells[:, 0], head.cells[len(head.cells) // 2 :]) & (kinds == WORD).any(1)
    return body.iloc[int(titles.argmin()) :] if (head.usual > WORD).any() else body


def _above_foot(body: pd.DataFrame, head: Head, account: Account) -> pd.DataFrame:
    """Drop the totals and remarks that end a table."""
    cells = cells_of(body, slice(max(1, len(body) - FOOT_ROWS), None))
    kinds = kinds_of(cells)
    places = (kinds == WORD).argmax(1)
    captions = np.where((kinds == WORD).any(1), cells[np.arange(len(cells)), places], "")
    apart = np.cumsum(np.diff(body.index[-len(cells) - 1 :]) > 1) > 0
    lone = (head.fitting(kinds) == 0) & (head.sparse(cells) | (head.usual.size == 1))
    lone &= (cells != "").sum(1) <= 2
    totalled = any(map(TOTAL.fullmatch, captions))
    count = 0
    for row in reversed(range(len(cells))):
        caption, among_words = captions[row], head.usual[places[row]] == WORD
        if lone[row]:
            ends = (
                not among_words
                or apart[row]
                or (head.usual.size > 1 and re.search("[ :`]", caption))
            )
        else:
            ends = TOTAL.fullmatch(caption) and not (among_words and len(caption.split()) > 2)
            ends = ends or (STATISTIC.fullmatch(caption) and (totalled or not among_words))
            ends = ends and (kinds[row] == NUMBER).any()
        if not (caption and ends) or (body.iloc[:, places[row]] == caption).sum() > 1:
            break
        count += 1
    if count:
        first = quoted(captions[-count])
        account.note(f"Skipped {counted(count, 'row')} of totals or remarks, from {first} on.")
    return body.iloc[:-count] if count else body


def _without_asides(body: pd.DataFrame, head: Head, account: Account) -> pd.DataFrame:
    """Drop the comments and subtotals among a table's rows."""
    suspect = matching(body.iloc[:, 0], f"^{COMMENT}|{SUBTOTAL}")
    if not 0 < suspect.mean() <= 1 / 2:
        return body
    marked = body[suspect]
    cells = cells_of(marked)
    valued = head.fitting(kinds_of(cells)) > 0
    comment = matching(marked.iloc[:, 0], f"^{COMMENT}")
    # "Ann Total" with every cell filled may be somebody's name.
    summary = ((cells == "") & (head.usual == WORD)).any(1) | (head.usual[0] > WORD)
    summary |= ~matching(marked.iloc[:, 0], "(?i) total$")
    remark = head.sparse(cells) | (head.usual[0] > WORD) | marked.iloc[:, -1].isna().to_numpy()
    aside = marked.index[np.where(comment, ~valued & remark, valued & summary)]
    if len(aside):
        account.note(f"Skipped {counted(len(aside), 'row')} of subtotals or comments.")
    return _without(body, aside)


def _unnamed(body: pd.DataFrame, account: Account) -> pd.DataFrame:
    body = body.loc[:, [not _all_blank(column) for _, column in body.items()]]
    if "layout" not in account.given and body.iloc[:, -1].isna().mean() > 0.5:
        raise InputError(
            "The lines differ in length, so they are not the rows of a table. Read them as "
            "sequences, or check the separator."
        )
    _check_widths(body, body.shape[1], account)
    return body.set_axis(default_names(body.shape[1]), axis=1)


def _named(body: pd.DataFrame, header: pd.Series, account: Account) -> pd.DataFrame:
    names, padded = header.dropna().tolist(), header.fillna("")
    repeats = _rows_where(body, lambda column: column.fillna("") == padded[column.name])
    if 0 < len(repeats) < len(body):
        account.note(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
        body = _without(body, repeats)
    # R's row names have no header cell, nor has a date that a space parts from its time.
    first, beyond = body.iloc[:, 0], body.iloc[:, len(names) : len(names) + 1]
    if beyond.size and beyond.notna().all(axis=None) and not _all_blank(beyond.iloc[:, 0]):
        names = [""] * (first.is_unique or holds_times(first)) + names
    _check_widths(body, len(names), account)
    kept = [p for p, name in enumerate(names) if name.strip() or not _all_blank(body.iloc[:, p])]
    body = body if len(kept) == body.shape[1] else body.iloc[:, kept]
    return body.set_axis(unique_names(names[place] for place in kept), axis=1)


def _check_widths(body: pd.DataFrame, width: int, account: Account) -> None:
    """Refuse rows whose cells cannot be matched to columns."""
    short = body.index[body.iloc[:, width - 1].isna()]
    if len(short) == 1 and short[0] == body.index[-1] and len(body) > ENOUGH_ROWS:
        raise InputError(
            f"The last row, {short[0]:,}, has {body.iloc[-1].count()} of {width} cells, so the "
            "file looks truncated. Copy it again, or remove that row."
        )
    if body.shape[1] > width and len(
        long := body.index.difference(blank_rows(body.iloc[:, width:]))
    ):
        raise InputError(
            f"Row {long[0]:,} has {body.loc[long[0]].count()} cells, but the header names {width}. "
            "Put quotes round any value that contains the separator, or set header_row."
        )
    if len(short):
        account.note(f"Filled {counted(len(short), 'short row')} with empty cells.")
