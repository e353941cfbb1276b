"""Known occurrences, from a file of labelled spans."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import Series
from engine.errors import InputError
from engine.reading import roles
from engine.reading.account import Account, listed, quoted
from engine.reading.cells import is_number, typed
from engine.reading.formats import read_frame
from engine.reading.groups import Times
from engine.reading.options import SeriesReading
from engine.reading.sources import Source, open_files, title
from engine.reading.times import holds_times, read_times
from engine.words import counted


def with_truth(series: Series, source: Source) -> Series:
    """The series with the occurrences that a label,start,end file lists; ends are exclusive.

    Spans are in frames or in the series' own time units. With several recordings, a recording
    column makes them count from each recording's start.
    """
    account = Account(SeriesReading(date_order=series.reading.get("date_order")))
    files = open_files(source)
    frame = typed(read_frame(files, account), account)
    label, start, end, recording = _columns(frame)
    edges = np.column_stack(
        [read_times(frame[[name]], account, np.asarray) for name in (start, end)]
    )
    in_time = _in_time(edges, series, start)
    spans = np.zeros(edges.shape, np.int64)
    names = frame[recording].astype("str") if recording and series.recordings else None
    for name in [None] if names is None else names.unique():
        rows = slice(None) if names is None else (names == name).to_numpy()
        spans[rows] = _frames(edges[rows], series, name, in_time)
    if (bad := (spans[:, 0] < 0) | (spans[:, 0] >= spans[:, 1])).any():
        raise InputError(
            f"The span in row {frame.index[bad][0]} of {quoted(title(files))} is empty or lies "
            "outside the series. Give starts before ends, in frames or in the series' time units."
        )
    labels, truth_names = roles.true_labels(frame[label])
    truth = np.column_stack([labels, spans])[labels >= 0]
    note = (
        f"Read {counted(len(truth), 'true occurrence')} from {quoted(title(files))}, "
        f"in {quoted(series.time_name) if in_time else 'frames'}."
    )
    truth = truth[np.argsort(truth[:, 1], kind="stable")]
    return replace(series, truth=truth, truth_names=truth_names, notes=(*series.notes, note))


def _columns(frame: pd.DataFrame) -> tuple[str, str, str, str | None]:
    """The label, start, end and recording columns."""
    recording = roles.named(frame.columns, r"recording|file|session|trial|subject")[:1]
    names = [name for name in frame.columns if name not in recording]
    edges = [name for name in names if is_number(frame[name]) or holds_times(frame[name])]
    starts = roles.named(edges, r"(start|begin|onset|from)\b.*") or edges[-2:-1]
    ends = roles.named(edges, r"(end|stop|offset|to)\b.*") or edges[-1:]
    others = [name for name in names if name not in starts[:1] + ends[:1]]
    labels = roles.named(others, *roles.LABEL, "motif|name") or others[-1:]
    if not (labels and starts and ends):
        raise InputError(
            f"A file of true occurrences needs label, start and end, not {listed(frame.columns)}."
        )
    return labels[0], starts[0], ends[0], next(iter(recording), None)


def _in_time(edges: Times, series: Series, name: str) -> bool:
    """Whether spans are times rather than frames: the reading that covers more of the series."""
    dated = edges.dtype.kind == "M"
    if pd.isna(edges).any():
        raise InputError("A span has no start or no end. Fill it in or remove its row.")
    if series.times is None or dated != (series.times.dtype.kind == "M"):
        if dated or (edges % 1).any():
            raise InputError("The spans are not in this series' time units. Give them in frames.")
        return False
    if dated or (edges % 1).any():
        return True
    if "frame" in name.lower():
        return False
    first, last = series.times.min(), series.times.max()
    if edges.min() < first or edges[:, 0].max() > last:
        return False
    return bool(edges.max() > len(series) or last - first < len(series) - 1)


def _frames(edges: Times, series: Series, name: str | None, in_time: bool) -> NDArray[np.int64]:
    """Spans as frames of the whole series; one that starts past the end becomes empty."""
    parts = [i for i, each in enumerate(series.recordings) if each == name]
    if name is not None and not parts:
        raise InputError(
            f"There is no recording {quoted(name)}. Use {listed(dict.fromkeys(series.recordings))}."
        )
    first, end = series.offsets[[parts[0], parts[-1] + 1] if parts else [0, -1]]
    if not in_time or series.times is None:
        return np.where(edges < 0, -1, np.minimum(edges + first, end)).astype(np.int64)
    times = series.times[first:end]
    if (times[1:] < times[:-1]).any():
        raise InputError("Times repeat between recordings. Add a recording column to the spans.")
    # A time that was rounded when it was saved still finds its frame.
    slack = np.median(np.diff(times)) / 4 if len(times) > 1 else times[0] - times[0]
    return first + np.searchsorted(times, edges - slack)
