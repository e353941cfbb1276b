"""The three kinds of data, as readers return them and searches take them."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.words import counted

MISSING = -1


class Memo:
    """The last few things computed from one data set, so that a change of setting reuses them."""

    def __init__(self, capacity: int = 12) -> None:
        self._capacity = capacity
        self._entries: dict[Any, Any] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._capacity,)  # Data sent to another process travels without it.

    def get(self, key: Any) -> Any:
        with self._lock:
            if key in self._entries:
                self._entries[key] = self._entries.pop(key)
            return self._entries.get(key)

    def put(self, key: Any, value: Any) -> None:
        with self._lock:
            self._entries[key] = value
            if len(self._entries) > self._capacity:
                del self._entries[next(iter(self._entries))]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset(ABC):
    """What the kinds share. An item is a sequence, a frame or a row."""

    item: ClassVar[str]

    name: str = ""
    notes: tuple[str, ...] = ()
    """What the reader understood, skipped and assumed, a sentence each."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The value that each reading option took, guessed or given."""
    truth: NDArray[np.integer] | None = None
    """The known answer: a label an item (-1 is none), or for a series (motif, start, end) rows."""
    truth_names: tuple[str, ...] = ()
    """What the true labels 0, 1, ... are called, where the file names them."""
    memo: Memo = field(default_factory=Memo, init=False)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.describe()}>"

    @abstractmethod
    def __len__(self) -> int:
        """The number of items."""

    @abstractmethod
    def describe(self) -> str:
        """The size in words, such as "342 rows by 4 columns"."""

    @abstractmethod
    def listing(self, indices: NDArray[np.integer]) -> pd.DataFrame:
        """Some items as they were understood, a row each."""

    def preview(self, limit: int) -> pd.DataFrame:
        return self.listing(np.arange(min(limit, len(self))))

    @property
    def true_count(self) -> int:
        """How many groups the truth has; 0 where there is no truth."""
        if self.truth is None:
            return 0
        labels = self.truth[:, 0] if self.truth.ndim == 2 else self.truth
        return int(np.count_nonzero(np.bincount(labels[labels >= 0])))

    @property
    def nbytes(self) -> int:
        """The memory that its arrays and frames take."""
        parts = list(vars(self).values())
        frames = [part for part in parts if isinstance(part, pd.DataFrame)]
        arrays = sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
        return arrays + sum(int(frame.memory_usage().sum()) for frame in frames)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sequences(Dataset):
    """Sequence `i` is `events[offsets[i]:offsets[i + 1]]`: indices into `states`, or MISSING."""

    item = "sequence"

    states: tuple[Any, ...]
    events: NDArray[np.int32]
    offsets: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None
    rows: pd.DataFrame | None = None
    """One row a sequence: the file's other columns, such as the id and covariates."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_events(self) -> int:
        return int(np.count_nonzero(self.events != MISSING))

    def describe(self) -> str:
        sizes = {"sequence": len(self), "event": self.n_events, "state": len(self.states)}
        return ", ".join(counted(size, noun) for noun, size in sizes.items())

    def spell(self, index: int, limit: int | None = 40) -> str:
        """One sequence in words, cut after `limit` events."""
        events = self.events[self.offsets[index] : self.offsets[index + 1]]
        words = ["?" if event == MISSING else str(self.states[event]) for event in events[:limit]]
        return " → ".join(words + ["…"] * (len(events) > len(words)))

    def listing(self, indices: NDArray[np.integer]) -> pd.DataFrame:
        shown = pd.DataFrame({"sequence": [self.spell(i) for i in indices]})
        if self.rows is None:
            return shown
        return pd.concat([shown, self.rows.iloc[indices].reset_index(drop=True)], axis=1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Series(Dataset):
    """Recording `i` is `values[offsets[i]:offsets[i + 1]]`. A gap is one or more frames of NaN."""

    item = "frame"

    values: NDArray[np.floating]
    """(frames, channels), in the file's units."""
    channels: tuple[str, ...]
    offsets: NDArray[np.int64]
    recordings: tuple[str, ...] = ()
    """A name for each recording, where there are several."""
    times: NDArray[Any] | None = None
    """One number or datetime64 a frame, where the file gives times."""
    time_name: str = "frame"
    sound: NDArray[np.int16] | None = None
    """For sound, the recordings end to end; frame `i` starts at sample `i * sound_hop`."""
    sound_rate: int = 0
    sound_hop: int = 0

    def __len__(self) -> int:
        return len(self.values)

    def describe(self) -> str:
        recordings = len(set(self.recordings))
        several = f", in {recordings:,} recordings" if recordings > 1 else ""
        return f"{len(self):,} frames of {counted(len(self.channels), 'channel')}{several}"

    def listing(self, indices: NDArray[np.integer]) -> pd.DataFrame:
        shown = pd.DataFrame(self.values[indices], columns=list(self.channels))
        if self.times is not None:
            shown.insert(0, self.time_name, self.times[indices], allow_duplicates=True)
        return shown


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Table(Dataset):
    """One row an input row. An empty cell is NaN."""

    item = "row"

    values: NDArray[np.floating]
    """(rows, columns): the features, in the file's units."""
    columns: tuple[str, ...]
    rows: pd.DataFrame | None = None
    """Every column of the input, features included, in its order; `None` for a bare array."""

    def __len__(self) -> int:
        return len(self.values)

    def describe(self) -> str:
        return f"{counted(len(self), 'row')} by {counted(len(self.columns), 'column')}"

    def listing(self, indices: NDArray[np.integer]) -> pd.DataFrame:
        if self.rows is None:
            return pd.DataFrame(self.values[indices], columns=list(self.columns))
        return self.rows.iloc[indices].reset_index(drop=True)
