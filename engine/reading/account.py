"""The record of one reading: what was asked for, what was decided, and why."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from engine.errors import InputError
from engine.reading.options import JOIN, NO_COLUMN, Reading
from engine.words import joined, shortened


class Account:
    """The options that were given, the value that each took, and the notes so far."""

    def __init__(self, options: Reading) -> None:
        self.given = options.values()
        self.taken = dict(self.given)
        self._guesses: dict[str, Any] = {}
        self._notes: dict[str, None] = {}

    def note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def choose(self, option: str, guess: Callable[[], Any]) -> Any:
        """The option's given value, or else the guess."""
        if self.given[option] is not None:
            return self.given[option]
        value = guess()
        # Where files read together differ, no one value would read them all again.
        agreed = self._guesses.setdefault(option, value) == value
        self.taken[option] = value if agreed else None
        if not agreed:
            self._guesses[option] = object()
        return value

    def role(self, option: str, frame: pd.DataFrame, guess: Callable[[], list[str]]) -> list[str]:
        """The columns that play one role together, such as a date and a time of day."""
        value = self.choose(option, lambda: JOIN.join(guess()) or NO_COLUMN)
        if value in frame.columns:
            return [value]
        if value.lower() in (NO_COLUMN, ""):
            return []
        return [_column(frame, name, option) for name in value.split(JOIN)]

    def columns(
        self, option: str, frame: pd.DataFrame, guess: Callable[[], list[str]]
    ) -> list[str]:
        """The columns that a list option names; "first..last" stands for a run of them."""
        found: list[str] = []
        for name in self.choose(option, guess):
            if name in frame.columns or ".." not in name:
                found.append(_column(frame, name, option))
            else:
                first, last = (_column(frame, end, option) for end in name.split("..", 1))
                found += list(frame.loc[:, first:last].columns)
        if not found:
            raise InputError(f"{option} names no column. Choose from {listed(frame.columns)}.")
        return list(dict.fromkeys(found))

    def given_columns(self, option: str, frame: pd.DataFrame) -> list[str]:
        """The columns that an option was given; none if it is left to be guessed."""
        if not (value := self.given[option]):
            return []
        return (self.columns if isinstance(value, list) else self.role)(option, frame, list)

    def record(self) -> dict[str, Any]:
        """The fields that the account fills in on the data."""
        return {"notes": tuple(self._notes), "reading": dict(self.taken)}


def _column(frame: pd.DataFrame, name: str, option: str) -> str:
    if name in frame.columns:
        return name
    for column in frame.columns:
        if column.casefold() == name.strip().casefold():
            return column
    raise InputError(
        f"There is no column {quoted(name)} for {option}. Choose from {listed(frame.columns, 30)}."
    )


def quoted(value: object, longest: int = 40) -> str:
    """A piece of the user's text, safe to print and short enough for a sentence."""
    return repr(shortened(str(value), longest))


def listed(values: Iterable[object], most: int = 6) -> str:
    """Name a few values, and count the rest."""
    every = list(values)
    more = [f"{len(every) - most:,} more"] if len(every) > most else []
    return joined([quoted(value) for value in every[:most]] + more)
