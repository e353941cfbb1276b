"""Files of tables to data frames: delimited text, workbooks, Parquet and npy."""

import io
import re
import zipfile
import zlib
from datetime import timedelta
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.errors import InputError
from engine.reading import limits
from engine.reading.account import Account, listed, quoted
from engine.reading.bulk import text_table
from engine.reading.cells import without_infinities
from engine.reading.grid import default_names, table_of, unique_names
from engine.reading.roles import FILE_COLUMN
from engine.reading.sources import ZIP, File, damaged, wrong_kind
from engine.reading.text import choose_separator, decode, is_markup
from engine.reading.times import holds_times


def read_frame(files: list[File], account: Account) -> pd.DataFrame:
    """The rows of every file; cells that the format does not type are text."""
    return stacked([frame_of(file, account) for file in files], [file.name for file in files])


def frame_of(file: File, account: Account) -> pd.DataFrame:
    if file.kind == "sound":
        raise InputError(f"{quoted(file.name)} is sound, not a table. Look for motifs in it.")
    return READERS[file.kind](file, account)


def stacked(frames: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """Frames end to end, with a column that says which each row came from."""
    if len(frames) == 1:
        return frames[0]
    spelling = {name.casefold(): name for name in frames[0].columns}
    parts = []
    for name, frame in zip(unique_names(names), frames, strict=True):
        if sorted(map(str.casefold, frame.columns)) != sorted(map(str.casefold, frames[0].columns)):
            raise InputError(
                f"{quoted(name)} has the columns {listed(frame.columns)}, but {quoted(names[0])} "
                f"has {listed(frames[0].columns)}. Read together only files with the same columns."
            )
        if list(frame.columns) != list(frames[0].columns):
            frame = frame.rename(columns=lambda column: spelling[column.casefold()])
        parts.append(frame.assign(**{FILE_COLUMN: name}))
    whole = pd.concat(parts)
    return whole.astype(dict.fromkeys(whole.columns[whole.dtypes == "object"], "str"))


def storable(frame: pd.DataFrame) -> pd.DataFrame:
    """A caller's frame with distinct text names, plain column types and its index as columns."""
    limits.check_columns(frame.shape[1])
    if isinstance(frame.columns, pd.RangeIndex):
        names = default_names(frame.shape[1])
    else:
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in frame.columns]
    columns = [column for _, column in frame.items()]
    index = frame.index
    if any(index.names) or index.dtype.kind not in "iu":
        levels = [pd.Series(index.get_level_values(level)) for level in range(index.nlevels)]
        fresh = [level for level in levels if level.name not in names]
        names = ["" if level.name is None else level.name for level in fresh] + names
        columns = fresh + columns
    plain = {
        name: _plain(column).array
        for name, column in zip(unique_names(names), columns, strict=True)
    }
    return pd.DataFrame(plain, index=pd.RangeIndex(1, len(frame) + 1), copy=True)


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.categories.dtype.kind in "biuf":
            return column
        # Categories are names even when they are digits.
        text = column.astype("str")
        return text if holds_times(text) else text.astype("category")
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype == "object":
        column = column.infer_objects()
        if len(column) and isinstance(column.iloc[0], list | tuple | np.ndarray):
            return column.map(lambda cell: " > ".join(map(str, np.ravel(cell)))).astype("str")
    if column.dtype.kind == "f" or (column.dtype.kind in "iu" and column.hasnans):
        return pd.Series(without_infinities(column.to_numpy(np.float64, na_value=np.nan)))
    if column.dtype.kind in "iu":
        return pd.Series(column.to_numpy())
    return column if column.dtype.kind in "bMm" else column.astype("str")


def _delimited(file: File, account: Account) -> pd.DataFrame:
    text = decode(file, account)
    if is_markup(text):
        if b"<trace" in text:
            raise InputError(f"{quoted(file.name)} is an XES event log. Read it as sequences.")
        raise wrong_kind(file, "an HTML or XML document")
    if re.match(rb">.*\n[A-Za-z*-]{10}", text):
        raise InputError(f"{quoted(file.name)} is a FASTA file. Read it as sequences.")
    return text_table(text, choose_separator(text, account, numeric=True), account, numeric=True)


