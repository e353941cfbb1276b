"""Event logs: one row an event, with its case, its activity and usually its time."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import Sequences
from engine.errors import AmbiguityError, InputError
from engine.reading import roles, states
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import categories, is_number, is_text, typed
from engine.reading.groups import Groups, first_rows, group_order, group_rows, time_order
from engine.reading.options import NO_COLUMN
from engine.reading.states import Events
from engine.reading.times import holds_times, read_times

ROUND = r"(session|visit|journey|sequence|seq|order)( (id|no|nr|num|number))?"
"""Often counted afresh for each person, and then no case by itself."""
DISTINCT_SHARE = 0.9  # A column of positions repeats no more than the rest within a case.


def from_log(cells: pd.DataFrame, sample: pd.DataFrame, account: Account) -> Sequences:
    case, activity = _case_and_activity(cells, sample, account)
    groups = _case_numbers(cells[case], account)
    free = [name for name in cells.columns if name not in case + activity]
    time = account.role("time_column", cells, lambda: _guess_time(sample[free], groups))
    if time:
        times = read_times(typed(cells[time], account), account, lambda t: time_order(t, groups))
        order = time_order(times, groups)
    else:
        order = group_order(groups)
    account.note(
        f"Each row is an event: its case is {listed(case) or 'the whole file'}, its state is "
        f"{listed(activity)}, and {listed(time) or 'the file'} gives the order."
    )
    column = cells[activity[0]]
    for name in activity[1:]:
        column = column.astype("str") + "+" + cells[name].astype("str")
    events = Events.of(column, np.bincount(groups))
    states.refuse_measurements(events.values)
    events = replace(events, codes=events.codes[order])
    if account.choose("missing_marks", list):
        events = states.drop_marks(events, account)
    others = [name for name in cells.columns if name not in activity + time]
    described = _by_case(cells[others], groups, case, len(sample))
    return states.build_sequences(events, account, described)


def _case_and_activity(
    cells: pd.DataFrame, sample: pd.DataFrame, account: Account
) -> tuple[list[str], list[str]]:
    """By name if possible; else by content where only two columns could be meant; else ask."""
    options = ("case_column", "state_columns", "time_column")
    given = [name for option in options for name in account.given_columns(option, cells)]
    taken = {*given, *roles.time_columns(sample, sample.columns), roles.FILE_COLUMN}
    free = [name for name in sample.columns if name not in taken]
    activities = [n for n in roles.named(free, *roles.ACTIVITY) if roles.is_category(sample[n])]
    cases = _named_case(cells, sample, [name for name in free if name not in activities])
    taken |= {*activities, *cases, *roles.named(free, roles.POSITION)}
    others = [name for name in free if name not in taken and roles.repeats(sample[name])]
    others = [name for name in others if sample[name].nunique() > 1]
    if len(others) == 2 and not (given or cases or activities):
        activity, case = sorted(others, key=lambda name: _case_likeness(sample[name]))
        activities, cases = [activity], [case]
    activities = account.columns(
        "state_columns", cells, lambda: activities[:1] or _only(others or free, "state_columns")
    )
    others = [name for name in others if name not in activities]
    cases = cases or [roles.FILE_COLUMN] * (roles.FILE_COLUMN in cells)
    choices = others or [*(name for name in free if name not in activities), NO_COLUMN]
    return account.role(
        "case_column", cells, lambda: cases or _only(choices, "case_column")
    ), activities


def _only(choices: list[str], option: str) -> list[str]:
    if len(choices) == 1:
        return choices
    if not choices:
        raise InputError(f"No column can serve as {option}. Check the layout and the header row.")
    raise AmbiguityError(
        f"It is not clear which column holds the {option.partition('_')[0]}. Set {option} to one "
        f"of {listed(choices, 12)}.",
        option,
        tuple(choices),
    )


def _named_case(cells: pd.DataFrame, sample: pd.DataFrame, names: list[str]) -> list[str]:
    named = roles.named(names, *roles.CASE)
    repeated = [name for name in named if roles.repeats(sample[name]) or roles.repeats(cells[name])]
    first, *others = repeated or roles.named(named, roles.CASE[0]) or [""]
    if others and roles.named([first], ROUND) and is_number(sample[first]):
        pairs = sample[[others[0], first]]
        if pairs.groupby(first)[others[0]].nunique().max() > 1 and sample[first].min() <= 1:
            return [others[0], first] if pairs.duplicated().any() else others[:1]
    return [first] if first else []


def _case_likeness(column: pd.Series) -> tuple[bool, bool, int]:
    """A case's rows tend to be together, its name to hold digits, and cases to be many."""
    codes, values = categories(column)
    together = np.count_nonzero(np.diff(codes)) < len(values)
    return bool(together), all(re.search(r"\d", str(value)) for value in values), len(values)


def _case_numbers(keys: pd.DataFrame, account: Account) -> Groups:
    for name, column in keys.items():
        if (blank := (column.isna() | (column == "")).to_numpy()).any():
            # Blanks continue the case above only if each case is named once, as merged cells are.
            if blank[0] or not column[~blank].is_unique:
                raise InputError(
                    f"Row {keys.index[blank][0]} has no case in column {quoted(name)}. Fill it in "
                    "or remove the row. If pandas read the file, pass keep_default_na=False."
                )
            account.note(f"An empty cell in {quoted(name)} continues the case above it.")
    return group_rows(keys)


def _guess_time(sample: pd.DataFrame, groups: Groups) -> list[str]:
    def distinct(name: str) -> pd.Series:
        return sample[name].groupby(groups[: len(sample)]).nunique()

    own = [name for name in sample.columns if not name.lower().startswith(("case:", "(case)"))]
    timed = {*roles.named(own, *roles.TIME), *(name for name in own if holds_times(sample[name]))}
    # A date that is the same throughout a case, such as a birthday, orders nothing.
    steady = {name for name in timed if distinct(name).max() <= 1}
    varying = roles.time_columns(sample, [name for name in own if name not in steady])
    positions = [
        name
        for name in roles.named(own, roles.POSITION, ROUND)
        if is_number(sample[name])
        and (roles.named([name], "t|ts") or distinct(name).sum() > DISTINCT_SHARE * len(sample))
    ]
    return varying or positions[:1] or roles.time_columns(sample, own)


def _by_case(cells: pd.DataFrame, groups: Groups, case: list[str], trial: int) -> pd.DataFrame:
    """One row a case, of the columns with one value in each. `trial` rows rule most others out."""
    firsts = first_rows(groups)
    kept = {}
    for name, column in cells.items():
        rows = firsts if name in case else _case_rows(column.head(trial), groups[:trial])
        if rows is not None and name not in case:
            rows = _case_rows(column, groups)
        if rows is not None:
            kept[name] = column.array.take(np.where(rows < 0, firsts, rows))
    return pd.DataFrame(kept, index=cells.index[firsts])


def _case_rows(column: pd.Series, groups: Groups) -> NDArray[np.intp] | None:
    """A row that gives each case's value (-1 if none does), or None if a case has two values."""
    codes, _ = pd.factorize(column.mask(column.isin(["", "NA"])) if is_text(column) else column)
    known = np.flatnonzero(codes >= 0)
    rows = np.full(groups.max() + 1, -1)
    rows[groups[known]] = known
    return rows if (codes[rows[groups[known]]] == codes[known]).all() else None
