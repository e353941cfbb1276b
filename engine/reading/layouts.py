"""Data frames to sequences: a wide table has one a row, and a log has one event a row."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.data import MISSING, Sequences
from engine.errors import AmbiguityError, InputError
from engine.reading import roles, states
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import categories, is_number, is_text, typed
from engine.reading.lines import few_words_many_cells, split_cells
from engine.reading.options import SequenceReading
from engine.reading.series import first_rows, group_rows
from engine.reading.states import Events
from engine.reading.times import MONTH, group_order, holds_times, read_times, time_order
from engine.words import counted

SAMPLE_ROWS = 2_000
LEAST_STEPS = 3  # Two numbered columns, such as address1 and address2, are not yet a sequence.
SEQUENCE = r"(state |event |click |page )?(sequences?|seq|path|trace|variant|journey|states|events)"
JOINERS = ("->", "→", ">", "|", ";", ",", " ", "-")
YES_OR_NO = {"yes", "no", "true", "false", "y", "n"}


def from_frame(cells: pd.DataFrame, account: Account, *, quoted_states: bool = False) -> Sequences:
    if cells.empty:
        raise InputError("There are no sequences. Give at least one row and one column.")
    sample = sample_of(cells, account)
    layout = account.choose("layout", lambda: guess_layout(sample, account))
    if layout in ("log", "xes"):
        return _from_log(cells, sample, account)
    if layout not in ("wide", "lines"):
        raise InputError(f"A table cannot be read as {layout}. Set layout to wide or log.")
    return _from_wide(cells, sample, account, quoted_states)


def sample_of(cells: pd.DataFrame, account: Account) -> pd.DataFrame:
    """The first rows, typed for guessing only."""
    aside = Account(SequenceReading(decimal=account.given["decimal"]))
    return typed(cells.head(SAMPLE_ROWS), aside, ask=False)


def guess_layout(sample: pd.DataFrame, account: Account) -> str:
    if given := account.given["state_columns"]:
        chosen = account.columns("state_columns", sample, lambda: given)
        if len(chosen) == 1:
            return "wide" if _joiner(sample[chosen[0]]) and packed_column(sample) else "log"
        if account.given["case_column"] and len(chosen) < LEAST_STEPS:
            keys = account.role("case_column", sample, list)
            return "log" if keys and sample.duplicated(keys).any() else "wide"
        timed = account.given["time_column"] or roles.time_columns(sample, sample.columns)
        return (
            "log"
            if timed and case_columns(sample, chosen) and len(chosen) < LEAST_STEPS
            else "wide"
        )
    if account.given["time_column"] not in (None, "none"):
        return "log"
    steps = step_columns(sample)
    cases = case_columns(sample, [])
    dated = bool(roles.time_columns(sample, sample.columns))
    if cases and roles.named(sample.columns, *roles.ACTIVITY[:2]) and (dated or len(steps) < 3):
        return "wide" if packed_column(sample) else "log"
    if len(steps) >= LEAST_STEPS or packed_column(sample):
        return "wide"
    repeating = [name for name in sample.columns if _repeats(sample[name])]
    return "log" if len(repeating) >= 2 and (dated or not steps) else "wide"


def _repeats(column: pd.Series) -> bool:
    return roles.is_category(column) and 0 < column.nunique() < column.count()


def case_columns(sample: pd.DataFrame, taken: list[str]) -> list[str]:
    return [
        n
        for n in roles.named(sample.columns, *roles.CASE)
        if n not in taken and _repeats(sample[n])
    ]


def _from_log(cells: pd.DataFrame, sample: pd.DataFrame, account: Account) -> Sequences:
    case, activity = _case_and_activity(cells, sample, account)
    groups = _case_numbers(cells[case], account)
    free = [name for name in cells.columns if name not in case + activity]
    time = account.role("time_column", cells, lambda: _guess_time(sample, free, groups))
    if time:
        columns = typed(cells[time], account)
        order = time_order(read_times(columns, account, lambda t: time_order(t, groups)), groups)
    else:
        order = group_order(groups)
    account.note(
        f"Read an event log: {listed(case) or 'nothing'} tells {counted(int(groups.max()) + 1, 'case')} apart, "
        f"{listed(activity)} gives the state, and {listed(time) or 'the file'} gives the order."
    )
    column = cells[activity[0]]
    for name in activity[1:]:
        column = column.astype("str") + "+" + cells[name].astype("str")
    events = Events.of(column, np.bincount(groups))
    states.refuse_measurements(events.values)
    events = replace(events, codes=events.codes[order])
    account.choose("missing_marks", list)
    if account.given["missing_marks"]:
        events = states.drop_marks(events, account)
    others = [name for name in cells.columns if name not in activity + time]
    return states.build_sequences(events, account, _by_case(cells[others], groups, case))


def _case_numbers(keys: pd.DataFrame, account: Account) -> np.ndarray:
    for name, column in keys.items():
        blank = (column.isna() | (column == "")).to_numpy()
        if blank.any():
            named = column[~blank]
            # Blanks continue the case above only if each case is named once, as merged cells are.
            if blank[0] or not named.is_unique:
                raise InputError(
                    f"Row {keys.index[blank][0]} has no case in column {quoted(name)}. Fill it in "
                    "or remove the row. If pandas read the file, pass keep_default_na=False."
                )
            account.note(f"An empty cell in {quoted(name)} continues the case above it.")
    return group_rows(keys)


def _case_and_activity(
    cells: pd.DataFrame, sample: pd.DataFrame, account: Account
) -> tuple[list[str], list[str]]:
    """By name if possible; else by content where only two columns could be meant; else ask."""
    given = account.role("case_column", cells, list) if account.given["case_column"] else []
    if account.given["state_columns"]:
        given = given + account.columns("state_columns", cells, list)
    timing = roles.time_columns(sample, sample.columns) + [account.given["time_column"]]
    free = [name for name in sample.columns if name not in given + timing + [roles.FILE_COLUMN]]
    activities = [n for n in roles.named(free, *roles.ACTIVITY) if roles.is_category(sample[n])]
    named_cases = [name for name in roles.named(free, *roles.CASE) if name not in activities]
    cases = [name for name in named_cases if _repeats(sample[name]) or _repeats(cells[name])]
    cases = cases or roles.named(named_cases, roles.CASE[0])
    unnamed = [n for n in free if n not in activities + cases and _repeats(sample[n])]
    unnamed = [name for name in unnamed if name not in roles.named(unnamed, roles.POSITION)]
    if not given and not cases and not activities and len(unnamed) == 2:
        unnamed.sort(key=lambda name: _case_likeness(sample[name]))
        activities, cases = unnamed[:1], unnamed[1:]

    def only(option: str, what: str, likely: list[str]) -> list[str]:
        choices = likely[:1] or [name for name in unnamed if sample[name].nunique() > 1]
        if len(choices) == 1:
            unnamed[:] = [name for name in unnamed if name != choices[0]]
            return choices
        raise AmbiguityError(
            f"It is not clear which column holds {what}. Set {option} to one of "
            f"{listed(choices or cells.columns, 12)}.",
            option,
            tuple(choices or cells.columns),
        )

    activity = account.columns(
        "state_columns", cells, lambda: only("state_columns", "the states", activities)
    )
    by_file = [roles.FILE_COLUMN] if roles.FILE_COLUMN in cells and not cases else []
    return account.role(
        "case_column", cells, lambda: by_file or only("case_column", "the case", cases)
    ), activity


def _case_likeness(column: pd.Series) -> tuple[bool, bool, int]:
    """A case's rows tend to be together, its name to hold digits, and cases to be many."""
    codes, values = categories(column)
    together = np.count_nonzero(np.diff(codes)) < len(values)
    return bool(together), all(re.search(r"\d", str(value)) for value in values), len(values)