def _workbook(file: File, account: Account) -> pd.DataFrame:
    return table_of(sheet_grid(file, account), account)


def sheet_grid(file: File, account: Account) -> pd.DataFrame:
    """One sheet's cells as text, indexed by row number."""
    import python_calamine as calamine

    with damaged(file, "a workbook", calamine.CalamineError, zipfile.BadZipFile, zlib.error):
        _check_extent(file)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        sheet_named = cache(partial(book.get_sheet_by_name, load_merged_cells=False))

        def first_large() -> str:  # A cover or a sheet of notes often comes before the data.
            sheets = {name: sheet_named(name) for name in book.sheet_names}
            sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
            return next((name for name in sizes if 2 * sizes[name] >= max(sizes.values())), "")

        name = account.choose("sheet", first_large)
        if name not in book.sheet_names:
            raise InputError(
                f"{quoted(file.name)} has no sheet {quoted(name)}. "
                f"Choose from {listed(book.sheet_names, 30)}."
            )
        sheet = sheet_named(name)
        rows = sheet.to_python()
    others = [other for other in book.sheet_names if other != name]
    account.note(f"Read the sheet {quoted(name)}{f', not {listed(others)}' if others else ''}.")
    first = sheet.start[0] + 1 if sheet.start else 1
    columns = {place: [*map(_spelt, cells)] for place, cells in enumerate(zip(*rows, strict=True))}
    return pd.DataFrame(columns, index=pd.RangeIndex(first, first + len(rows)), dtype="str")


def _check_extent(file: File) -> None:
    """Calamine allocates the whole rectangle, so one far-off cell could exhaust memory."""
    if not file.content.startswith(ZIP):
        return
    archive = zipfile.ZipFile(io.BytesIO(file.content))
    if any(name.startswith(("word/", "ppt/")) for name in archive.namelist()):
        raise wrong_kind(file, "a document or a presentation")
    for member in archive.infolist():
        if "worksheets/" in member.filename:
            with archive.open(member) as stream:
                xml = stream.read(member.file_size)
            letters = set(re.findall(rb' r="([A-Z]{2,3})\d', xml)) or {b"Z"}
            width = max(sum((c - 64) * 26**i for i, c in enumerate(x[::-1])) for x in letters)
            height = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
            remedy = "Delete any stray cells far from the table, or save it as CSV."
            limits.check(width * height, limits.SHEET_CELLS, "cells in a sheet's range", remedy)


def _spelt(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 must not pass for a thousand where other cells are text with decimal commas.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _parquet(file: File, account: Account) -> pd.DataFrame:
    import pyarrow.parquet

    with damaged(file, "Parquet", pa.ArrowException, OSError, ValueError, KeyError):
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(file.content))
        limits.check_columns(stored.metadata.num_columns)
        file.check_size(stored.metadata.num_rows * stored.metadata.num_columns)
        batches, size = [], 0
        for batch in stored.iter_batches():
            file.check_size(size := size + batch.nbytes)
            batches.append(batch)
        return storable(pa.Table.from_batches(batches, stored.schema_arrow).to_pandas())


def npy_array(file: File) -> np.ndarray:
    if b"'|O'" in file.content[:4096].partition(b"\n")[0]:
        raise wrong_kind(file, "an array of pickled Python objects")
    with damaged(file, "a NumPy array", ValueError, EOFError, MemoryError, SyntaxError):
        return np.load(io.BytesIO(file.content), allow_pickle=False)


def _npy(file: File, account: Account) -> pd.DataFrame:
    array = npy_array(file)
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise InputError(
            f"{quoted(file.name)} holds an array of shape {array.shape}. Save rows by columns."
        )
    return storable(pd.DataFrame(array.astype(array.dtype.newbyteorder("="))))


READERS = {"text": _delimited, "workbook": _workbook, "parquet": _parquet, "npy": _npy}
