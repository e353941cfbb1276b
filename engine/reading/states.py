"""Cells of states to sequences: what every layout shares."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import MISSING, Sequences
from engine.errors import InputError
from engine.reading import limits, roles
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import LONGEST, as_floats, categories, natural_order, typed
from engine.reading.tables import faithful_rows
from engine.words import counted

VOID = {"*", "%", "NaN", "nan", "<NA>", "#N/A"}
"""TraMineR's, pandas' and spreadsheets' marks for no state."""
ABSENT = {"NA", "N/A", "n/a", "NULL", "null", "None", "?", ".", "-"}
"""These may be states, so they count as missing only on evidence."""
PADDING = ABSENT | {"0", "-1", "-9", "-99", "-999", "PAD", "pad", "<pad>", "<PAD>", "_"}
MOST_FRACTIONS = 30  # More distinct fractions than this are measurements, not codes.


@dataclass(frozen=True)
class Events:
    """Sequences before their states are settled: `codes` index `values`, or are MISSING."""

    codes: NDArray[np.integer]
    values: list[Any]
    lengths: NDArray[np.integer]

    @classmethod
    def of(cls, cells: pd.Series, lengths: NDArray[np.integer]) -> "Events":
        codes, values = categories(cells)
        return cls(codes, values.tolist(), lengths)

    def without(self, marks: set[str]) -> "Events":
        """With the marked values missing."""
        keep = [place if str(v) not in marks else MISSING for place, v in enumerate(self.values)]
        return replace(self, codes=np.array([*keep, MISSING], np.int32)[self.codes])


def drop_marks(events: Events, account: Account, *, quoted_states: bool = False) -> Events:
    """Make missing whatever a file writes where it has no state."""
    marks = account.choose("missing_marks", lambda: _guess_marks(events, quoted_states))
    if found := [value for value in events.values if str(value) in marks]:
        account.note(f"Read {listed(found)} as no state.")
        events = events.without(set(marks))
    if "NA" in events.values and "NA" not in marks:
        account.note("Read 'NA' as a state. If it means missing, add it to missing_marks.")
    return events


def _guess_marks(events: Events, quoted_states: bool) -> list[str]:
    words = [str(value) for value in events.values]
    lengths = events.lengths
    if len(lengths) < 2 or lengths.min() != lengths.max() or not (VOID | PADDING) & set(words):
        return []
    grid = events.codes.reshape(len(lengths), -1)
    marks = VOID & set(words)
    if (grid[:, -1] == MISSING).any():  # Empty cells do the padding here.
        return sorted(marks)
    others = [word for word in words if word not in VOID | ABSENT]
    numeric = all(re.fullmatch(r"-?(0|[1-9]\d*)(\.0)?", word) for word in others)
    for word in PADDING & set(words):
        here = grid == words.index(word)
        left = (here[:, :-1] & ~here[:, 1:]).sum()
        stayed = (here[:, :-1] & here[:, 1:]).sum()
        pads = not left and stayed and not here[:, 0].all() and len(others) > 2 - (word in ABSENT)
        if word in ABSENT:
            entered = (~here[:, :-1] & here[:, 1:]).sum()
            pads = (left <= entered / 2 and stayed) or not (left and entered)
            pads = pads or numeric or (quoted_states and word == "NA")
        if pads and others:
            marks.add(word)
    return sorted(marks)


def refuse_measurements(values: list[Any]) -> None:
    words = [str(value)[:LONGEST] for value in values[:1000]]
    fractions = [word for word in words if re.fullmatch(r"-?\d*[.,]0*[1-9]\d*(e.\d+)?", word)]
    if len(fractions) > max(MOST_FRACTIONS, len(words) / 2):
        raise InputError(
            f"Values such as {listed(fractions[:2])} are measurements, not states. Look for "
            "manifolds or motifs in them, or set layout to sax to turn a time series into states."
        )


def merge_spellings(events: Events) -> Events:
    """Make one state of 3 and 3.0, which is how pandas writes a column that has empty cells."""
    if not all(re.fullmatch(r"-?\d+(\.0+)?|\D*", str(value)) for value in events.values):
        return events
    whole = [
        int(v)
        if isinstance(v, float)
        else re.sub(r"(?<=\d)\.0+$", "", v)
        if isinstance(v, str)
        else v
        for v in events.values
    ]
    if list(map(str, whole)) == list(map(str, events.values)):
        return events
    codes, values = pd.factorize(pd.Series(whole, dtype=object))
    return Events(np.append(codes, MISSING)[events.codes], values.tolist(), events.lengths)


