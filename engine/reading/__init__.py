"""Files to data."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from engine.data import Sequences, Series, Table
from engine.reading.memory import as_sequences, as_series, as_table
from engine.reading.options import SequenceReading, SeriesReading, TableReading
from engine.reading.sources import Source, Upload

__all__ = [
    "SequenceReading",
    "SeriesReading",
    "Source",
    "TableReading",
    "Upload",
    "guess_method",
    "read_sequences",
    "read_series",
    "read_table",
    "with_truth",
]


def _upload(source: Any) -> Upload:
    first = source[0] if isinstance(source, list) else source
    return (
        first if isinstance(first, Upload) else Upload(Path(first).name, Path(first).read_bytes())
    )


def _numbers(file: Upload) -> pd.DataFrame:
    frame = pd.read_csv(io.BytesIO(file.content))
    return frame.drop(columns=["label", "lat", "lon"], errors="ignore").select_dtypes("number")


def read_sequences(source: Source, **options: Any) -> Sequences:
    file = _upload(source)
    data = as_sequences([line.split() for line in file.content.decode().splitlines()])
    return replace(data, name=file.name, reading=SequenceReading(**options).values())


def read_series(source: Source, **options: Any) -> Series:
    file = _upload(source)
    data = as_series(_numbers(file))
    return replace(data, name=file.name, reading=SeriesReading(**options).values())


def read_table(source: Source, **options: Any) -> Table:
    file = _upload(source)
    data = as_table(_numbers(file))
    return replace(data, name=file.name, reading=TableReading(**options).values())


def guess_method(source: Source) -> str:
    return "manifolds" if _upload(source).name.endswith(".csv") else "sequences"


def with_truth(series: Series, source: Source) -> Series:
    spans = pd.read_csv(io.BytesIO(_upload(source).content))
    spans["label"], names = pd.factorize(spans["label"], sort=True)
    return replace(series, truth=spans.to_numpy(int), truth_names=tuple(map(str, names)))
