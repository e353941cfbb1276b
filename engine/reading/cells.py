"""What a cell's text means: nothing, a number or a word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.errors import AmbiguityError, InputError
from engine.reading.account import Account, quoted
from engine.words import counted

NO_VALUE = {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "<na>"}
NO_VALUE |= {"\\n", "?", "-", "--", "–", "—", ".", "..", "...", "*", "nd", "n.d.", "#n/a", "#na"}
NO_VALUE |= {"#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
NO_VALUE |= {"inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"}
"""In a column of numbers or times, these mean that there is no value."""

GROUP_MARKS = {"point": ",", "comma": r"\."}
DECIMAL_MARKS = {"point": r"\.", "comma": ","}
NUMBER = {
    # Thousands are in threes, or in India in twos before the last three.
    name: rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[ '’{group}]\d{{3}})+|(?:,\d\d)+,\d{{3}}))"
    rf"(?:{DECIMAL_MARKS[name]}\d*)?|{DECIMAL_MARKS[name]}\d+)(?:[eE][-+]?\d+)?$"
    for name, group in GROUP_MARKS.items()
}
CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩]|USD|EUR|GBP|CHF)"
RESPELLINGS = (
    ("[−–]", "-"),
    (rf"^([-+(]?){CURRENCY} ?", r"\1"),
    (rf" ?(?:{CURRENCY}|%|‰|°[CF]?)(\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,' ]+)-$", r"-\1"),
    (r"^'|^=?\"|\"$", ""),
)
"""From numbers as accountants and spreadsheets write them to a sign and digits."""
UNIT = r" [A-Za-zµμΩ][A-Za-z/23]{0,5}$"
NUMERIC = re.compile(rf"[-+−–('\s]*{CURRENCY}?[-−\s]*[.,]?\d[\d.,\uff0e'’\s]*(?:[eE][-+]?\d+)?"
    rf"(?:{CURRENCY}|%|‰|°[CF]?|(?<= ){UNIT[1:]})?[-)\s]*")  # fmt: skip
"""Loosely, whatever may turn out to be a number."""

SAMPLE_CELLS = 40  # From each end of a column: enough to tell words from numbers.
LONGEST = 100  # So much of a cell tells its kind, and patterns are slow on much more.
SAMPLE_COLUMNS = 60
EXACT = 2**53  # Floats hold every whole number below this.
STRAY_SHARE = 0.1  # A column of numbers may hold this share of other text,
STRAY_WORDS = 2  # or a larger one that repeats so few words.


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def ends(column: pd.Series) -> list[str]:
    """The cells with a value among the first and last of a text column."""
    cells = pa.array(column.array)
    parts = cells[:SAMPLE_CELLS], cells[SAMPLE_CELLS:][-SAMPLE_CELLS:]
    sample = [cell for part in parts for cell in part.to_numpy(zero_copy_only=False)]
    return [cell[:LONGEST] for cell in sample if cell and cell.strip().lower() not in NO_VALUE]


def matching(column: pd.Series, pattern: str) -> NDArray[np.bool_]:
    """Which cells contain a pattern. Pandas would hand many patterns to Python, cell by cell."""
    found = pc.match_substring_regex(pa.array(column), pattern)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def tidy(words: Iterable[str]) -> list[str]:
    """Spell alike the words that look alike."""
    return [unicodedata.normalize("NFC", word).replace("\xa0", " ").strip() for word in words]


def categories(column: pd.Series) -> tuple[NDArray[np.integer], pd.Index]:
    """Each cell's index into the distinct values, in order of appearance; -1 for an empty cell."""
    if not is_text(column):
        return pd.factorize(column)
    encoded = pa.chunked_array(pc.dictionary_encode(pa.array(column.array))).combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()
    words = pc.utf8_trim_whitespace(encoded.dictionary)
    if not pc.all(pc.string_is_ascii(words)).as_py():
        words = pa.array(tidy(words.to_pylist()), words.type)
    if not words.equals(encoded.dictionary) or pc.index(words, "").as_py() >= 0:
        merged = pc.if_else(pc.equal(words, ""), None, words).dictionary_encode()
        codes = np.append(merged.indices.fill_null(-1), -1)[codes]
        words = merged.dictionary
    return codes, pd.Index(pd.array(words, "str"))


