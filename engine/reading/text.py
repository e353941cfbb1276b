"""Bytes to text, and delimited text to a grid of cells."""

import csv
import re
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine.errors import AmbiguityError, InputError
from engine.reading import limits
from engine.reading.account import Account, quoted
from engine.reading.sources import File, wrong_kind

# Given more single-byte encodings than one, the detector misreads a table's few accents.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
ENCODINGS += ["cp932", "gb18030"]
SEPARATORS = {"tab": "\t", "space": " ", "none": "\x1f"}
SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "tab": "tabs", "space": "spaces"}
SAMPLE_BYTES = 2**16
SAMPLE_LINES = 200
SNIFFED_CHARACTERS = 8_000  # CleverCSV takes about 2 ms for each thousand.
BLOCK_BYTES = 2**24  # No row may be longer.
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
COMMENT = r" *(?:[#%]+(?: |$)|[#%][A-Za-z]+[ :=]|// |```|sep=.$)"
"""How a line of comment starts. "#12" and "#,name" are cells."""
DECIMAL_COMMA = r"[-+−]?\d+(\.\d{3})*,\d+([eE][-+]?\d+)?"


def decode(file: File, account: Account) -> bytes:
    """The file's text as UTF-8, which is what the parsers take."""
    import chardet

    text, is_ascii = file.content, file.content.isascii()
    examined = SAMPLE_BYTES if is_ascii else len(text)
    encoding = account.choose(
        "encoding",
        lambda: chardet.detect(text, max_bytes=examined, include_encodings=ENCODINGS)["encoding"],
    )
    if encoding is None:
        raise wrong_kind(file, "a binary file of an unknown kind")
    try:
        if not is_ascii or encoding not in ("utf-8", "Windows-1252"):
            text = text.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{quoted(file.name)} cannot be read as {quoted(encoding)} text ({error}). "
            "Set encoding to the one it was saved in, such as utf-8 or cp1252."
        ) from None
    start = text[:SAMPLE_BYTES]
    if not text:
        raise InputError(f"{quoted(file.name)} is empty. Choose a file with data in it.")
    if len(CONTROL.findall(start)) > len(start) / 20:
        raise wrong_kind(file, "a binary file of an unknown kind")
    if re.match(rb'\s*(\{\s*"|\[\s*[\[{])', start):
        raise wrong_kind(file, "JSON")
    if re.search(rb"(?im)^@relation ", start):
        raise wrong_kind(file, "an ARFF file")
    if not is_ascii:
        account.note(f"Read the text as {encoding}.")
    return text.replace(b"\0", b"").removesuffix(b"\x1a")


def plain_lines(text: bytes) -> bytes:
    """Text with every line end as a line feed."""
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def opening(text: bytes, size: int = SAMPLE_BYTES) -> bytes:
    """The whole lines in about the first `size` bytes."""
    return text[: text.find(b"\n", size) + 1 or None]


def is_markup(text: bytes) -> bool:
    return bool(re.match(rb"\s*<(\?xml|!--|!doctype|log\b|html|table)", text, re.IGNORECASE))


def choose_separator(text: bytes, account: Account, *, numeric: bool) -> str:
    """The character that parts cells. Only in `numeric` data can a comma be a decimal mark."""
    name = account.choose("separator", lambda: _guess_separator(text, account, numeric))
    separator = SEPARATORS.get(name, name.replace("\\t", "\t"))
    if len(separator.encode()) != 1 or separator in '"\n\r\0':
        raise InputError(
            f"separator cannot be {quoted(name)}. Give one character, tab, space or none."
        )
    if name != "none":
        account.note(f"Values are separated by {SEPARATOR_NAMES.get(name, quoted(name))}.")
    return separator


