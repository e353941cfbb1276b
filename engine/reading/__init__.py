"""Files to data."""

from engine.reading.files import read_sequences, read_series, read_table
from engine.reading.guess import guess_method
from engine.reading.letters import sax
from engine.reading.options import SequenceReading, SeriesReading, TableReading
from engine.reading.sources import Source, Upload
from engine.reading.truth import with_truth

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
    "sax",
    "with_truth",
]
