"""A data frame to a time series."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import Series
from engine.errors import InputError
from engine.reading import limits, roles
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import categories, is_number, typed
from engine.reading.grid import unique_names
from engine.reading.groups import (
    Groups,
    Times,
    filled,
    first_rows,
    group_order,
    group_rows,
    time_order,
)
from engine.reading.times import read_times
from engine.words import counted

USUAL_STEP = 0.95  # This quantile of the steps covers jitter, weekends and months' lengths.
GAP_FACTOR = 1.75  # Just under two steps, so that one lost frame of a steady signal is a gap.
LEAST_RECORDING = 8  # Frames on average: shorter groups of rows are not recordings.
GAP_ROWS = 3  # Fewer blank rows are spacing; more are frames that were lost.
BACKGROUND = {"none", "background", "rest", "idle", "silence", "other"}
CHANNEL = "(channel|variable|metric|signal|tag|parameter|measurement|field|sensor)( (name|id))?"
VALUE = "value|reading|wert"


def build_series(cells: pd.DataFrame, account: Account) -> Series:
    if len(cells) == 1 and account.taken["header_row"] == 0 and cells.shape[1] >= LEAST_RECORDING:
        account.note("Read the only row as the frames of one channel.")
        cells = pd.DataFrame({"x1": cells.iloc[0].to_numpy()})
    cells = _side_by_side(cells, account)
    frame = typed(cells, account)
    given = account.given_columns("channels", frame)
    free = [name for name in frame.columns if name not in given]
    time = account.role("time_column", frame, lambda: guess_time(frame, free))
    free = [name for name in free if name not in time]
    label = account.role(
        "label_column", frame, lambda: roles.label_column(frame, free, "activity|gesture|exercise")
    )
    free = [name for name in free if name not in label]
    keys = account.role("recording_column", frame, lambda: _guess_recording(frame, free, time))
    channels = account.columns(
        "channels", frame, lambda: roles.measurements(frame, time + label + keys, account, 1)
    )
    check_size(len(frame), len(channels))
    values = roles.value_matrix(frame, channels, account)
    account.note(f"The signal has {counted(len(channels), 'channel')}: {listed(channels)}.")
    groups = group_rows(cells[keys])
    firsts = cells[keys].iloc[first_rows(groups)].astype("str").fillna("").to_numpy()
    names = [" ".join(words).strip() or "recording" for words in firsts]
    if keys:
        account.note(f"Told {counted(len(names), 'recording')} apart by {listed(keys)}.")
    times = None
    if time:
        times = read_times(frame[time], account, lambda t: np.concatenate(_arrange(t, groups)))
        times = filled(times, groups)
        order, offsets = _arrange(times, groups)
        _note_times(time, order, len(offsets) - 1 - len(names), groups, account)
    else:
        order, offsets = _in_file_order(frame.index.to_numpy(), groups, account)
    truth, truth_names = _spans(frame[label[0]], order, offsets) if label else (None, ())
    if label:
        account.note(f"Column {quoted(label[0])} is the known answer, and is not a channel.")
    if (order[1:] <= order[:-1]).any():
        values, times = values[order], None if times is None else times[order]
        values[order < 0] = np.nan
    starts = groups[order[offsets[:-1]]]
    return Series(
        values=values,
        channels=tuple(channels),
        offsets=offsets,
        recordings=tuple(names[group] for group in starts) if len(starts) > 1 else (),
        times=times,
        time_name=" ".join(time) or "frame",
        truth=truth,
        truth_names=truth_names,
        **account.record(),
    )


def check_size(frames: int, channels: int) -> None:
    limits.check(frames, limits.FRAMES, "frames", "Read a part, or lower the sampling rate.")
    limits.check(channels, limits.CHANNELS, "channels", "Give one row a frame, or fewer channels.")


def _side_by_side(cells: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Give each channel its own column, where rows are time, channel and value."""
    channel, value = (roles.named(cells.columns, role)[:1] for role in (CHANNEL, VALUE))
    rest = [name for name in cells if name not in channel + value + roles.named(cells, "units?")]
    if not (channel and value and rest) or account.given["recording_column"] == channel[0]:
        return cells
    frames, (places, names) = group_rows(cells[rest]), categories(cells[channel[0]])
    shape = frames.max() + 1, len(names)
    if places.min() < 0 or not 1 < shape[1] <= 2 * len(cells) / shape[0]:
        return cells
    rows = np.full(shape, -1)
    rows[frames, places] = np.arange(len(cells))
    if np.count_nonzero(rows >= 0) < len(cells):
        return cells
    account.note(f"Made a channel of each {quoted(channel[0])}.")
    columns = [cells[value[0]].array.take(own, allow_fill=True) for own in rows.T]
    spread = dict(zip(unique_names([*rest, *names])[len(rest) :], columns, strict=True))
    return cells[rest].iloc[first_rows(frames)].assign(**spread)