def natural_order(value: object) -> tuple[int, float, str]:
    """A key that sorts numbers by size, whether or not they are text, and then words."""
    text = str(value)
    return (0, float(text), text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else (1, 0, text)


def typed(frame: pd.DataFrame, account: Account, *, ask: bool = True) -> pd.DataFrame:
    """The frame with its columns of numbers as numbers.

    Without `ask` the numbers cannot change the result, so a doubtful decimal mark is no error.
    """
    text = frame.select_dtypes("str")
    if text.columns.empty:
        return frame
    mark = account.taken["decimal"] or decimal_mark(text, account, ask=ask)
    found = {str(name): _numbers(column, mark, account) for name, column in text.items()}
    columns = {name: column.array for name, column in frame.items()}
    columns |= {name: numbers for name, numbers in found.items() if numbers is not None}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def decimal_mark(text: pd.DataFrame, account: Account, *, ask: bool = True) -> str:
    mark = account.choose("decimal", lambda: _guess_decimal(text, account, ask))
    if mark == "comma":
        account.note("The decimal mark is a comma.")
    return mark


def is_padded(column: pd.Series) -> bool:
    """Whether a text column has whole numbers with leading zeros."""
    return any(cell[0] == "0" and cell[1:].isdigit() for cell in ends(column))


def as_floats(column: pd.Series, account: Account) -> NDArray[np.float64]:
    """A column that must hold numbers, with NaN where it has none."""
    if is_text(column):
        values, stray = _spelt_numbers(column, account.taken["decimal"] or "point", account)
        if np.isnan(values).all():
            example = f" such as {quoted(column[stray].iloc[0])}" if stray.any() else ""
            raise InputError(
                f"Column {quoted(column.name)} holds no numbers, only text{example}. "
                "Choose a column of numbers."
            )
        _note_strays(column, stray, account)
    elif column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        raise InputError(
            f"Column {quoted(column.name)} holds {column.dtype} values. Choose a column of numbers."
        )
    if marks := account.given["missing_marks"]:
        return np.where(np.isin(values, pd.to_numeric(marks, errors="coerce")), np.nan, values)
    return values


def _guess_decimal(columns: pd.DataFrame, account: Account, ask: bool) -> str:
    """The mark that more columns need; 1,234 and 1.234 are no evidence either way."""
    samples = {name: ends(columns[name]) for name in columns.columns[:SAMPLE_COLUMNS]}
    marked = {
        name: cells
        for name, cells in samples.items()
        if re.search("[.,]", "".join(cells)) and _mostly_numeric(cells[::4])
    }
    if not marked:
        return "point"
    sample = _respelt(pd.Series([cell for cells in marked.values() for cell in cells], dtype="str"))
    if mark := _likelier_mark(sample):
        return mark
    separator = account.taken["separator"]
    commas = sample.str.contains(",")
    if not ask or separator == "," or (separator != ";" and not commas.any()):
        return "point"
    if mark := _likelier_mark(_respelt(pd.concat([columns[name] for name in marked]).dropna())):
        return mark
    if separator == ";" and commas.all():
        return "comma"
    name = next(iter(marked))
    example = next(cell for cell in marked[name] if re.search("[.,]", cell))
    raise AmbiguityError(
        f"In column {quoted(name)}, the mark in {quoted(example)} could set off decimals or "
        "thousands. Set decimal to point or comma.",
        "decimal",
        ("point", "comma"),
    )


def _likelier_mark(cells: pd.Series) -> str | None:
    point, comma = (matching(cells, NUMBER[mark]) for mark in ("point", "comma"))
    return None if (point == comma).all() else "point" if point.sum() >= comma.sum() else "comma"


def share_like(cells: list[str], like: Callable[[str], object]) -> float:
    """The share of cells that pass a test, which each distinct cell takes once."""
    return sum(count for cell, count in Counter(cells).items() if like(cell)) / (len(cells) or 1)


def _mostly_numeric(cells: list[str]) -> bool:
    return not cells or share_like(cells, NUMERIC.fullmatch) >= 1 / 2


def _numbers(column: pd.Series, mark: str, account: Account) -> NDArray[Any] | None:
    """A text column's numbers, or None if it is not a column of numbers."""
    sample = ends(column)
    if not _mostly_numeric(sample):
        return None
    if _is_code(column, sample):
        return None
    if (plain := _plain_numbers(column, mark, sample)) is not None:
        return plain
    values, stray = _spelt_numbers(column, mark, account)
    found, strays = np.isfinite(values).sum(), stray.sum()
    few = strays <= STRAY_SHARE * (found + strays) or column[stray].nunique() <= STRAY_WORDS
    if found <= strays or not few:
        return None
    _note_strays(column, stray, account)
    return values


def _is_code(column: pd.Series, sample: list[str]) -> bool:
    """Whether digits name things, as 007 and 20-digit keys do, rather than count them."""
    if not "".join(sample).isdigit():
        return False
    return min(map(len, sample)) > len(str(2**63)) or (is_padded(column) and column.is_unique)


def _plain_numbers(column: pd.Series, mark: str, sample: list[str]) -> NDArray[Any] | None:
    """The fast path: Arrow's own conversion, where every cell is a bare number or empty."""
    cells, spelling = pa.array(column.array), "".join(sample)
    if not re.fullmatch(rf"[-+\d eE{DECIMAL_MARKS[mark]}]+", spelling):
        return None
    if " " in spelling:
        cells = pc.ascii_trim_whitespace(cells)
    if mark == "comma":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if (
        len(sample) < min(len(cells), 2 * SAMPLE_CELLS)
        or not pc.min(pc.binary_length(cells)).as_py()
    ):
        cells = pc.if_else(pc.is_in(cells, pa.array(["", "NA", "NULL", "null"])), None, cells)
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if spelling.isdigit() and numbers.max() >= EXACT:
        with suppress(pa.ArrowInvalid):  # A time in nanoseconds has more digits than a float keeps.
            return np.array(cells.cast(pa.int64()))
    return settled(numbers)


def settled(values: NDArray[np.float64]) -> NDArray[Any]:
    """Numbers as integers if they all are whole, and otherwise with NaN for infinity."""
    whole = all((part == np.rint(part)).all() for part in (values[:SAMPLE_CELLS], values))
    if whole and np.abs(values).max(initial=0) < EXACT:
        return values.astype(np.int64)
    return without_infinities(values)


def _respelt(cells: pd.Series) -> pd.Series:
    cells = cells.str.strip().reset_index(drop=True)
    odd = ~matching(cells, r"^[-+]?[\d.,]*$")
    if odd.any():
        codes, distinct = pd.factorize(cells[odd])
        spelt = pc.utf8_normalize(pa.array(distinct), "NFKC")
        for pattern, replacement in RESPELLINGS:
            spelt = pc.replace_substring_regex(spelt, pattern, replacement)
        cells[odd] = pd.array(spelt.take(codes), dtype="str")
    return cells


def _spelt_numbers(
    column: pd.Series, mark: str, account: Account
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each cell's number however it is spelt, else NaN; and which cells hold some other text."""
    cells = column.fillna("").reset_index(drop=True)
    empty = is_empty(cells, account)
    cells = _respelt(cells)
    if not empty.all() and matching(cells, UNIT)[~empty].all():
        cells = cells.str.removesuffix(" " + cells[~empty].iloc[0].rpartition(" ")[2])
    values = np.full(len(cells), np.nan)
    # The column's own evidence outranks the file's, and a cell that only one mark fits takes it.
    first = _likelier_mark(cells) or mark
    for name in sorted(NUMBER, key=first.__ne__):
        fits = matching(cells, NUMBER[name]) & np.isnan(values) & ~empty
        digits = cells[fits].str.replace(f"[ '’{GROUP_MARKS[name]}]", "", regex=True)
        values[fits] = pa.array(digits.str.replace(",", ".")).cast(pa.float64())
    return without_infinities(values), np.isnan(values) & ~empty


def without_infinities(values: NDArray[np.float64]) -> NDArray[np.float64]:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def is_empty(column: pd.Series, account: Account) -> NDArray[np.bool_]:
    """Which cells of a text column of numbers or times say that they have no value."""
    marks = NO_VALUE | {mark.lower() for mark in account.given["missing_marks"] or ()}
    return (column.isna() | column.str.strip().str.lower().isin(marks)).to_numpy()


def _note_strays(column: pd.Series, stray: NDArray[np.bool_], account: Account) -> None:
    if stray.any():
        first = column[stray].head(1)
        account.note(
            f"Column {quoted(column.name)} has {counted(int(stray.sum()), 'cell')} with no number, "
            f"read as empty: the first is {quoted(first.iloc[0])} in row {first.index[0]}."
        )
