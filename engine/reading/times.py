"""Dates and times in their usual spellings, to instants."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import dateutil.parser
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.errors import AmbiguityError, InputError
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import (
    as_floats,
    ends,
    is_empty,
    is_number,
    is_text,
    matching,
    share_like,
    without_infinities,
)
from engine.reading.groups import Times
from engine.reading.threads import threaded
from engine.words import counted

# How English, German, French, Spanish, Italian, Portuguese and Dutch month names begin.
MONTHS = {
    "jan": "jan|jän|ene|gen",
    "feb": "feb|f[eé]v",
    "mar": "m[aä]r|mrz|maa|mrt",
    "apr": "a[pvb]r",
    "may": "ma[yig]|mei",
    "jun": "jun|juin|giu",
    "jul": "jul|juil|lug",
    "aug": "aug|ao[uû]|ago",
    "sep": "se[pt]",
    "oct": "o[cktu]t",
    "nov": "nov",
    "dec": "d[eé][cz]|dic",
}
MONTH_ENDS = (
    "r?uar[yi]?|ner|[vr]ier|r?ero|e?r?eiro|b?[nr]aio|ch|[zçgh]?i?o|rt|ile?|gno|let|lio|ust(us)?|sto"
    "|t?i?emb(er|r[eo])|[ou]b(er|r[eo])|[eilrstvyz]"
)
MONTH = rf"(?:{'|'.join(MONTHS.values())})(?:{MONTH_ENDS})?(?![^\W\d_])"
ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
ZONE_HOURS |= {"mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
ZONE_HOURS |= {"pdt": -7}
CLOCK = (
    r"^(?P<before>|.*?[ t_]|.*\d{4}:)(?P<hour>\d{1,3}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d))?(?:[.,:](?P<fraction>\d+))? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>[a-z]*) ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?P<after>.*)$"
)
NUMERIC_DATE = re.compile(r"(\d{1,4}) ?([-/.年]) ?(\d\d?) ?[-/.月] ?(\d{1,4})[.日]?")
PACKED = r"^((?:19|20)\d\d)(0[1-9]|1[012])([0-3]\d)(?:[t _]?(\d\d)(\d\d)(\d\d)?([.z+-].*)?)?$"
DURATION = r"\d+ days?,? \d"
TIME_LIKE = re.compile(
    r"(?i)\s*(?:[a-z]{2,9}\.?,? )?(?:"
    rf"(?:\d{{4}}|\d\d?)(?:[-/]\d\d?[-/]|\. ?\d\d?\. ?|年\d\d?月)(?:\d{{4}}|\d\d?)(?![\d,]|\.\d)"
    rf"|\d\d?(?:st|nd|rd|th|\.)?(?: de)?[-/ ]?{MONTH}\.?(?: de)?[-/ ,]*\d\d"
    rf"|{MONTH}\.?(?:[-/ ]+\d\d?(?:st|nd|rd|th)?[-/ ,]+\d\d|[-/ ]\d{{4}}$|-\d\d$)"
    rf"|\d{{4}}[-/ ]{MONTH}"
    r"|\d{4}[-/](?:0[1-9]|1[012])$|\d\d?/\d{4}$|\d{4}[- ]?(?:q[1-4]|w\d\d)$|\d{8}[t _]\d\d:?\d\d"
    rf"|\d{{1,3}}:\d\d(?:$|[:.,\s]|[ap]m)|{DURATION})"
)
ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
"""Where the year, the month and the day stand."""
CALENDAR = ("year", "month", "day", "hour", "minute", "second")
CENTURY_TURN = 69  # As in POSIX, the year 69 is 1969 and 68 is 2068.
DAY_SECONDS = 86_400


def holds_times(column: pd.Series) -> bool:
    """Whether a column's cells are dates or times of day, whatever it is called."""
    if not is_text(column):
        return column.dtype.kind in "Mm"
    return share_like(ends(column), TIME_LIKE.match) > 1 / 2


def holds_clock(column: pd.Series) -> bool:
    """Whether a column holds times of day with no date."""
    sample = ends(column) if is_text(column) else []
    return bool(sample) and all(re.match(r"\s*\d{1,3}:\d\d", cell) for cell in sample)


def read_times(
    columns: pd.DataFrame, account: Account, outcome: Callable[[Times], NDArray[Any]]
) -> Times:
    """The time of each row, from one column or from several that spell it together.

    Where day and month could be swapped, that is an error only if it changes the `outcome`.
    """
    column = _joined(columns, account)
    readings = _readings(column, account)
    if len(readings) > 1:
        # No accident makes dates evenly spaced, and the shortest span is the likeliest.
        even = {order: t for order, t in readings.items() if _evenly_spaced(t)}
        ranked = sorted((even or readings).items(), key=lambda reading: _span(reading[1]))
        best, *others = (outcome(times) for _, times in ranked)
        if not all(np.array_equal(best, other) for other in others):
            raise AmbiguityError(
                f"Dates such as {quoted(ends(column)[0])} in column {quoted(column.name)} can be "
                f"read {' or '.join(readings)}, which changes the order or spacing of the rows. "
                "Set date_order to the one that is meant.",
                "date_order",
                tuple(readings),
            )
        readings = dict(ranked[:1])
    [(order, times)] = readings.items()
    if order:
        account.note(f"Read the dates {account.choose('date_order', lambda: order)}.")
    if lacking := int(pd.isna(times).sum()):
        account.note(f"Kept {counted(lacking, 'row')} with no time next to the row before.")
    return times


