"""What a column is for, judged by its name and its values together."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.errors import InputError
from engine.reading.account import Account, listed
from engine.reading.cells import (
    LONGEST,
    as_floats,
    categories,
    ends,
    is_number,
    is_text,
    matching,
    natural_order,
)
from engine.reading.threads import threaded
from engine.reading.times import CALENDAR, holds_clock, holds_times

FILE_COLUMN = "source file"
"""Added where several files are read at once."""

# Patterns for a name's plain words. In a tuple, the likelier come first.
SUFFIX = r"( ?(id|no|nr|num|number|key|code|name))?"
PERSON = "subject|participant|patient|person|user|customer|client|visitor|student|respondent"
ID = (
    rf"(.* )?(id|uuid|guid|identifier)|id .*|(sample|record|case|row|item|order){SUFFIX[:-1]}"
    rf"|({PERSON}){SUFFIX}|zip( ?code)?|post(al)? ?code|phone( number)?|[psu]id"
)
ROW_NUMBER = r"|unnamed( \d+)*|index|idx|level 0|row ?(names?)?|no|nr|num|number|obs|observation"
ROW_NUMBER += "|s ?no|sr no|serial( no| number)?|sample|record|case|key"
TIME = (
    r"time timestamp|(event ?)?(time ?stamp|date ?time)s?",
    r"(start|begin)\w* ?(time ?stamp|time|date)|(.* )?(time ?stamp|date ?time)( .*)?",
    r"(event |unix |elapsed |epoch |utc )?(time|zeit|temps|tiempo|tijd|时间|時間|время)"
    r"( (in )?(s|ms|us|ns|secs?|seconds|min|minutes|h|utc))?|zeitstempel|elapsed",
    r"(.* )?(date|datum|fecha|日期|дата)|date .*|(created|updated|occurred|recorded)( at)?",
)
STEP = (
    r"t|ts|t (s|ms|sec)|(milli|micro|nano)?sec(ond)?s?( elapsed)?|ms|millis|minutes?|hours?|days?"
    r"|weeks?|months?|years?|epoch|frames?|ticks?|(time ?)?step|period|wave|sample( index)?"
)
LABEL = (
    r"(true |class |cluster |ground )?(labels?|truth)|(true )?(class|cluster)( id)?",
    r"target|species|variety|cultivar|group|category|diagnosis|outcome|klasse|classe|clase",
)
RECORDING = rf"(recording|rec|session|trial|run|series|take|file|segment|sequence|{PERSON}"
RECORDING += rf"|device|station|sensor|unit|experiment|episode){SUFFIX}|id|{FILE_COLUMN}"
CASE = (
    rf"case concept name|(case|trace|fall){SUFFIX}",
    r"(session|visit|journey|sequence|seq|process instance) ?(id|key)|session|visit|journey",
    rf"({PERSON}|order|ticket|incident|account|application){SUFFIX}",
    r"(?!event|activity|row|resource).*\bid|(sequence|seq|country|name)",
)
ACTIVITY = (
    r"concept name|(activity|aktivität|activité|actividad|activiteit)( ?(name|label|en))?",
    r"(event|action|state|status|task|page|screen|activity)( ?(name|type|label|code))?",
    r"(activity|action|state|task|page|item|product) ?id|url|path|step|stage|item|operation",
)
POSITION = rf"{STEP}|(event |step )?(order|position|pos|seq|sequence|index|rank|step){SUFFIX}|age"
WEIGHT = r"((sampl(e|ing)|survey|case|sequence) )?(weights?|wt|wgt)|freq|frequency|count"
LATITUDE, LONGITUDE = r"lat|latitude", r"lon|long|lng|longitude"
NO_LABEL = {"noise", "outlier", "outliers", "na", "nan", "n/a", "null"}

MOST_LABELS = 100
LEAST_COUNT = 8  # Fewer whole numbers may count up by chance.
EPOCH_SIZE = 1e9  # Seconds since 1970 passed this in 2001.


@lru_cache(maxsize=2**16)
def plain_words(name: str) -> str:
    """A name as lower-case words without its unit: "CaseID" and "case_id [n]" give "case id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[\[(].*[\])]", "", name[:LONGEST]))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def named(names: Iterable[str], *patterns: str) -> list[str]:
    """The names that match, those of the first pattern first."""
    words = {name: plain_words(name) for name in list(names)}
    matches = [re.compile(pattern).fullmatch for pattern in patterns]
    return list(dict.fromkeys(n for match in matches for n in words if match(words[n])))


