"""Arrays, lists and data frames to data."""

from typing import Any

import numpy as np
import pandas as pd

from engine.data import Sequences, Series, Table


def as_sequences(data: Any) -> Sequences:
    if isinstance(data, Sequences):
        return data
    flat = data.ravel() if isinstance(data, np.ndarray) else [s for row in data for s in row]
    codes, states = pd.factorize(pd.Series(flat), sort=True)
    offsets = np.cumsum([0, *map(len, data)])
    return Sequences(states=tuple(states.tolist()), events=codes.astype(np.int32), offsets=offsets)


def as_series(data: Any) -> Series:
    if isinstance(data, Series):
        return data
    table = as_table(data)
    return Series(values=table.values, channels=table.columns, offsets=np.array([0, len(table)]))


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    frame = pd.DataFrame(data, copy=False)
    return Table(values=frame.to_numpy(float), columns=tuple(map(str, frame.columns)))
