"""Wide tables: one row a sequence, with a column a step or the whole sequence in one cell."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from engine.data import MISSING, Sequences
from engine.errors import InputError
from engine.reading import roles, states
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import categories, is_number, is_text
from engine.reading.lines import few_words_many_cells, split_cells
from engine.reading.states import Events
from engine.reading.threads import threaded
from engine.reading.times import MONTH, holds_times
from engine.words import counted

LEAST_STEPS = 3  # Two numbered columns, such as address1 and address2, are not yet a sequence.
PACKED = r"(state |event |click |page )?(sequences?|seq|path|trace|variant|journey|states|events)"
SPELL = r"\(([^,()]+),([0-9]{1,3})\)-?"
"""TraMineR's "(school,12)": a state, and how many steps it lasts."""
JOINERS = ("->", "→", ">", "|", ";", ",", " ", "-")
YES_OR_NO = {"yes", "no", "true", "false", "y", "n"}

Vocabularies = dict[str, set[object]]
"""The distinct values of each column that could hold states."""


def from_wide(
    cells: pd.DataFrame, sample: pd.DataFrame, account: Account, quoted_states: bool
) -> Sequences:
    options = ("case_column", "weight_column", "label_column")
    free = sample.drop(columns=[n for o in options for n in account.given_columns(o, cells)])
    steps = account.columns("state_columns", cells, lambda: _guess_steps(free))
    others = cells.drop(columns=steps)
    account.role("case_column", cells, lambda: roles.named(others, roles.ID, *roles.CASE)[:1])
    if len(steps) == 1 and (joiner := _joiner(sample[steps[0]])):
        account.note(f"Each cell of {listed(steps)} is a sequence.")
        column = cells[steps[0]].fillna("")
        if column.str.match(SPELL).all():
            column = column.str.replace(SPELL, lambda m: f"{m[1]}\n" * int(m[2]), regex=True)
            joiner = "\n"
        events = split_cells(column.str.strip(" []()\n"), joiner)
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
    for step, (own, distinct) in enumerate(threaded(categories, [c for _, c in cells.items()])):
        states.refuse_measurements(values := distinct.tolist())
        shared = [places.setdefault(value, len(places)) for value in values]
        np.take(np.array([*shared, MISSING], np.int32), own, out=codes[step], mode="wrap")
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
    """The column whose every cell is a sequence, by its name or by its make-up."""
    likely = roles.named(sample.columns, PACKED)
    one_a_row = not any(roles.repeats(sample[n]) for n in roles.named(sample, *roles.CASE[:3]))
    for name in dict.fromkeys([*likely, *sample.select_dtypes("str")]):
        joiner = _joiner(column := sample[name].dropna())
        if joiner and ((name in likely and one_a_row) or few_words_many_cells(column, joiner)):
            return [name]
    return []


def step_columns(sample: pd.DataFrame) -> list[str]:
    """The columns that hold one step each: they are numbered alike, or share their values."""
    words = {
        str(name): set(categories(column)[1].tolist())
        for name, column in sample.items()
        if roles.is_category(column) and name != roles.FILE_COLUMN
    }

    def merit(names: list[str]) -> tuple[bool, int, bool]:
        spelt = {str(value).lower() for name in names for value in words[name]}
        return not spelt <= YES_OR_NO, len(names), bool(names) and not is_number(sample[names[0]])

    family = max(_families(sample, words), key=merit, default=[])
    if len(family) >= LEAST_STEPS and merit(family)[0]:
        return family
    return max([family, *_runs(sample, words)], key=merit)


def _families(sample: pd.DataFrame, words: Vocabularies) -> list[list[str]]:
    """Columns whose names differ only in a number or a month, less a leading id."""
    by_pattern = defaultdict(list)
    for name in words:
        by_pattern[re.sub(rf"(?i)\d+|(?<![a-z]){MONTH}", "#", name)].append(name)
    families = []
    for names in by_pattern.values():
        columns_with = Counter(value for name in names for value in words[name])
        shared = [np.mean([columns_with[value] > 1 for value in words[n]] or 1) for n in names]
        steps = names[1:] if shared[0] < 1 / 2 and _is_key(sample[names[0]]) else names
        # Each step of a funnel has states of its own, but then they are all of one kind.
        if len(steps) > 1 and (any(shared) or len({is_number(sample[n]) for n in steps}) == 1):
            families.append(_in_step_order(steps))
    return families


def _in_step_order(names: list[str]) -> list[str]:
    numbers = [re.findall(r"\d{1,18}", name) for name in names]
    if any(len(found) != 1 for found in numbers) or re.search(f"(?i){MONTH}", names[0]):
        return names
    steps = [int(found[0]) for found in numbers]
    # Pivoting sorts t10 before t2; years such as 98, 99, 00 are left as they stand.
    if names == sorted(names) or steps == sorted(steps, reverse=True):
        return [name for _, name in sorted(zip(steps, names, strict=True))]
    return names


def _runs(sample: pd.DataFrame, words: Vocabularies) -> list[list[str]]:
    """Neighbouring columns that share most of their values."""
    bookkeeping = set(roles.named(words, roles.ID, roles.WEIGHT, *roles.LABEL))
    runs: list[list[str]] = [[]]
    seen: set[object] = set()
    for name in sample.columns:
        usable = name in words and name not in bookkeeping and not _is_key(sample[name])
        own = words[name] - states.ABSENT if usable else set()
        if not own or 2 * len(own & seen) < min(len(own), len(seen)):
            runs.append([])
            seen = set()
        if own:
            runs[-1].append(name)
            seen |= own
    return [run for run in runs if len(run) > 1]


def _is_key(column: pd.Series) -> bool:
    return len(column) >= roles.LEAST_COUNT and not column.hasnans and column.is_unique
