import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.reading import limits
from engine.reading.memory import as_sequences, as_series, as_table
from tests.reading.saving import measurements, spelt, written


@pytest.mark.parametrize(
    ("given", "sequences"),
    [
        ([["b", "a"], ("a",)], [["b", "a"], ["a"]]),
        ([[10, 2], [], [2]], [[10, 2], [], [2]]),
        ([["a", None, "b", np.nan], [None, "NA"]], [["a", None, "b"], [None, "NA"]]),
        ([[1, "1", (1, 2)]], [[1, "1", (1, 2)]]),
        (np.array([[5, -1], [9, 5]]), [[5, -1], [9, 5]]),
        (np.array([[-128, 127]], np.int8), [[-128, 127]]),
        (np.array([[2**63 + 1, 2**63]], np.uint64), [[2**63 + 1, 2**63]]),
        (np.array([[1, 10**12]]), [[1, 10**12]]),
        (np.array([[1.0, np.nan], [2.0, 1.0]]), [[1.0], [2.0, 1.0]]),
        (np.array([["a", "b"], ["b", ""]]), [["a", "b"], ["b"]]),
        (np.array([[True, False]]), [[True, False]]),
        (np.ma.masked_equal([[1, 2], [2, 0]], 0), [[1, 2], [2]]),
        ([np.array([1, 2]), np.array([2])], [[1, 2], [2]]),
        (pd.Series([["a"], ["b", "a"]], index=[7, 3]), [["a"], ["b", "a"]]),
        ((list(word) for word in ["ab", "b"]), [["a", "b"], ["b"]]),
        (pd.DataFrame([["a", "b"], ["b", None]]), [["a", "b"], ["b"]]),
        (
            pd.DataFrame({"id": [8, 9], "t1": [1, 2], "t2": [2, 1], "t3": [1, None]}),
            [[1, 2, 1], [2, 1]],
        ),
        (
            pd.DataFrame({"case": [1, 2, 1], "activity": [5, 6, 7], "time": [3, 1, 2]}),
            [[7, 5], [6]],
        ),
        (pd.DataFrame({"id": [1, 2], "events": [[1, 2], [2]]}), [[1, 2], [2]]),
    ],
)
def test_sequences_keep_their_states_and_types(given, sequences):
    data = as_sequences(given)
    assert repr(spelt(data)) == repr(sequences)
    assert (data.events.dtype, data.offsets.dtype) == (np.int32, np.int64)


def test_states_are_in_one_order_whether_numbers_or_text():
    assert (
        as_sequences([[10, 9]]).events.tolist()
        == as_sequences([["10", "9"]]).events.tolist()
        == [1, 0]
    )


@pytest.mark.parametrize(
    ("convert", "given", "cause"),
    [
        (as_sequences, [], "no events"),
        (as_sequences, [[None]], "no events"),
        (as_sequences, ["home", "cart"], "not a sequence"),
        (as_sequences, [1, 2], "not a sequence"),
        (as_sequences, None, "not a list"),
        (as_sequences, np.zeros((2, 2, 2)), "not a list"),
        (as_sequences, [[["a"]]], "word or a number"),
        (as_sequences, "visits.txt", "read_sequences"),
        (as_sequences, [range(limits.STATES + 1)], "limit"),
        (as_sequences, np.random.default_rng(0).random((20, 20)), "measurements"),
        (as_table, [[1, 2], [3]], "equal length"),
        (as_table, [["a", "b"]], "not real numbers"),
        (as_table, np.ones((3, 2), complex), "complex"),
        (as_table, np.zeros((0, 3)), "empty"),
        (as_table, pd.DataFrame({"a": []}), "empty"),
        (as_table, np.full((3, 2), np.nan), "empty"),
        (as_table, np.zeros((2, 2, 2)), "shape"),
        (as_table, None, "shape"),
        (as_table, pd.DataFrame({"a": ["x", "y"]}), "No column holds measurements"),
        (as_table, as_sequences([[1]]), "cannot take Sequences"),
        (as_series, np.zeros((2, limits.CHANNELS + 1)), "limit"),
        (as_series, [np.zeros((9, 2)), np.zeros((9, 3))], "same ones"),
    ],
)
def test_bad_data_names_its_cause(convert, given, cause):
    with pytest.raises(InputError, match=cause):
        convert(given)


@pytest.mark.parametrize("convert", [as_table, as_series])
def test_an_array_is_taken_whole_and_copied(convert):
    given = np.asfortranarray(np.c_[np.arange(20.0), np.ones(20), np.r_[np.inf, np.zeros(19)]])
    data = convert(given)
    assert data.values.shape == (20, 3)
    assert data.values.flags.c_contiguous
    assert np.isnan(data.values[0, 2])
    assert np.isinf(given[0, 2])
    assert not np.shares_memory(data.values, given)


def test_a_callers_later_edit_changes_nothing():
    frame, states = measurements(), np.array([[0, 1]], np.int32)
    table, sequences = as_table(frame), as_sequences(states)
    frame.iloc[0, 1] = states[0, 0] = 99
    assert 99 not in (table.values[0, 0], table.rows["length"][0], sequences.events[0])


def test_a_frames_roles_are_those_of_a_file_and_no_row_is_dropped():
    frame = measurements().assign(id=range(40)).set_axis([f"r{n}" for n in range(40)])
    frame.iloc[5] = None
    table = as_table(frame)
    assert (table.columns, len(table), table.truth[5]) == (("length", "mass", "share"), 40, -1)
    assert table.rows.iloc[:, 0].tolist() == frame.index.tolist()


def test_odd_frames_give_rows_that_parquet_can_store():
    frame = pd.DataFrame(
        {
            "a": pd.array([1, None, 3], "Int64"),
            "b": ["1.5", 2, None],
            "c": [{"k": 1}, "x", 3],
            "d": pd.Categorical([1, "u", 1]),
            "e": pd.cut([1, 2, 3], 2),
            "f": np.float16([1, 5, 2]),
            "g": pd.period_range("2024", periods=3, freq="M"),
            "h": [1j, 2, 3],
        }
    ).set_axis(["a", "a", 3, ("x", "y"), None, "f", "g", "h"], axis=1)
    table = as_table(frame)
    np.testing.assert_array_equal(table.values, [[1, 1.5, 1], [np.nan, 2, 5], [3, np.nan, 2]])
    assert table.rows.columns.is_unique
    assert written(table.rows.to_parquet)


def test_series_from_vectors_recordings_and_a_dated_index():
    assert as_series([1, 2, 3]).values.shape == (3, 1)
    assert as_series([[1, 2], [3, 4], [5, 6]]).offsets.tolist() == [0, 3]
    assert as_series([np.zeros((5, 2)), np.ones((7, 2))]).offsets.tolist() == [0, 5, 12]
    assert as_series([np.zeros(5), np.ones(7)]).offsets.tolist() == [0, 5, 12]
    assert as_series(np.zeros((3, 4, 2))).offsets.tolist() == [0, 4, 8, 12]
    days = pd.date_range("2024-01-01", periods=3, tz="Europe/Paris")
    series = as_series(pd.Series([3.0, 2, 1], days[::-1]))
    assert series.values.ravel().tolist() == [1, 2, 3]
    assert series.times[0] == np.datetime64("2023-12-31T23:00")
