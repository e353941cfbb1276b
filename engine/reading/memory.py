"""Arrays, lists and data frames to data. The data never shares memory with its caller."""

from collections.abc import Iterable, Mapping, Sized
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import MISSING, Dataset, Sequences, Series, Table
from engine.errors import InputError
from engine.reading import limits
from engine.reading.account import Account, quoted
from engine.reading.formats import stacked, storable
from engine.reading.grid import default_names
from engine.reading.layouts import from_frame
from engine.reading.options import SequenceReading, SeriesReading, TableReading
from engine.reading.roles import finite
from engine.reading.series import build_series, check_size
from engine.reading.states import Events, build_sequences, refuse_measurements
from engine.reading.tables import build_table

NOT_SEQUENCES = "Give a list of sequences, each a list of states, such as [['a', 'b'], ['b']]."


def as_table(data: Any) -> Table:
    """From a 2-D array, a list of rows or a DataFrame. An array's every column is a feature."""
    if isinstance(data, Table):
        return data
    account = Account(TableReading())
    if (frame := _named_frame(data, "read_table")) is not None:
        return build_table(frame, account)
    values = _matrix(data, account)
    limits.check_columns(values.shape[1])
    return Table(values=values, columns=tuple(default_names(values.shape[1])), **account.record())


def as_series(data: Any) -> Series:
    """From an (n,) or (n, channels) array, a DataFrame, or a list of those, one a recording."""
    if isinstance(data, Series):
        return data
    account = Account(SeriesReading())
    if (frame := _named_frame(data, "read_series")) is not None:
        return build_series(frame, account)
    parts = list(data) if _holds_recordings(data) else [data]
    names = [f"recording {number}" for number in range(1, len(parts) + 1)]
    frames = [_named_frame(part, "read_series") for part in parts]
    if named := [frame for frame in frames if frame is not None]:
        if len(named) < len(parts):
            raise InputError("Some recordings name their columns and some do not. Give one kind.")
        return build_series(stacked(named, names), account)
    arrays = [_matrix(part, account) for part in parts]
    if len(widths := {array.shape[1] for array in arrays}) > 1:
        raise InputError(f"The recordings have {sorted(widths)} channels. Give each the same ones.")
    check_size(sum(map(len, arrays)), arrays[0].shape[1])
    return Series(
        values=np.concatenate(arrays) if len(arrays) > 1 else arrays[0],
        channels=tuple(default_names(arrays[0].shape[1])),
        offsets=np.cumsum([0, *map(len, arrays)]),
        recordings=tuple(names) if len(arrays) > 1 else (),
        **account.record(),
    )


def as_sequences(data: Any) -> Sequences:
    """From lists of states, a 2-D array, or a DataFrame that is a wide table or an event log.

    None and NaN are missing states, and padding where they end a sequence.
    """
    if isinstance(data, Sequences):
        return data
    _refuse_other_kinds(data, "read_sequences")
    account = Account(SequenceReading())
    if isinstance(data, pd.DataFrame):
        for name, column in data.head(1).items():
            if len(column) and isinstance(column.iloc[0], list | tuple | np.ndarray):
                flat, lengths = _flattened(data[name])
                others = storable(data.drop(columns=[name]))
                return build_sequences(Events(*_coded(flat), lengths), account, others)
        if not isinstance(data.columns, pd.RangeIndex):
            account.choose("missing_marks", list)
            return from_frame(storable(data), account)
        data = data.to_numpy(object if data.dtypes.nunique() > 1 else None)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        flat, lengths = _unmasked(data).ravel(), np.full(len(data), data.shape[1])
    else:
        flat, lengths = _flattened(data.values() if isinstance(data, Mapping) else data)
    return build_sequences(Events(*_coded(flat), lengths), account)


def _refuse_other_kinds(data: Any, reader: str) -> None:
    if isinstance(data, str | bytes | PathLike):
        raise InputError(f"{quoted(data)} is not data. To read a file, use engine.{reader}(path).")
    if isinstance(data, Dataset):
        raise InputError(f"This method cannot take {type(data).__name__}. Use engine.{reader}.")


