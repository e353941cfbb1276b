"""Tables as CSV and xlsx, in which a user's text stays text."""

import codecs
from typing import Any, BinaryIO

import pandas as pd
from pandas.api.types import is_integer_dtype, is_string_dtype

from engine.errors import InputError

XLSX_ROWS, XLSX_COLUMNS, XLSX_CHARACTERS = 1_048_575, 16_384, 32_767
XLSX_EXACT = 10**15
"""A spreadsheet rounds whole numbers from here up."""
FORMULA_START = r"[\t\r]|\s*[=+\-@]\s*\S"
NUMBER = r"\s*[+-]?[\d.,]+(?:[eE][+-]?\d+)?\s*"


def write_csv(frame: pd.DataFrame, file: BinaryIO) -> None:
    import pyarrow
    import pyarrow.csv

    columns = [pyarrow.array(_defused(_plain(column))) for _, column in frame.items()]
    names = _defused(pd.Series(frame.columns, dtype="str")).tolist()
    file.write(codecs.BOM_UTF8)  # Excel reads a file without it in the machine's old code page.
    pyarrow.csv.write_csv(pyarrow.table(columns, names), file)


def write_xlsx(frame: pd.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    if len(frame) > XLSX_ROWS or frame.shape[1] > XLSX_COLUMNS:
        raise InputError(
            f"A sheet holds {XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns, and this table is "
            f"{len(frame):,} by {frame.shape[1]:,}. Save it as CSV."
        )
    columns = [_cells(column) for _, column in frame.items()]
    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("result")
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, map(str, frame.columns), book.add_format({"bold": True}))
        for row, cells in enumerate(zip(*columns, strict=True), 1):
            sheet.write_row(row, 0, cells)


def _plain(column: pd.Series) -> pd.Series:
    """Turn into text what a spreadsheet has no type for."""
    kind = column.dtype
    special = isinstance(kind, pd.CategoricalDtype | pd.DatetimeTZDtype) or kind.kind in "Om"
    return column.astype("str") if special else column


def _defused(column: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not is_string_dtype(column.dtype):
        return column
    risky = column.str.match(FORMULA_START) & ~column.str.fullmatch(NUMBER)
    return column.mask(risky, "'" + column) if risky.any() else column


def _cells(column: pd.Series) -> list[Any]:
    column = _plain(column)
    if is_integer_dtype(column) and (column.abs() >= XLSX_EXACT).any():
        column = column.astype("str")
    return column.astype(object).where(column.notna(), None).tolist()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Left alone, the writer turns some text into formulas and links, and cuts long text."""
    if len(text) > XLSX_CHARACTERS:
        raise InputError(f"Row {row:,} has a cell too long for a sheet. Save it as CSV.")
    return sheet.write_string(row, column, text, style)
