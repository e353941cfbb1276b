"""The readers: from a source and options to one of the three kinds of data."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from engine.data import Sequences, Series, Table
from engine.errors import InputError
from engine.reading import layouts, lines
from engine.reading.account import Account, listed
from engine.reading.bulk import text_table
from engine.reading.formats import frame_of, npy_array, read_frame, stacked
from engine.reading.header import SAMPLE_ROWS, TIME, Head, are_names
from engine.reading.letters import to_letters
from engine.reading.memory import as_series, as_table
from engine.reading.options import SequenceReading, SeriesReading, TableReading
from engine.reading.roles import names_a_role
from engine.reading.series import build_series
from engine.reading.sound import read_sound
from engine.reading.sources import File, Source, open_files, title
from engine.reading.tables import build_table, without_sum_row
from engine.reading.text import (
    SAMPLE_BYTES,
    choose_separator,
    decode,
    is_markup,
    opening,
    plain_lines,
    split_rows,
)
from engine.reading.xes import xes_frame

RAGGED_SHARE = 0.2  # A table may have a few short rows, such as remarks.


def read_table(source: Source, **options: Any) -> Table:
    """Read a numeric table. The options are those of `TableReading`."""
    account = Account(TableReading(**options))
    files = open_files(source)
    if (arrays := _bare_arrays(files, account)) and len(arrays) == 1:
        return replace(as_table(arrays[0]), name=title(files))
    cells = without_sum_row(read_frame(files, account), account)
    return replace(build_table(cells, account), name=title(files))


def read_series(source: Source, **options: Any) -> Series:
    """Read a time series or sound. The options are those of `SeriesReading`."""
    files = open_files(source)
    return replace(_series(files, Account(SeriesReading(**options))), name=title(files))


def read_sequences(source: Source, **options: Any) -> Sequences:
    """Read sequences of states. The options are those of `SequenceReading`."""
    files = open_files(source)
    return replace(_sequences(files, Account(SequenceReading(**options))), name=title(files))


def _bare_arrays(files: list[File], account: Account) -> list[np.ndarray]:
    """The arrays in npy files, which like any array are taken whole unless options say more."""
    if any(file.kind != "npy" for file in files) or any(account.given.values()):
        return []
    arrays = [npy_array(file) for file in files]
    return arrays if all(array.dtype.kind in "biuf" and array.ndim for array in arrays) else []


def _series(files: list[File], account: Account) -> Series:
    if any(file.kind == "sound" for file in files):
        return read_sound(files, account)
    if (arrays := _bare_arrays(files, account)) and len(arrays) == 1:
        return as_series(arrays[0])
    return build_series(without_sum_row(read_frame(files, account), account), account)


def _sequences(files: list[File], account: Account) -> Sequences:
    given = account.given
    asked = any(given[option] for option in ("sax_letters", "sax_frames", "sax_length"))
    if given["layout"] == "sax" or (not given["layout"] and (asked or files[0].kind == "sound")):
        account.choose("layout", lambda: "sax")
        return to_letters(_series(files, account), account)
    names = [file.name for file in files]
    if any(file.kind != "text" for file in files):
        return layouts.from_frame(stacked([frame_of(f, account) for f in files], names), account)
    texts = [decode(file, account) for file in files]
    formats = {given["layout"] or named_format(text) for text in texts}
    if len(formats) > 1:
        raise InputError(f"{listed(names)} are in different formats. Read them separately.")
    if (layout := formats.pop()) in ("xes", "spmf", "fasta"):
        account.choose("layout", lambda: layout)
        if layout == "xes":
            return layouts.from_frame(xes_frame(files, account), account)
        return (lines.from_spmf if layout == "spmf" else lines.from_fasta)(texts, account)
    bodies = [lines.without_legend(text)[0] for text in texts]
    separators = [choose_separator(body, account, numeric=False) for body in bodies]
    if layout == "lines" or (not layout and holds_lines(bodies[0], separators[0], account)):
        account.choose("layout", lambda: "lines")
        return lines.from_lines(texts, separators, account)
    frames = [
        text_table(*file, account, numeric=False) for file in zip(texts, separators, strict=True)
    ]
    # R quotes every word, so that its bare NA is no word.
    bare_na = (
        b'"' in texts[0][-SAMPLE_BYTES:]
        and f'"{separators[0]}NA'.encode() in texts[0]
        and b'"NA"' not in texts[0]
    )
    return layouts.from_frame(stacked(frames, names), account, quoted_states=bare_na)


def named_format(text: bytes) -> str | None:
    """The format of sequences that a text's opening shows, if it has a name."""
    text = plain_lines(opening(text))
    if is_markup(text):
        return "xes"
    return "fasta" if lines.is_fasta(text) else "spmf" if lines.is_spmf(text) else None


def holds_lines(text: bytes, separator: str, account: Account) -> bool:
    """Whether text is bare sequences, with neither a header nor a column of times."""
    columns = ("header_row", "state_columns", "time_column", "weight_column", "label_column")
    if any(account.given[option] not in (None, 0, "none") for option in columns):
        return False
    sample = lines.content_lines(opening(text), separator).head(SAMPLE_ROWS)
    if separator == " ":
        sample = sample.str.split().str.join(" ")
    rows = [row for line in sample for row in split_rows([line], separator)]
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return len(rows) != 1 or sum(map(names_a_role, rows[0][:SAMPLE_ROWS])) < 2
    head = Head.of(pd.DataFrame(dict(enumerate(zip_longest(*(r[:SAMPLE_ROWS] for r in rows))))))
    place = None if account.given["header_row"] == 0 else head.header()
    if place is None:
        return not (head.usual == TIME).any()
    # A header spans every row, except that R leaves row names without one.
    excess = np.array([len(row) for row in rows[place + 1 :]] or [0]) - len(rows[place])
    ragged = (excess != np.median(excess)).mean() > RAGGED_SHARE
    return bool(ragged and ((excess > 1).any() or not are_names(rows[place])))
