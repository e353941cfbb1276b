"""Data frames to sequences: a wide table has one a row, and a log has one event a row."""

import pandas as pd

from engine.data import Sequences
from engine.errors import InputError
from engine.reading import roles
from engine.reading.account import Account
from engine.reading.cells import typed
from engine.reading.logs import from_log
from engine.reading.options import NO_COLUMN, SequenceReading
from engine.reading.wide import LEAST_STEPS, from_wide, packed_column, step_columns

SAMPLE_ROWS = 2_000
WIDEST_LOG = 200  # Columns; a wider table is a log only if its names say so.


def from_frame(cells: pd.DataFrame, account: Account, *, quoted_states: bool = False) -> Sequences:
    if cells.empty:
        raise InputError("There are no sequences. Give at least one row and one column.")
    sample = sample_of(cells, account)
    layout = account.choose("layout", lambda: "log" if _is_log(sample, account) else "wide")
    if layout in ("log", "xes"):
        return from_log(cells, sample, account)
    if layout not in ("wide", "lines"):
        raise InputError(f"A table cannot be read as {layout}. Set layout to wide or log.")
    return from_wide(cells, sample, account, quoted_states)


def sample_of(cells: pd.DataFrame, account: Account) -> pd.DataFrame:
    """The first rows, typed for guessing only."""
    aside = Account(SequenceReading(decimal=account.given["decimal"]))
    return typed(cells.head(SAMPLE_ROWS), aside, ask=False)


def _is_log(sample: pd.DataFrame, account: Account) -> bool:
    if account.given["time_column"] not in (None, NO_COLUMN):
        return True
    dated = bool(roles.time_columns(sample, sample.columns))
    if chosen := account.given_columns("state_columns", sample):
        if len(chosen) == 1:
            return packed_column(sample) != chosen
        cases = account.given_columns("case_column", sample)
        cases = cases or roles.named(sample.columns, *roles.CASE)[:dated]
        return len(chosen) < LEAST_STEPS and any(roles.repeats(sample[name]) for name in cases)
    cases = roles.named(sample.columns, *roles.CASE)
    activity = bool(roles.named(sample.columns, *roles.ACTIVITY[:2]))
    repeated = any(roles.repeats(sample[name]) for name in cases)
    if activity and dated and repeated:
        return True
    if sample.shape[1] > WIDEST_LOG:
        return False
    steps = step_columns(sample)
    if len(steps) >= LEAST_STEPS or packed_column(sample):
        return False
    repeating = sum(roles.repeats(column) for _, column in sample.items())
    # Where rows are in order of time, no case need come up twice among the first.
    return (activity and (dated or repeated)) or (repeating >= 2 and (dated or not steps))
