import numpy as np
import pandas as pd
import pytest
import soundfile

from engine.errors import AmbiguityError, InputError
from engine.reading import read_sequences, read_series, sax, with_truth
from tests.reading.saving import SAVINGS, csv, inserted, spelt, upload, written

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=(120, 2)).cumsum(0).round(4)
SIGNAL = pd.DataFrame(VALUES, columns=["left", "right"])
STEPS = np.arange(120)
HOURS = pd.date_range("2024-02-01 20:00", periods=120, freq="h")


def read(content, **options):
    series = read_series(upload(content), **options)
    again = read_series(upload(content), **series.reading)
    np.testing.assert_array_equal(again.values, series.values)
    np.testing.assert_array_equal(again.offsets, series.offsets)
    return series


@pytest.mark.parametrize("way", SAVINGS)
def test_unsorted_rows_however_saved(way):
    series = read(SAVINGS[way](SIGNAL.assign(time=HOURS).sample(frac=1, random_state=0)))
    np.testing.assert_array_equal(series.values, VALUES)
    np.testing.assert_array_equal(series.times, HOURS)
    assert series.offsets.tolist() == [0, 120]


@pytest.mark.parametrize(
    "clock",
    [
        {"Time (s)": STEPS / 50},
        {"t": STEPS / 50},
        {"time_ms": STEPS * 20 + RANDOM.integers(-6, 7, 120)},
        {"timestamp": 1_700_000_000 + STEPS // 10},
        {"frame": STEPS},
        {"Messzeit": STEPS / 4},
        {"": STEPS / 4},
        {"when": HOURS.strftime("%d/%m/%Y %H:%M")},
        {"when": HOURS.strftime("%m/%d/%Y %H:%M")},
        {"Date": HOURS.strftime("%d.%m.%Y"), "Time": HOURS.strftime("%H:%M:%S")},
        {"Date": HOURS.strftime("%Y-%m-%d"), "hour": HOURS.hour},
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
        {"clock": HOURS.strftime("%H:%M:%S")},
        {"clock": [f"{n // 60:02}:{n % 60:02}.5" for n in STEPS]},
        {"date": pd.bdate_range("2024-01-01", periods=120)},
        {"date": pd.date_range("2024-01-01", periods=120).strftime("%Y%m%d")},
        {"month": pd.date_range("1995-01", periods=120, freq="MS").strftime("%b-%y")},
        {"month": pd.date_range("1995-01", periods=120, freq="MS").strftime("%Y-%m")},
        {"month": pd.date_range("1995-01", periods=120, freq="MS").strftime("%Y%m")},
        {"quarter": pd.period_range("1990", periods=120, freq="Q").astype(str)},
        {"time": pd.to_timedelta(STEPS, "h").astype(str)},
    ],
    ids=lambda clock: " ".join(f"{name}={values[1]}" for name, values in clock.items()),
)
def test_a_steady_clock_is_no_channel_and_makes_no_gap(clock):
    series = read(csv(pd.concat([pd.DataFrame(clock), SIGNAL], axis=1)))
    np.testing.assert_array_equal(series.values, VALUES)
    assert series.offsets.tolist() == [0, 120]
    assert (series.times[1:] >= series.times[:-1]).all()


def test_a_gap_in_time_breaks_the_series_and_adds_no_frames():
    series = read(csv(SIGNAL.assign(time=HOURS).drop([30, *range(70, 90)])))
    assert series.offsets.tolist() == [0, 30, 69, 99]


def test_empty_cells_and_runs_of_blank_rows_are_gaps():
    holed = SIGNAL.copy()
    holed.iloc[40:50] = holed.iloc[7, 0] = np.nan
    np.testing.assert_array_equal(read(csv(holed)).values, holed)
    np.testing.assert_array_equal(read(csv(holed[["right"]])).values, holed[["right"]])


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"recording": np.repeat(["a", "b", "c"], 40)}, ("a", "b", "c")),
        ({"subject": np.repeat([7, 3, 5], 40), "time": STEPS % 40}, ("7", "3", "5")),
        ({"Ort": np.repeat(["a", "b", "c"], 40), "time": STEPS % 40}, ("a", "b", "c")),
        (
            {"subject": np.repeat([1, 1, 2], 40), "trial": np.repeat([1, 2, 1], 40)},
            ("1 1", "1 2", "2 1"),
        ),
        ({"time": STEPS % 40 / 10}, ("recording",) * 3),
    ],
)
def test_recordings(columns, names):
    series = read(csv(SIGNAL.assign(**columns)))
    np.testing.assert_array_equal(series.values, VALUES)
    assert series.offsets.tolist() == [0, 40, 80, 120]
    assert len(series.recordings) == 3
    assert series.recordings == names or len(set(series.recordings)) == 3 > len(set(names))


def test_interleaved_recordings_are_parted():
    frame = SIGNAL.assign(device=np.repeat(["a", "b"], 60), time=STEPS % 60)
    series = read(csv(frame.sort_values("time", kind="stable")))
    np.testing.assert_array_equal(series.values, VALUES)
    assert series.recordings == ("a", "b")


def test_channels_in_long_form_are_put_side_by_side():
    long = SIGNAL.assign(time=HOURS).melt("time", var_name="sensor")
    series = read(csv(long))
    assert series.channels == ("left", "right")
    np.testing.assert_array_equal(series.values, VALUES)
    assert read(csv(long), recording_column="sensor").recordings == ("left", "right")


def test_each_file_is_a_recording():
    files = [upload(csv(SIGNAL[:50]), "a.csv"), upload(csv(SIGNAL[50:], sep=";"), "b.csv")]
    series = read_series(files)
    np.testing.assert_array_equal(series.values, VALUES)
    assert (series.recordings, series.offsets.tolist()) == (("a.csv", "b.csv"), [0, 50, 120])