def _guess_time(sample: pd.DataFrame, names: list[str], groups: np.ndarray) -> list[str]:
    cases = groups[: len(sample)]

    def varies(name: str) -> bool:
        return bool(sample[name].groupby(cases).nunique().max() > 1)

    own = [name for name in names if not name.lower().startswith(("case:", "(case)"))]
    timed = roles.named(own, *roles.TIME) + [name for name in own if holds_times(sample[name])]
    steady = [name for name in timed if not varies(name)]
    # A date that is the same throughout a case, such as a birthday, orders nothing.
    useful = own if len(steady) == len(timed) else [name for name in own if name not in steady]
    if found := roles.time_columns(sample, useful):
        return found
    positions = roles.named(own, roles.POSITION)
    distinct = [
        name
        for name in positions
        if is_number(sample[name])
        and (
            sample[name].groupby(cases).nunique().sum() > 0.9 * len(sample)
            or roles.named([name], "t|ts")
        )
    ]
    return distinct[:1]


def _by_case(cells: pd.DataFrame, groups: np.ndarray, case: list[str]) -> pd.DataFrame:
    """One row a case, of the columns that have one value in each."""
    firsts = first_rows(groups)
    kept = {}
    for name, column in cells.items():
        if name in case:
            kept[name] = column.iloc[firsts].array
        elif _case_rows(column.head(SAMPLE_ROWS), groups[:SAMPLE_ROWS]) is not None:
            if (rows := _case_rows(column, groups)) is not None:
                kept[name] = column.iloc[np.where(rows < 0, firsts, rows)].array
    return pd.DataFrame(kept, index=cells.index[firsts])