def guess_time(frame: pd.DataFrame, names: list[str]) -> list[str]:
    if found := roles.time_columns(frame, names):
        return found
    numbers = [name for name in names if is_number(frame[name])]
    if len(numbers) < 2 and len(names) == frame.shape[1]:
        return []
    for name in roles.named(numbers, roles.STEP):
        if roles.runs_like_time(frame[name]):
            return [name]
    # Under any name, a first column that ticks steadily is a clock.
    first = frame.iloc[:, 0]
    if first.name in numbers and len(first) >= roles.LEAST_COUNT and not roles.counts_rows(first):
        steps = np.diff(first.to_numpy(float))
        if (steps > 0).all() and np.isclose(steps, np.median(steps), rtol=0.2).mean() > 0.9:
            return [] if roles.named([str(first.name)], roles.ID) else [str(first.name)]
    return []


def _guess_recording(frame: pd.DataFrame, names: list[str], time: list[str]) -> list[str]:
    """The columns that part the rows into long blocks, or that explain why times repeat."""
    likely = roles.named(names, roles.RECORDING, roles.ID)
    words = [name for name in names if time and not is_number(frame[name])]
    candidates = [name for name in dict.fromkeys(likely + words) if roles.is_category(frame[name])]
    if not candidates:
        return []
    instants = group_rows(frame[time]).astype(np.int64)
    repeats = len(frame) - 1 - instants.max() if time else 0
    keys: list[str] = []
    count = 1
    for name in candidates:
        groups = group_rows(frame[[*keys, name]])
        found, least = groups.max() + 1, 1 if name == roles.FILE_COLUMN else LEAST_RECORDING
        if not count < found <= len(frame) / least:
            continue
        left = len(frame) - len(pd.unique(instants * found + groups)) if repeats else 0
        blocks = np.count_nonzero(np.diff(groups)) < len(frame) / least
        # Shuffled rows form no blocks, but the name of a recording column is still believed.
        if left < repeats / 10 or (name in likely and (blocks or name in words)):
            keys, count, repeats = [*keys, name], found, left
    return keys


def _arrange(times: Times, groups: Groups) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The rows in order, and where each unbroken stretch of them starts and the last ends."""
    times = filled(times, groups)
    if pd.isna(times).all():
        raise InputError("The time column is empty. Set time_column to another, or to none.")
    steps = np.diff(times)
    if len(steps) and not groups.any() and steps.max() < steps.min() * GAP_FACTOR:
        return np.arange(len(times)), np.array([0, len(times)])
    order = time_order(times, groups)
    steps = np.diff(times[order]).astype(float)
    within = np.diff(groups[order]) == 0
    if (steps[within] == 0).any():
        # A clock that starts again gives repeated times; sorting would shuffle two takes together.
        as_written = group_order(groups)
        written = np.diff(times[as_written]).astype(float)
        restarts = np.count_nonzero(written[within] < 0)
        repeats = np.count_nonzero(steps[within] == 0) - np.count_nonzero(written[within] == 0)
        if 0 < restarts <= repeats / 2 and restarts < len(times) / LEAST_RECORDING:
            order, steps = as_written, written
    forward = steps[within & (steps > 0)]
    longest = GAP_FACTOR * np.quantile(forward, USUAL_STEP, method="lower") if len(forward) else 0
    breaks = np.flatnonzero(~within | (steps < 0) | (steps > longest)) + 1
    return order, np.concatenate([[0], breaks, [len(order)]])


def _note_times(
    time: list[str], order: NDArray[np.intp], gaps: int, groups: Groups, account: Account
) -> None:
    back = np.flatnonzero(order[1:] < order[:-1])
    moved = (groups[order[back]] == groups[order[back + 1]]).any()
    account.note(f"{'Sorted the rows by' if moved else 'Took the times from'} {listed(time)}.")
    if gaps:
        account.note(f"Found {counted(gaps, 'gap')} in time. No occurrence crosses a gap.")


def _in_file_order(
    rows: NDArray[np.int64], groups: Groups, account: Account
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The rows by recording, with -1 for each frame that a run of blank rows stands for."""
    order = group_order(groups)
    sizes = np.bincount(groups)
    blanks = np.where(np.diff(groups) == 0, np.diff(rows) - 1, 0)
    if (np.diff(groups) >= 0).all() and len(gaps := np.flatnonzero(blanks >= GAP_ROWS)):
        account.note(f"Kept {counted(len(gaps), 'run')} of blank rows as gaps in the signal.")
        order = np.insert(order, np.repeat(gaps + 1, blanks[gaps]), -1)
        np.add.at(sizes, groups[gaps], blanks[gaps])
    return order, np.concatenate([[0], np.cumsum(sizes)])


def _spans(
    column: pd.Series, order: NDArray[np.intp], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    """Each run of one label as a (motif, start, end) row."""
    labels, names = roles.true_labels(column)
    commonest = names[np.bincount(labels[labels >= 0]).argmax()] if names else ""
    kept = [n for n in names if n.lower() not in BACKGROUND and not n == commonest == "0"]
    labels = np.array([kept.index(name) if name in kept else -1 for name in names] + [-1])[labels]
    labels = np.append(labels, -1)[order]
    edges = np.union1d(np.flatnonzero(np.diff(labels)) + 1, offsets)
    spans = [(labels[start], start, end) for start, end in pairwise(edges) if labels[start] >= 0]
    return np.array(spans, np.int64).reshape(-1, 3), tuple(kept)