def _guess_separator(text: bytes, account: Account, numeric: bool) -> str:
    sample = plain_lines(opening(text.lstrip())).decode()
    if told := re.match(r'"?sep=(.)"?\n', sample):
        return told[1].replace("\t", "tab")
    unquoted = re.sub(r'"[^"]*"', "q", sample).split("\n")[: 5 * SAMPLE_LINES]
    filled = [line for line in unquoted if line.strip()]
    lines = ([line for line in filled if not re.match(COMMENT, line)] or filled)[:SAMPLE_LINES]
    body = lines[len(lines) // 2 :]  # Titles come first.
    shares = {mark: np.mean([mark in line for line in body] or 0) for mark in "\t;|,"}
    # Many lines of a file of sequences hold one state, and so no separator.
    least = 0.5 if numeric else 0.1 * any(" " in line.strip() for line in body)
    marks = [mark for mark, share in shares.items() if share > least]
    if "," in marks and numeric and (other := _despite_commas(lines, body, account)):
        return other
    if len(marks) > 1:
        import clevercsv

        cut = "\n".join(lines[-1:0:-1] or lines)[:SNIFFED_CHARACTERS]
        found = clevercsv.Detector().detect(f"{lines[0][:SNIFFED_CHARACTERS]}\n{cut}", marks)
        marks = [found.delimiter] if found and found.delimiter else marks
    if marks:
        return marks[0].replace("\t", "tab")
    spaced = [" " in line.strip() for line in (body if numeric else lines)]
    return "space" if (2 * sum(spaced) > len(body) if numeric else any(spaced)) else "none"


def _despite_commas(lines: list[str], body: list[str], account: Account) -> str | None:
    """The separator of a file whose every comma is a decimal mark, if this is one."""
    if any(re.search(r"[;|\t]", line) for line in body):
        return None
    cells = [line.split() for line in body]
    if not all(re.fullmatch(DECIMAL_COMMA, cell) for row in cells for cell in row if "," in cell):
        return None
    if any(len(row) > 1 for row in cells):
        return "space" if len({len(row) for row in cells}) == 1 and "," in body[0] else None
    words = [line for line in lines if re.search(r"[^\W\deE]", line)]
    if words:
        return None if "," in words[-1] else "none"
    if account.given["decimal"]:
        return "none" if account.given["decimal"] == "comma" else None
    if any(re.search(r",0\d|-0,|^[^,]*$", line) for line in lines):
        return "none"
    if len({len(line.strip().partition(",")[2]) for line in lines}) > 1:
        return None
    raise AmbiguityError(
        f"A line such as {quoted(body[0])} is either one number with a decimal comma or two whole "
        "numbers. Set decimal to comma for one column, or to point for two.",
        "decimal",
        ("comma", "point"),
    )


def single_spaced(text: bytes) -> bytes:
    """Text whose words are parted by exactly one space."""
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def split_rows(lines: list[str], separator: str) -> list[list[str]]:
    csv.field_size_limit(BLOCK_BYTES * 8)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def cell_grid(text: bytes, separator: str) -> pd.DataFrame:
    """Every cell as text, indexed by row number. A cell past the end of its row is null."""
    text = _uncommented(plain_lines(text))
    if separator == " ":
        text = single_spaced(text)
    elif (padded := f'{separator} "'.encode()) in opening(text):
        text = text.replace(padded, f'{separator}"'.encode())
    sample = split_rows(opening(text).decode().lstrip("\n").split("\n")[:SAMPLE_LINES], separator)
    widths = [len(row) for row in sample if row] or [1]
    limits.check_columns(max(widths))
    grid, ragged = _parse(text, separator, int(np.bincount(widths, weights=widths).argmax()))
    if ragged:
        grid = _with_rows(grid, {n: split_rows([line], separator)[0] for n, line in ragged.items()})
    last = grid.iloc[-1].dropna()
    if len(last) and "\n" in last.iloc[-1] and text.count(b'"') % 2:
        raise InputError(
            f"Row {len(grid):,} opens a quote that is never closed, so the file is truncated or "
            "has a stray quotation mark. Mend that row."
        )
    return grid


def _uncommented(text: bytes) -> bytes:
    """Empty the opening lines of comment. NumPy and many loggers write the header as the last."""
    block = re.match(f"(?m)(?:{COMMENT}.*\n|\n)*".encode(), text)
    lines, rest = block[0].split(b"\n") if block else [], text[block.end() if block else 0 :]
    if len(lines) < 2:
        return re.sub(rb"\A#(?=[A-Za-z])", b"", text) if text.startswith(b"#") else text
    last, first = lines[-2].lstrip(b"#% "), opening(rest, 0)
    widths = {len(re.split(rb"[\s,;|]+", line.strip())) for line in (last, first)}
    fits = len(widths) == 1 or 0 < last.count(b",") == first.count(b",")
    header = last if fits and re.match(rb"[-+. \t]*\d", first) else b""
    return b"\n" * (len(lines) - 2) + header + b"\n" + rest


def _parse(text: bytes, separator: str, width: int) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows that have `width` cells, and the text of the others by row number."""
    ragged: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(column) for column in range(width)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(text),
            # Arrow numbers rows only when it reads on one thread.
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        raise InputError(
            "The text does not divide into rows: it is empty, or a quote is never closed. "
            "Check the file's quotation marks."
        ) from None
    grid = table.to_pandas(use_threads=False).set_axis(range(width), axis=1)
    return grid.set_axis(pd.RangeIndex(1, len(grid) + 1)), ragged


def _with_rows(grid: pd.DataFrame, rows: dict[int, list[str]]) -> pd.DataFrame:
    """Put rows that were set aside back in their places."""
    total, width = len(grid) + len(rows), max(map(len, rows.values()))
    limits.check_columns(width)
    padding = len(grid) * max(width - grid.shape[1], 0) + len(rows) * max(width, grid.shape[1])
    remedy = "Remove the rows that are far longer than the rest, or read the lines as sequences."
    limits.check(padding, limits.SHEET_CELLS, "cells in rows of uneven length", remedy)
    others = pd.DataFrame(dict(enumerate(zip_longest(*rows.values()))), list(rows), dtype="str")
    places = np.delete(np.arange(1, total + 1), others.index.to_numpy() - 1)
    return pd.concat([grid.set_axis(places), others]).sort_index()
