import numpy as np
import pandas as pd
import pytest

from engine.reading import guess_method
from tests.reading import test_sequences, test_series, test_tables
from tests.reading.saving import SAVINGS, measurements, upload

RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.normal(size=(200, 3)), columns=["a", "b", "c"])
DIGITS = pd.DataFrame(RANDOM.integers(0, 6, (200, 12)))
HOURS = pd.date_range("2024", periods=200, freq="h")


@pytest.mark.parametrize("layout", test_sequences.LAYOUTS)
def test_every_layout_of_sequences(layout):
    assert guess_method(upload(test_sequences.LAYOUTS[layout])) == "sequences"


@pytest.mark.parametrize("way", test_tables.SPELLINGS)
def test_every_spelling_of_a_table(way):
    assert guess_method(upload(test_tables.SPELLINGS[way](measurements()))) == "manifolds"


@pytest.mark.parametrize("way", ["plain", "decimal commas", "R table", "untidy xlsx", "parquet"])
@pytest.mark.parametrize(
    ("frame", "method"),
    [
        (test_series.SIGNAL, "motifs"),
        (NOISE.assign(time=HOURS), "motifs"),
        (NOISE[["a"]], "motifs"),
        (NOISE.cumsum().assign(subject=1, activity=np.repeat(["walk", "sit"], 100)), "motifs"),
        (NOISE, "manifolds"),
        (NOISE.sort_values("a"), "manifolds"),
        (NOISE.add(np.repeat([0, 9, 30, 50], 50), axis=0), "manifolds"),
        (NOISE.cumsum().assign(lat=NOISE["a"], lon=NOISE["b"]), "manifolds"),
        (
            NOISE.assign(
                joined=HOURS[0] + pd.to_timedelta(RANDOM.integers(0, 9999, 200), "h"), id=range(200)
            ),
            "manifolds",
        ),
        (DIGITS.add_prefix("pixel"), "manifolds"),
        (DIGITS.add_prefix("t"), "sequences"),
        (test_sequences.WIDE, "sequences"),
        (test_sequences.LOG.assign(cost=np.sin(test_sequences.LOG.index)), "sequences"),
    ],
)
def test_frames(frame, method, way):
    assert guess_method(upload(SAVINGS[way](frame))) == method


def test_named_formats():
    assert guess_method(upload(test_series.tones(8000))) == "motifs"
    for text in (test_sequences.XES, ">p\nMKV\n", "1 -1 -2\n", "1 2 3\n4\n2 2\n"):
        assert guess_method(upload(text)) == "sequences"
