"""Whatever the file, a reader gives sound data or an InputError."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data import Sequences, Series
from engine.errors import InputError
from engine.reading import guess_method, read_sequences, read_series, read_table
from tests.reading import test_sequences, test_series
from tests.reading.saving import SAVINGS, csv, measurements, spelt, upload

SEEDED = settings(max_examples=60, deadline=None, derandomize=True, database=None)
NAMES = ["id", "case", "activity", "time", "date", "year", "month", "hour", "label", "weight"]
NAMES += ["t1", "t2", "t3", "sequence", "trial", "lat", "lon", "x", "y", "none", "", "#"]
CELLS = ["", " ", "1", "2", "-1", "007", "1.5", "1,5", "1.234", "1e999", "9" * 25, "NA", "a", "b"]
CELLS += ["a b", "a-b", "é", "Total", "2024-01-02", "01/02/03", "31/12/9999", "25:61", "Jan 5"]
CELLS += ["20240102", '"', "# x", "(3)", "5%", "%", "-2", ">", "2024-01-02T10:00Z", "1 days 2"]
SAMPLES = [
    *(save(measurements(12)) for save in SAVINGS.values()),
    *test_sequences.LAYOUTS.values(),
    test_sequences.XES,
    test_series.tones(8000)[:2000],
]


def check_sound(data):
    assert len(data)
    data.preview(5).to_string()
    if isinstance(data, Sequences):
        assert data.offsets[-1] == len(data.events)
        assert set(data.events) - {-1} == set(range(len(data.states)))
    else:
        assert data.values.flags.c_contiguous
        assert not np.isinf(data.values).any()
    if isinstance(data, Series):
        assert data.offsets[-1] == len(data)
        assert (np.diff(data.offsets) > 0).all()
    elif data.rows is not None:
        assert len(data.rows) == len(data)
        data.rows.to_parquet(io.BytesIO())


def read_every_way(content):
    file = upload(content)
    with suppress(InputError):
        assert guess_method(file) in ("sequences", "motifs", "manifolds")
    for read in (read_table, read_series, read_sequences):
        with suppress(InputError):
            check_sound(read(file))


def awkward_table(random):
    width, height = random.integers(1, 6), random.choice([0, 1, 2, 3, 5, 12, 30])
    columns = [
        random.choice(random.choice(CELLS, random.integers(1, 5)), height) for _ in range(width)
    ]
    lines = [random.choice(NAMES, width)] * random.integers(2) + list(zip(*columns, strict=True))
    separator = random.choice(list(",,;\t "))
    return "\n".join(separator.join(line[: width - (random.random() < 0.05)]) for line in lines)


def damaged_sample(random):
    content = bytearray(upload(SAMPLES[random.integers(len(SAMPLES))]).content)
    for place in random.integers(len(content), size=random.integers(3)):
        content[place] = random.choice([*b'\n",;\0 9', random.integers(256)])
    return bytes(content[: random.choice([None, random.integers(len(content))])])


@SEEDED
@given(st.integers(0, 2**32), st.sampled_from([awkward_table, damaged_sample]))
def test_no_file_crashes_a_reader(seed, make):
    read_every_way(make(np.random.default_rng(seed)))


@SEEDED
@given(
    st.lists(st.tuples(*[st.floats(-1e15, 1e15)] * 3), min_size=1, max_size=7),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
)
def test_numbers_come_back_exactly(values, dialect):
    frame = pd.DataFrame(values, columns=["a", "b", "c"])
    table = read_table(upload(csv(frame, sep=dialect[0], decimal=dialect[1])))
    np.testing.assert_array_equal(table.values, frame)


@SEEDED
@given(st.integers(0, 2**32), st.sampled_from([" ", ",", "\t"]), st.integers(2, 400))
def test_lines_come_back_exactly(seed, separator, count):
    random = np.random.default_rng(seed)
    words = [f"{random.choice(['', 's', '0'])}{number}" for number in range(1, count + 1)]
    lengths = random.integers(2, 12, random.integers(10, 40))
    sequences = [random.choice(words, length).tolist() for length in lengths]
    assert spelt(read_sequences(upload(test_sequences.joined(separator, sequences)))) == sequences