def test_a_loggers_preamble_and_units():
    text = csv(pd.DataFrame({"TIMESTAMP": HOURS, "RECORD": STEPS}).join(SIGNAL))
    text = '"TOA5","Site","CR1000","1234","Std.22"\n' + inserted(
        text, 1, "TS,RN,V,Deg C\n,,Smp,Avg"
    )
    series = read(text)
    assert series.channels == ("left", "right")
    np.testing.assert_array_equal(series.values, VALUES)


@pytest.mark.parametrize("head", ["", "volts\n", "Logger 3\n\nvolts\n"])
def test_one_column(head):
    for decimal in ".,":
        text = head + csv(SIGNAL[["left"]], header=False, sep=";", decimal=decimal)
        np.testing.assert_array_equal(read(text).values, VALUES[:, :1])


def test_a_pandas_series_with_no_name():
    np.testing.assert_array_equal(read(pd.Series(VALUES[:, 0]).to_csv()).values, VALUES[:, :1])


def test_one_row():
    np.testing.assert_array_equal(read(csv(SIGNAL[["left"]].T, header=False)).values, VALUES[:, :1])


def test_a_label_column_becomes_spans():
    series = read(csv(SIGNAL.assign(label=np.repeat(["", "up", "down", "none", "up", "up"], 20))))
    assert series.truth_names == ("down", "up")
    assert series.truth.tolist() == [[1, 20, 40], [0, 40, 60], [1, 80, 120]]


def test_a_doubtful_date_that_reorders_frames_is_asked_about():
    with pytest.raises(AmbiguityError):
        read("date,a\n01/02/2024,1\n02/01/2024,2\n03/03/2024,3\n")


@pytest.mark.parametrize(
    ("clock", "spans"),
    [
        ({}, "label,start,end\nb,50,100\na,0,25\n"),
        ({}, "0\t25\ta\n50\t100\tb\n"),
        ({"time": STEPS / 50}, "label,start,end\na,0,25\nb,50,100\n"),
        ({"time": STEPS / 50}, "label,start,end\na,0,0.5\nb,1,2\n"),
        ({"time": STEPS / 25}, "label,start,end\na,0,1\nb,2,4\n"),
        ({"time": STEPS * 20}, "label,start,end\na,0,500\nb,1000,2000\n"),
        (
            {"time": HOURS},
            f"end,start,label\n{HOURS[25]},{HOURS[0]},a\n{HOURS[100]},{HOURS[50]},b\n",
        ),
        ({"trial": (STEPS >= 50) + 1}, "recording,label,start,end\n1,a,0,25\n2,b,0,50\n"),
    ],
)
def test_true_spans_in_frames_or_time(clock, spans):
    series = with_truth(read(csv(SIGNAL.assign(**clock))), upload(spans))
    assert series.truth.tolist() == [[0, 0, 25], [1, 50, 100]]
    assert series.truth_names == ("a", "b")


@pytest.mark.parametrize(
    "spans", ["label,start,end\na,500,600\n", "label,start,end\na,0.5,1.5\n", "a\nb\n"]
)
def test_spans_that_do_not_fit_are_refused(spans):
    with pytest.raises(InputError, match=r"frames|label, start and end"):
        with_truth(read(csv(SIGNAL)), upload(spans))


def tones(rate, subtype="PCM_16", channels=1):
    """A second each of a low tone, silence, a high tone and the low tone again."""
    time = np.arange(rate) / rate
    sound = np.concatenate([np.sin(2 * np.pi * pitch * time) / 2 for pitch in (300, 0, 2000, 300)])
    return written(
        lambda to: soundfile.write(to, np.c_[(sound,) * channels], rate, subtype, format="WAV")
    )


@pytest.mark.parametrize(
    "form",
    [(8000,), (16000, "PCM_U8"), (22050, "PCM_24", 2), (44100, "FLOAT"), (48000, "PCM_32", 2)],
)
def test_sound_becomes_mfccs_every_10_ms(form):
    series = read(tones(*form))
    assert series.values.shape[1] == 13
    assert abs(len(series) - 398) <= 1
    assert np.isfinite(series.values).all()
    low, silence, high, again = series.values[[50, 150, 250, 350]]
    assert np.linalg.norm(low - again) < np.linalg.norm(low - high) / 3
    assert silence[0] < low[0]
    assert series.times[300] == pytest.approx(3, abs=0.01)
    assert len(series.sound) == len(series) * series.sound_hop
    assert not series.sound[110 * series.sound_hop : 190 * series.sound_hop].any()


def test_sounds_at_different_rates_share_one():
    series = read_series([upload(tones(16000), "a.wav"), upload(tones(8000), "b.wav")])
    assert (series.sound_rate, series.offsets.tolist()) == (8000, [0, 398, 796])


def test_sax_cuts_levels_at_gaussian_quantiles():
    data = sax(np.repeat([-3.0, 0, 3, np.nan, 0, 0], 2), letters=3, frames=2, length=5)
    assert spelt(data) == [["a", "b", "c", None, "b"], ["b"]]
    assert data.rows[["start", "end"]].values.tolist() == [[0, 10], [10, 12]]
    shares = np.bincount(sax(RANDOM.normal(size=20_000)).events) / 20_000
    np.testing.assert_allclose(shares, 0.2, atol=0.01)


def test_sax_of_a_file_with_many_recordings_gives_one_sequence_each():
    text = csv(SIGNAL.assign(trial=STEPS // 10))
    data = read_sequences(upload(text), layout="sax", channels=["left"])
    assert np.diff(data.offsets).tolist() == [10] * 12
    assert spelt(read_sequences(upload(text), **data.reading)) == spelt(data)