def _case_rows(column: pd.Series, groups: np.ndarray) -> np.ndarray | None:
    """A row that gives each case's value (-1 if none does), or None if a case has two values."""
    codes, _ = pd.factorize(column.mask(column.isin(["", "NA"])) if is_text(column) else column)
    known = np.flatnonzero(codes >= 0)
    rows = np.full(groups.max() + 1, -1)
    rows[groups[known]] = known
    return rows if (codes[rows[groups[known]]] == codes[known]).all() else None


def _from_wide(
    cells: pd.DataFrame, sample: pd.DataFrame, account: Account, quoted_states: bool
) -> Sequences:
    options = ("case_column", "weight_column", "label_column")
    taken = [n for o in options if account.given[o] for n in account.role(o, cells, list)]
    steps = account.columns(
        "state_columns", cells, lambda: _guess_steps(sample.drop(columns=taken))
    )
    others = cells.drop(columns=steps)
    ids = roles.named(others.columns, roles.ID, *roles.CASE)
    account.role("case_column", cells, lambda: ids[:1])
    if len(steps) == 1 and (joiner := _joiner(cells[steps[0]].head(SAMPLE_ROWS))):
        account.note(f"Each cell of {listed(steps)} is a sequence, joined by {quoted(joiner)}.")
        events = split_cells(cells[steps[0]].fillna("").str.strip(" []()"), joiner)
    else:
        account.note(
            f"Each row is a sequence, in the {counted(len(steps), 'column')} from "
            f"{quoted(steps[0])} to {quoted(steps[-1])}."
        )
        events = wide_events(cells[steps])
    states.refuse_measurements(events.values)
    events = states.drop_marks(states.merge_spellings(events), account, quoted_states=quoted_states)
    return states.build_sequences(events, account, others, weighted=True)


def wide_events(cells: pd.DataFrame) -> Events:
    codes = np.empty(cells.shape[::-1], np.int32)
    places: dict[object, int] = {}
    for step, (_, column) in enumerate(cells.items()):
        own, values = categories(column)
        states.refuse_measurements(values[:SAMPLE_ROWS].tolist())
        shared = [places.setdefault(value, len(places)) for value in values.tolist()]
        codes[step] = np.array([*shared, MISSING], np.int32)[own]
    return Events(codes.T.ravel(), list(places), np.full(len(cells), cells.shape[1]))


