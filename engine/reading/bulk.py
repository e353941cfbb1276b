"""The fast path for a large, tidy text: a sample gives the layout, and Arrow parses the rest."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine.reading.account import Account
from engine.reading.cells import EXACT, decimal_mark, is_padded, settled
from engine.reading.grid import blank_rows, table_of
from engine.reading.text import cell_grid, opening, plain_lines
from engine.reading.threads import threaded

LEAST_BYTES = 2**21
TAIL_BYTES = 2**12
BLOCK_BYTES = 2**20  # Small enough to stay in cache,
COLUMN_BYTES = 2**13  # but with this much a column, or making the columns costs more than parsing.
NO_NUMBER = ["", "NA", "NULL", "null", "#N/A"]


class _Untidy(ValueError):
    """The text needs the general reader, which can mend or explain it."""


def text_table(text: bytes, separator: str, account: Account, *, numeric: bool) -> pd.DataFrame:
    """The table in a text. Cells are text, except that `numeric` columns may come as numbers."""
    if len(text) > LEAST_BYTES and separator != " ":
        with suppress(ValueError):  # Arrow's errors and InputError are of this kind too.
            frame = _tidy_table(text, separator, trial := deepcopy(account), numeric)
            vars(account).update(vars(trial))
            return frame
    return table_of(cell_grid(text, separator), account)


def _tidy_table(text: bytes, separator: str, account: Account, numeric: bool) -> pd.DataFrame:
    head = opening(text)
    ends = head + text[text.rfind(b"\n", 0, -TAIL_BYTES) + 1 :]
    if len(ends) >= len(text) or f'{separator} "'.encode() in head:
        raise _Untidy
    grid = cell_grid(ends, separator)
    sample = table_of(grid, account)
    first = int(sample.index[0])
    one_row_a_line = len(grid) == len(plain_lines(ends).splitlines()) and first < head.count(b"\n")
    if not one_row_a_line or sample.shape != (len(grid) - first + 1, grid.shape[1]):
        raise _Untidy
    start = len(head) - len(head.split(b"\n", first - 1)[-1])
    point = "," if numeric and decimal_mark(sample, account) == "comma" else "."

    def parse(body: bytes, kinds: dict[str, pa.DataType]) -> pa.Table:
        block = max(BLOCK_BYTES, COLUMN_BYTES * sample.shape[1])
        return pa.csv.read_csv(
            pa.py_buffer(body)[start:],
            pa.csv.ReadOptions(column_names=list(sample.columns), block_size=block),
            pa.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pa.csv.ConvertOptions(
                column_types=kinds, null_values=NO_NUMBER, decimal_point=point, check_utf8=False
            ),
        )

    kinds = dict.fromkeys(sample.columns, pa.large_string())
    if numeric:
        kinds |= dict.fromkeys(_number_columns(parse(head, {}), sample), pa.float64())
    table = parse(text, kinds)
    columns = dict(zip(table.column_names, threaded(_column, table.columns), strict=True))
    frame = pd.DataFrame(columns, index=pd.RangeIndex(first, first + len(table)), copy=False)
    if _hides_other_rows(frame, text, numeric):
        raise _Untidy
    return frame


def _column(cells: pa.ChunkedArray) -> Any:
    return settled(cells.to_numpy()) if cells.type == pa.float64() else pd.array(cells, "str")


def _number_columns(parsed: pa.Table, sample: pd.DataFrame) -> list[str]:
    """The columns of bare numbers that lose nothing as floats."""
    return [
        name
        for name, cells in zip(parsed.column_names, parsed.columns, strict=True)
        if cells.type == pa.float64()
        or (
            cells.type == pa.int64()
            and np.nanmax(np.abs(cells.to_numpy())) < EXACT
            and not is_padded(sample[name])
        )
    ]


def _hides_other_rows(frame: pd.DataFrame, text: bytes, numeric: bool) -> bool:
    """Whether there may be blank rows, comments, subtotals or repeats of the header."""
    first = frame.iloc[:, 0]
    if first.dtype == "str":
        comments = any(mark in text and b"\n" + mark in text for mark in (b"#", b"%"))
        totals = numeric and b"otal" in text and first.str.contains("otal").any()
        if comments or totals or (first == first.name).any():
            return True
    return not blank_rows(frame).empty