def names_a_role(name: str) -> bool:
    return bool(named([name], ID, *TIME, *LABEL, *CASE, *ACTIVITY, WEIGHT, "sequences|states"))


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return is_number(column)
    return all(
        not (part.to_numpy() > np.floor(part.to_numpy())).any()
        for part in (column.iloc[:100], column)
    )


def is_category(column: pd.Series) -> bool:
    """Whether a column's values could name things: they are not fractions or times."""
    return is_whole(column) if is_number(column) else not holds_times(column)


def repeats(column: pd.Series) -> bool:
    return is_category(column) and 0 < column.nunique() < column.count()


def counts_rows(column: pd.Series) -> bool:
    """Whether a column counts up by one from row to row."""
    values = column.to_numpy()
    if len(values) < LEAST_COUNT or values[1] - values[0] != 1 or values[0] % 1:
        return False
    return bool((np.diff(values) == 1).all())


def runs_like_time(column: pd.Series) -> bool:
    """Whether numbers rise nearly throughout, or would rise in even steps once sorted."""
    values = column.dropna().to_numpy(float)
    steps = np.diff(values)
    if len(steps) < 2 or not steps.any():
        return False
    if (steps < 0).sum() <= (steps > 0).sum() / 20:
        return True
    distinct, repeats = np.unique(values, return_counts=True)
    steps = np.diff(distinct)
    # Rounded measurements are evenly spaced too, but some are far commoner than others.
    level = len(steps) >= LEAST_COUNT and (repeats == repeats.max()).mean() > 0.8
    return bool(level and np.isclose(steps, np.median(steps), rtol=0.1).mean() > 0.9)