def _guess_steps(sample: pd.DataFrame) -> list[str]:
    steps = step_columns(sample)
    if len(steps) < LEAST_STEPS:
        steps = packed_column(sample) or steps
    if steps:
        return steps
    for _, column in sample.items():
        states.refuse_measurements(column.dropna().unique().tolist())
    raise InputError(
        f"Found no sequences in the columns {listed(sample.columns)}. Set state_columns to those "
        "that hold the states, and for an event log also case_column."
    )


def _joiner(column: pd.Series) -> str | None:
    """What parts the states, if each cell holds a whole sequence."""
    if is_text(column) and not holds_times(column):
        for joiner in JOINERS:
            if column.str.contains(joiner, regex=False).mean() > 1 / 3:
                return joiner
    return None


def packed_column(sample: pd.DataFrame) -> list[str]:
    """The column whose every cell is a sequence: a few words make up its many values."""
    likely = roles.named(sample.columns, SEQUENCE)
    for name in dict.fromkeys([*likely, *sample.columns[:SAMPLE_ROWS]]):
        if joiner := _joiner(column := sample[name].dropna()):
            named = name in likely and not case_columns(sample, [name])
            if named or few_words_many_cells(column, joiner):
                return [name]
    return []


def step_columns(sample: pd.DataFrame) -> list[str]:
    """The columns that hold one step each: they are numbered alike, or share their values."""
    values = {
        str(name): set(categories(column)[1].tolist())
        for name, column in sample.items()
        if roles.is_category(column) and name != roles.FILE_COLUMN
    }
    families = defaultdict(list)
    for name in values:
        families[re.sub(rf"(?i)\d+|(?<![a-z]){MONTH}", "#", name)].append(name)
    numbered = [
        _family_steps(sample, names, values) for names in families.values() if len(names) > 1
    ]
    unclaimed = set(roles.named(values, roles.ID, roles.WEIGHT, *roles.LABEL))
    runs: list[list[str]] = [[]]
    seen: set[object] = set()
    for name in sample.columns:
        own = set() if name in unclaimed else values.get(name, set()) - states.ABSENT
        if 2 * len(own & seen) < min(len(own), len(seen)) or not own or _is_key(sample[name]):
            runs.append([])
            seen = set()
        if own and not _is_key(sample[name]):
            runs[-1].append(name)
            seen |= own

    def merit(names: list[str]) -> tuple[bool, int, bool]:
        words = {str(value).lower() for name in names for value in values[name]}
        return not words <= YES_OR_NO, len(names), not is_number(sample[names[0]])

    family = max((names for names in numbered if len(names) > 1), key=merit, default=[])
    run = max((names for names in runs if len(names) > 1), key=merit, default=[])
    if not family or not run:
        return family or run
    rival = merit(run) > merit(family) and (len(family) < LEAST_STEPS or not merit(family)[0])
    return run if rival else family


def _is_key(column: pd.Series) -> bool:
    return len(column) >= roles.LEAST_COUNT and not column.hasnans and column.is_unique


def _family_steps(sample: pd.DataFrame, names: list[str], values: dict[str, set]) -> list[str]:
    """A family of numbered columns in the order of their numbers, less a leading id."""
    columns_with = Counter(value for name in names for value in values[name])
    shared = [np.mean([columns_with[value] > 1 for value in values[name]] or 1) for name in names]
    first = names[0]
    if _is_key(sample[first]) and shared[0] < 1 / 2:
        names = names[1:]
    # Each step of a funnel has states of its own, but then they are all words.
    if not any(shared) and len({is_number(sample[name]) for name in names}) > 1:
        return []
    numbers = [re.findall(r"\d{1,18}", name) for name in names]
    if all(len(found) == 1 for found in numbers) and not re.search(f"(?i){MONTH}", first):
        order = [int(found[0]) for found in numbers]
        # Pivoting sorts t10 before t2; years such as 98, 99, 00 are left as they stand.
        if names == sorted(names) or order == sorted(order, reverse=True):
            return [name for _, name in sorted(zip(order, names, strict=True))]
    return names