def build_sequences(
    events: Events, account: Account, cells: pd.DataFrame | None = None, *, weighted: bool = False
) -> Sequences:
    """Order the states, cut the padding, and attach `cells`: one row of other columns a sequence.

    Only in `weighted` layouts is a column taken for weights because of its name.
    """
    states, codes = _ordered(events)
    spellings = pd.Series(map(str, states)).str.lower().str.rstrip(".")
    if (alike := spellings.duplicated(keep=False)).any():
        twins = listed(state for state, twin in zip(states, alike, strict=True) if twin)
        account.note(f"{twins} are spelt differently, so they are different states.")
    codes, offsets = _unpadded(codes, events.lengths, account)
    if cells is None or not cells.shape[1]:
        for option in ("weight_column", "label_column"):
            account.role(option, pd.DataFrame(), list)
        return Sequences(states=states, events=codes, offsets=offsets, **account.record())
    frame = typed(cells, account, ask=False)
    weight = account.role("weight_column", frame, lambda: _guess_weight(frame) * weighted)
    label = account.role("label_column", frame, lambda: roles.label_column(frame, frame.columns))
    truth, names = roles.true_labels(frame[label[0]]) if label else (None, ())
    account.note(f"Kept {listed(frame.columns)} beside the sequences.")
    if label:
        account.note(f"Column {quoted(label[0])} is the known answer.")
    weights = _weights(frame[weight[0]], account) if weight else None
    return Sequences(
        states=states,
        events=codes,
        offsets=offsets,
        weights=weights,
        rows=faithful_rows(cells, frame),
        truth=truth,
        truth_names=names,
        **account.record(),
    )


def _ordered(events: Events) -> tuple[tuple[Any, ...], NDArray[np.int32]]:
    """The states that occur, in an order that no layout or row order changes, and their codes."""
    used = np.zeros(len(events.values) + 1, bool)
    used[events.codes[: 2**16]] = True
    if not used[:-1].all():
        used[events.codes] = True
    places = np.flatnonzero(used[:-1]).tolist()
    if not places:
        raise InputError("There are no events. Give at least one sequence with a state in it.")
    remedy = "Check that states are not ids or measurements, or merge the rare ones."
    limits.check(len(places), limits.STATES, "distinct states", remedy)
    places.sort(key=lambda place: natural_order(events.values[place]))
    states = tuple(events.values[place] for place in places)
    if places == list(range(len(places))):
        return states, events.codes.astype(np.int32, copy=False)
    renumbered = np.full(len(used), MISSING, np.int32)
    renumbered[places] = np.arange(len(places))
    return states, renumbered[events.codes]


def _unpadded(
    codes: NDArray[np.int32], lengths: NDArray[np.integer], account: Account
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Cut the missing states that end each sequence."""
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    if codes.min() == MISSING:
        known = np.flatnonzero(codes != MISSING)
        last = np.append(known, -1)[np.searchsorted(known, offsets[1:]) - 1]
        kept = np.maximum(last + 1 - offsets[:-1], 0)
        runs = np.column_stack([kept, lengths - kept]).ravel()
        codes = codes[np.repeat(np.tile([True, False], len(kept)), runs)]
        offsets = np.concatenate([[0], np.cumsum(kept)])
        if gaps := len(codes) - len(known):
            account.note(f"No transition is counted across {counted(gaps, 'missing state')}.")
    if empty := int(np.count_nonzero(offsets[1:] == offsets[:-1])):
        account.note(f"Found no events in {counted(empty, 'sequence')}.")
    return codes, offsets


def _guess_weight(frame: pd.DataFrame) -> list[str]:
    names = roles.named(frame.columns, roles.WEIGHT)
    # A weight in kilograms, or one beside a height, is a body's.
    if roles.named(frame.columns, r"height\b.*|bmi"):
        return []
    return [name for name in names if frame[name].dtype.kind in "if" and name[-1] not in ")]"][:1]


def _weights(column: pd.Series, account: Account) -> NDArray[np.float64]:
    weights = as_floats(column, account).copy()
    if (bad := ~np.isfinite(weights) | (weights < 0)).any() or not weights.any():
        raise InputError(
            f"The weight in row {column.index[bad.argmax()]} of column {quoted(column.name)} is "
            "empty or not positive. Mend it, or set weight_column to none."
        )
    account.note(f"Weighted each sequence by {quoted(column.name)}.")
    # A survey's weights sum to its population, but the evidence is only that of the sample.
    if not roles.is_whole(column) and not 1 / 2 < weights.mean() < 2:
        account.note("Scaled the weights to average 1, since they are not counts.")
        weights /= weights.mean()
    return weights