def time_columns(frame: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The likeliest column of dates or times among `names`, or the several that spell one."""
    names = list(names)
    dated = [name for name in names if not is_number(frame[name]) and holds_times(frame[name])]
    numeric = [name for name in named(names, *TIME) if is_number(frame[name])]
    ranked = [
        name for name in dict.fromkeys(named(names, *TIME) + dated) if name in dated + numeric
    ]
    clocks = [name for name in ranked if holds_clock(frame[name])]
    dates = [name for name in ranked if name in dated and name not in clocks]
    days = [
        name for name in dates if not frame[name].head(100).astype("str").str.contains(":").any()
    ]
    hours = [name for name in named(names, "hour|hr") if is_whole(frame[name])]
    if days and (clocks or hours) and (ranked[0] in clocks or ranked[0] == days[0]):
        return [days[0], (clocks or hours)[0]]
    if dates and ranked[0] in clocks:
        return dates[:1]
    if ranked:
        return ranked[:1]
    # A time in an unknown spelling must be refused, not passed over.
    if spelt := [
        n
        for n in named(names, *TIME[:3])
        if is_text(frame[n]) and matching(frame[n].head(), "[0-9]").any()
    ]:
        return spelt[:1]
    calendar = []
    for unit in CALENDAR:
        if not (found := [name for name in named(names, unit) if is_whole(frame[name])]):
            break
        calendar.append(found[0])
    return calendar if len(calendar) > 1 else []


def label_column(frame: pd.DataFrame, names: Iterable[str], *more: str) -> list[str]:
    """The column that is named as the answer and holds a few categories."""
    for name in named(names, *LABEL, *more):
        column = frame[name]
        most = len(frame) if name in named([name], LABEL[0]) else min(MOST_LABELS, len(frame) / 2)
        if is_category(column) and (most == len(frame) or 0 < column.nunique() <= most):
            return [name]
    return []


def true_labels(column: pd.Series) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """A label for each row, -1 for none, and the labels' names."""
    codes, values = categories(column)
    names = [str(value).removesuffix(".0") for value in values]
    none = NO_LABEL | (set() if set(names) == {"-1", "1"} else {"-1"})
    kept = sorted({name for name in names if name.lower() not in none}, key=natural_order)
    places = {name: place for place, name in enumerate(kept)}
    return np.array([places.get(name, -1) for name in names] + [-1])[codes], tuple(kept)


def measurements(frame: pd.DataFrame, taken: list[str], account: Account, least: int) -> list[str]:
    """The columns that measure something; a note says why each other one does not.

    A doubtful column is set aside only if `least` others remain.
    """
    rest = [name for name in frame.columns if name not in taken]
    counts = pd.Series(threaded(_count, [column for _, column in frame[rest].items()]), rest, int)
    reasons = _certain_reasons(frame, rest, counts)
    kept = [name for name in rest if name not in reasons]
    for reason, names in _doubts(frame, kept, counts[kept]).items():
        if len(others := [name for name in kept if name not in set(names)]) >= least:
            reasons |= dict.fromkeys(names, reason)
            kept = others
    if not kept:
        kept = [name for name in rest if frame[name].dtype == bool]
    if not kept:
        raise InputError(
            f"No column holds measurements, only text, ids, times or labels: "
            f"{listed(frame.columns)}. Check the separator and decimal mark, name the columns "
            "to use, or read states as sequences."
        )
    for reason in dict.fromkeys(reasons.values()):
        if names := [name for name in reasons if reasons[name] == reason and name not in kept]:
            account.note(f"Left out {listed(names)}: {reason}.")
    return kept


def _count(column: pd.Series) -> int:
    """How many values a column has; for text, only whether it has any."""
    if column.dtype.kind == "f":
        return len(column) - int(np.count_nonzero(np.isnan(column.to_numpy())))
    if is_text(column):
        return int(bool(ends(column)) or (column.fillna("") != "").any())
    return int(column.count())


def _certain_reasons(frame: pd.DataFrame, names: list[str], counts: pd.Series) -> dict[str, str]:
    reasons = {}
    for name, dtype in frame.dtypes[names].items():
        if not counts[name]:
            reasons[name] = "empty"
        elif dtype.kind not in "iuf":
            reasons[name] = "times" if holds_times(frame[name]) else "not numbers"
    numbers = [name for name in names if name not in reasons]
    for name in named(numbers, ID, ROW_NUMBER):
        column = frame[name]
        unnamed = name.lower().startswith("unnamed")
        nitric_oxide = name == "NO" and not counts_rows(column)
        if nitric_oxide or not is_whole(column):
            continue
        leads = not unnamed or name in frame.columns[:2]
        if named([name], ID) or (
            leads and (counts_rows(column) or column.is_unique or runs_like_time(column))
        ):
            reasons[name] = "ids or row numbers"
    for name in named(numbers, *TIME, "year"):
        dated = re.search("date|stamp|datum|^year$", plain_words(name))
        if dated or frame[name].min() > EPOCH_SIZE or runs_like_time(frame[name]):
            reasons[name] = "times"
    for name in named(numbers, LABEL[0]):
        if is_whole(frame[name]):
            reasons[name] = "labels"
    return reasons


def _doubts(frame: pd.DataFrame, names: list[str], counts: pd.Series) -> dict[str, list[str]]:
    plotted = named(names, "x") if named(names, "y") and len(named(names, "x")) == 1 else []
    latitude = [name for name in named(names, LATITUDE) if frame[name].abs().max() <= 90]
    longitude = [name for name in named(names, LONGITUDE) if frame[name].abs().max() <= 360]
    stepping = np.array(names)[(np.diff(frame[names].head(2).to_numpy(float), axis=0) == 1).all(0)]
    dated = named(names, "month|day|hour") if named(frame.columns, "year") else []
    return {
        "row numbers": [str(n) for n in stepping if n not in plotted and counts_rows(frame[n])],
        "times": [n for n in named(names, STEP) if n in dated or runs_like_time(frame[n])],
        "places on a map": latitude + longitude if latitude and longitude else [],
        "mostly empty": list(counts.index[2 * counts < counts.max()]),
    }


def value_matrix(frame: pd.DataFrame, names: list[str], account: Account) -> NDArray[np.float64]:
    """The named columns as (rows, columns), with NaN where there is no finite number."""
    values = np.empty((len(frame), len(names)))
    columns = [as_floats(column, account) for _, column in frame[names].items()]
    size = max(2**16 // len(names), 1024)  # So many rows stay in cache while columns interleave.

    def fill(rows: slice) -> None:
        np.stack([column[rows] for column in columns], axis=1, out=values[rows])

    threaded(fill, [slice(start, start + size) for start in range(0, len(frame), size)])
    return finite(values, account)


def finite(values: NDArray[np.float64], account: Account) -> NDArray[np.float64]:
    """Turn infinities into NaN in place, and refuse an array with nothing else."""
    if not values.size:
        raise InputError("The data is empty. Give at least one row and one column.")
    if lacking := values.size - np.count_nonzero(np.isfinite(values)):
        if lacking == values.size:
            raise InputError("Every value is empty or infinite. Give data with numbers in it.")
        values[np.isinf(values)] = np.nan
        account.note(f"{lacking:,} of {values.size:,} values are empty or infinite.")
    return values