def _span(times: Times) -> Any:
    return np.nanmax(times) - np.nanmin(times)


def _evenly_spaced(times: Times) -> bool:
    steps = np.diff(np.unique(times[~pd.isna(times)]))
    # Months differ in length by a tenth; a few dates can be evenly spaced by chance.
    return len(steps) > 12 and bool(steps.max() <= steps.min() * 1.2)


def _joined(columns: pd.DataFrame, account: Account) -> pd.Series:
    name = " and ".join(columns.columns)
    if columns.shape[1] == 1:
        return columns.iloc[:, 0]
    if not holds_times(columns.iloc[:, 0]):
        parts = {unit: as_floats(columns[c], account) for unit, c in zip(CALENDAR, columns)}  # noqa: B905
        calendar = pd.DataFrame({"month": 1, "day": 1} | parts, index=columns.index)
        return pd.to_datetime(calendar, errors="coerce").rename(name)
    date, clock = (columns.iloc[:, place].astype("str").str.strip() for place in (0, 1))
    clock = clock.mask(clock.str.fullmatch(r"\d\d?"), clock + ":00")
    return (date.str.removesuffix(" 00:00:00") + " " + clock).rename(name)


def _readings(column: pd.Series, account: Account) -> dict[str, Times]:
    """The column's times under each date order that fits; under "" if order does not arise."""
    if column.dtype.kind == "M":
        return {"": pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()}
    if column.dtype.kind == "m":
        return {"": column.dt.total_seconds().to_numpy()}
    if column.dtype.kind == "i" and 190_001 <= column.min() <= column.max() <= 209_912:
        months = pd.to_datetime(column.astype("str"), format="%Y%m", errors="coerce")
        return {"": (column if months.hasnans else months).to_numpy()}
    if column.dtype.kind == "i" and matching(column.head(1000).astype("str"), PACKED).all():
        column = column.astype("str")
    if is_number(column):
        return {"": column.to_numpy() if column.dtype == np.int64 else as_floats(column, account)}
    column = column.astype("str")
    if sample := ends(column):
        zone = "UTC" if re.search(r":\d\d.*(Z|[-+]\d\d:?(\d\d)?)$", sample[0]) else None
        with suppress(pa.ArrowInvalid):  # The fast path, for ISO 8601.
            pa.array(sample).cast(kind := pa.timestamp("ns", zone))
            chunks = pa.chunked_array(pa.array(column)).chunks
            return {"": pa.chunked_array(threaded(lambda c: c.cast(kind), chunks)).to_numpy()}
    if sample and re.match(DURATION, sample[0]):
        steps = pd.to_timedelta(column, errors="coerce").dt.total_seconds().to_numpy()
    elif sample and (holds_times(column) or re.match(PACKED, sample[0])):
        return _spelt_times(column, account)
    else:  # "Day 2" and "Day 10" are numbers with a word in front.
        prefix = re.split(r"[-+.]?\d", sample[0])[0] if sample else ""
        steps = pd.to_numeric(column.str.removeprefix(prefix), errors="coerce").to_numpy(float)
    if (unread := ~np.isfinite(steps) & ~is_empty(column, account)).any():
        raise _unreadable(column[unread])
    return {"": without_infinities(steps)}


def _spelt_times(column: pd.Series, account: Account) -> dict[str, Times]:
    """Part each cell into a clock, read by arithmetic, and a date, of which there are few."""
    empty = is_empty(column, account)
    cells = pa.array(column.str.strip().str.lower().mask(empty, ""))
    cells = pc.replace_substring_regex(cells, "[\xa0\u202f ]+", " ")
    if ":" not in (example := ends(column)[0].lower()):  # Some locales write 10.30.00.
        cells = pc.replace_substring_regex(cells, r"(\d \d\d?)\.(\d\d)\.(\d\d)", r"\1:\2:\3")
    if re.match(PACKED, example):
        cells = pc.replace_substring_regex(cells, PACKED, r"\1-\2-\3 \4:\5:\6\7")
        cells = pc.replace_substring_regex(cells, " ::$|:$", "")
    found = pa.chunked_array(pc.extract_regex(cells, CLOCK))
    clock = pa.table([part.fill_null("") for part in found.flatten()], names=found.type.names)
    rest = pc.binary_join_element_wise(clock["before"], clock["after"], pa.scalar(" ", cells.type))
    codes, dates = pd.factorize(pc.if_else(found.is_null(), cells, rest).to_pandas())
    dates = [re.sub(r"(?<=\d)t\b|\(.*\)|\[.*\]|\bat\b", "", date).strip(" ,:_") for date in dates]
    elapsed = _clock_times(clock, str(column.name))
    if not any(dates):
        return {"": _past_midnight(np.where(empty, np.nan, elapsed / np.timedelta64(1, "s")))}
    readings, faults = {}, []
    for order in _orders(dates, account):
        days = np.array([_day(date, order) for date in dates], "datetime64[us]")[codes]
        if (bad := np.isnat(days) & ~empty).any():
            faults.append(column[bad])
        else:
            readings[order] = days + elapsed
    if not readings:
        raise _unreadable(min(faults, key=len))
    # Nearly every two-digit date can be read year first, so that needs a shorter span to count.
    if min(readings, key=lambda order: _span(readings[order])) != "year-first":
        readings.pop("year-first", None)
    return readings