def _named_frame(data: Any, reader: str) -> pd.DataFrame | None:
    """The data as a frame if its columns have names or differ in kind, and so may have roles."""
    _refuse_other_kinds(data, reader)
    if isinstance(data, pd.Series):
        data = data.to_frame()
    elif isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        try:
            data = pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"The columns do not make a table: {error}.") from None
    if not isinstance(data, pd.DataFrame):
        return None
    numeric = all(dtype.kind in "biuf" for dtype in data.dtypes)
    bare = numeric and isinstance(data.columns, pd.RangeIndex) and data.index.dtype.kind in "iu"
    return None if bare or data.empty else storable(data)


def _holds_recordings(data: Any) -> bool:
    """Whether data is several recordings. Equally long vectors are one recording's frames."""
    if isinstance(data, np.ndarray):
        return data.ndim == 3 and len(data) > 0
    if not isinstance(data, list | tuple) or not data or not isinstance(data[0], Sized):
        return False
    first = data[0]
    if isinstance(first, pd.DataFrame | pd.Series) or getattr(first, "ndim", 0) == 2:
        return True
    if isinstance(first, np.ndarray):
        return len({np.size(part) for part in data}) > 1
    return isinstance(first, list | tuple) and bool(first) and isinstance(first[0], list | tuple)


def _unmasked(array: Any) -> Any:
    if np.ma.is_masked(array):
        return np.where(array.mask, None, array.data.astype(object))
    return np.asarray(array)


def _matrix(data: Any, account: Account) -> NDArray[np.float64]:
    try:
        if isinstance(data, pd.DataFrame | pd.Series):
            data = data.to_numpy(float, na_value=np.nan)
        array = _unmasked(data.toarray() if hasattr(data, "toarray") else data)
        if array.dtype.kind in "cMm":
            raise TypeError(f"they are {array.dtype}")
        values = np.array(array, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"The values are not real numbers in rows of equal length ({str(error)[:80]}). "
            "Give a numeric array, or a DataFrame so that other columns can be left out."
        ) from None
    if values.ndim not in (1, 2):
        raise InputError(f"The data has shape {values.shape}. Give an array of rows by columns.")
    return finite(values[:, None] if values.ndim == 1 else values, account)


def _flattened(data: Any) -> tuple[NDArray[Any], NDArray[np.int64]]:
    if not isinstance(data, Iterable) or getattr(data, "ndim", 1) != 1:
        raise InputError(f"The data is not a list of sequences. {NOT_SEQUENCES}")
    rows = list(data)
    kinds = set(map(type, rows))
    for kind in kinds:
        if issubclass(kind, str | bytes | Mapping | set) or not hasattr(kind, "__len__"):
            example = next(row for row in rows if type(row) is kind)
            raise InputError(f"{quoted(example)} is not a sequence of states. {NOT_SEQUENCES}")
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    forms = {(row.dtype.kind, row.ndim) for row in rows} if kinds == {np.ndarray} else set()
    if len(forms) == 1 and rows[0].ndim == 1:
        return np.concatenate(rows), lengths
    return np.fromiter(chain.from_iterable(rows), object, lengths.sum()), lengths


def _coded(flat: NDArray[Any]) -> tuple[NDArray[np.integer], list[Any]]:
    """Each event's index into a list that holds every state."""
    if flat.dtype.kind in "iu" and flat.size:
        low, high = int(flat.min()), int(flat.max())
        if high - low < limits.STATES:  # Subtracting is several times faster than hashing.
            codes = np.subtract(flat, low, out=np.empty(len(flat), np.int32), casting="unsafe",
                dtype=None if flat.itemsize > 2 else np.int32)  # fmt: skip
            return codes, list(range(low, high + 1))
    try:
        codes, values = pd.factorize(flat)
    except TypeError as error:
        raise InputError(f"A state must be a word or a number ({error}). {NOT_SEQUENCES}") from None
    states = [value.item() if isinstance(value, np.generic) else value for value in values.tolist()]
    refuse_measurements([state for state in states if isinstance(state, float)])
    if "" in states:
        codes[codes == states.index("")] = MISSING
    return codes, states