def _unreadable(cells: pd.Series) -> InputError:
    return InputError(
        f"{quoted(cells.iloc[0])} in row {cells.index[0]} of column {quoted(cells.name)} cannot be "
        "read as a time. Mend it, check date_order, or set time_column to another or to none."
    )


def _clock_times(clock: pa.Table, name: str) -> NDArray[np.timedelta64]:
    """The time since midnight UTC."""

    def number(digits: pa.ChunkedArray) -> NDArray[np.int64]:
        return pc.utf8_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()

    hours, half = number(clock["hour"]), clock["half"].to_pandas()
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "p"))
    zone_codes, zones = pd.factorize(clock["zone"].to_pandas())
    if len(set(zones) - {""}) > 1 and (unknown := set(zones) - set(ZONE_HOURS)):
        raise InputError(
            f"Column {quoted(name)} mixes time zones, among them {listed(sorted(unknown))}. "
            "Write them as offsets, such as +01:00."
        )
    hours -= np.array([ZONE_HOURS.get(zone, 0) for zone in zones])[zone_codes]
    offset_codes, offsets = pd.factorize(clock["offset"].to_pandas())
    minutes = number(clock["minute"]) - np.array([*map(_offset_minutes, offsets)])[offset_codes]
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(clock["fraction"], 0, 6), 6, "0")
    seconds = (hours * 60 + minutes) * 60 + number(clock["second"])
    # With a fraction and no seconds, 12:34.5 is a stopwatch's minutes and seconds.
    stopwatch = (clock["second"].to_pandas() == "") & (clock["fraction"].to_pandas() != "")
    seconds = np.where(stopwatch, seconds // 60, seconds)
    return (seconds * 10**6 + number(fraction)).astype("timedelta64[us]")


def _offset_minutes(offset: str) -> int:
    size = int(offset.replace(":", "")[1:] or 0)
    minutes = size // 100 * 60 + size % 100 if len(offset) > 3 else size * 60
    return -minutes if offset.startswith("-") else minutes


def _past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Let a clock that runs forward, apart from passing midnight, count on into the next day."""
    steps = np.diff(seconds, prepend=seconds[0])
    midnights = steps < -DAY_SECONDS / 2
    if (steps[~midnights] < 0).any() or (steps > DAY_SECONDS / 2).any():
        return seconds
    return seconds + DAY_SECONDS * np.cumsum(midnights)


def _orders(dates: list[str], account: Account) -> list[str]:
    """The date orders worth trying."""
    numeric = [found for date in dates if (found := NUMERIC_DATE.search(date))]
    doubtful = [found for found in numeric if len(found[1]) <= 2]
    if not doubtful:
        return [""]
    if account.given["date_order"]:
        return [account.given["date_order"]]
    # Nobody who writes dates with points puts the month first, unless the days prove it.
    dotted = all(found[2] == "." and int(found[3]) <= 12 for found in doubtful)
    short = all(len(found[4]) <= 2 for found in doubtful)
    return ["day-first"] + ["month-first"] * (not dotted) + ["year-first"] * short


def _day(date: str, order: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if found := NUMERIC_DATE.search(date):
            parts = found[1], found[3], found[4]
            places = ORDERS["year-first" if len(parts[0]) > 2 else order]
            year, month, day = (int(parts[place]) for place in places)
            century = 0 if year >= 100 else 1900 if year >= CENTURY_TURN else 2000
            return datetime(century + year, month, day)
        if quarter := re.fullmatch(r"(\d{4})[- ]?q([1-4])", date):
            return datetime(int(quarter[1]), 3 * int(quarter[2]) - 2, 1)
        if week := re.fullmatch(r"(\d{4})[- ]?w(\d\d)", date):
            return datetime.fromisocalendar(int(week[1]), int(week[2]), 1)
        for english, starts in MONTHS.items():
            date = re.sub(rf"(?<![^\W\d])(?:{starts})[^\W\d_]*\.?", english, date)
        date = re.sub(r"^([a-z]{3})-(\d\d)$", r"1 \1 \2", date)  # A spreadsheet's "Jan-24".
        return dateutil.parser.parse(date.replace(" de ", " "), default=datetime(2000, 1, 1))
    return None
