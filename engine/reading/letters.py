"""Symbolic aggregate approximation: a time series as sequences of letters."""

from statistics import NormalDist
from string import ascii_lowercase

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import MISSING, Sequences, Series
from engine.errors import InputError
from engine.reading.account import Account
from engine.reading.memory import as_series
from engine.reading.options import SequenceReading
from engine.reading.states import Events, build_sequences
from engine.words import counted

LETTERS = 5  # Enough levels to follow a wave, few enough to learn every transition.
LENGTH = 30  # Letters a sequence, where one recording must be cut up.
MANY_RECORDINGS = 10  # With so many, it is the recordings that are to be clustered.
LONGEST_LETTER = 64
CORRELATION = 0.75  # A letter lasts while the signal stays this much like itself.


def sax(
    series: object, letters: int | None = None, frames: int | None = None, length: int | None = None
) -> Sequences:
    """Average each `frames` frames into one of `letters` levels, `length` to a sequence.

    Levels are equally likely for a Gaussian signal. Sequences do not overlap, since clusters of
    sliding windows say nothing about the data.
    """
    options = SequenceReading(
        layout="sax", sax_letters=letters, sax_frames=frames, sax_length=length
    )
    return to_letters(as_series(series), Account(options))


def to_letters(series: Series, account: Account) -> Sequences:
    signal = _one_channel(series.values, account)
    letters = account.choose("sax_letters", lambda: LETTERS)
    frames = account.choose("sax_frames", lambda: _steady_frames(signal))
    names = np.array(series.recordings or [""], object)
    # Stretches either side of a gap share a name and stay one recording.
    firsts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
    edges = np.append(series.offsets[firsts], len(series))
    whole = max(2, -(-int(np.diff(edges).max()) // frames))
    length = account.choose(
        "sax_length", lambda: whole if len(firsts) >= MANY_RECORDINGS else LENGTH
    )
    cuts = [NormalDist().inv_cdf(level / letters) for level in range(1, letters)]
    gaps = np.setdiff1d(series.offsets, edges)
    sequences, rows = [], []
    for name, first, end in zip(names[firsts], edges[:-1], edges[1:], strict=True):
        standard = _standardised(signal[first:end])
        starts = np.arange(0, end - first, frames)
        means = np.add.reduceat(standard, starts) / np.diff(starts, append=end - first)
        codes = np.where(np.isnan(means), MISSING, np.searchsorted(cuts, means))
        codes[(gaps[(gaps > first) & (gaps < end)] - first) // frames] = MISSING
        for start in range(0, len(codes), length):
            sequences.append(codes[start : start + length])
            rows.append((name, first + start * frames, min(first + (start + length) * frames, end)))
    table = pd.DataFrame(rows, columns=["recording", "start", "end"])
    if series.times is not None:
        table["time"] = series.times[table["start"]]
    account.note(
        f"SAX made one of {letters} letters (a is lowest) from every {counted(frames, 'frame')}, "
        f"and a sequence from every {length:,} letters."
    )
    events = Events(np.concatenate(sequences), [*ascii_lowercase], np.array([*map(len, sequences)]))
    data = build_sequences(events, Account(SequenceReading()))
    return Sequences(
        name=series.name,
        states=data.states,
        events=data.events,
        offsets=data.offsets,
        rows=table if len(firsts) > 1 else table.drop(columns="recording"),
        **account.record(),
    )


def _standardised(values: NDArray[np.floating]) -> NDArray[np.floating]:
    known = np.ma.masked_invalid(values)
    spread = np.ma.filled(known.std(0), 0)
    return (values - np.ma.filled(known.mean(0), 0)) / np.where(spread > 0, spread, 1)


def _one_channel(values: NDArray[np.floating], account: Account) -> NDArray[np.floating]:
    """The signal itself, or the first principal component of several channels."""
    if values.shape[1] == 1:
        return values[:, 0]
    standard = _standardised(values)
    complete = standard[~np.isnan(standard).any(1)]
    if not len(complete):
        raise InputError("No frame has a value in every channel. Choose fewer channels.")
    axis = np.linalg.eigh(complete.T @ complete)[1][:, -1]
    account.note(
        "SAX follows the channels' first principal component; name one to follow it alone."
    )
    return standard @ (axis * np.sign(axis[np.abs(axis).round(9).argmax()]))


def _steady_frames(signal: NDArray[np.floating]) -> int:
    """The longest lag at which the signal still resembles itself."""
    standard = np.nan_to_num(_standardised(signal))
    # Leave a short series enough letters for several sequences.
    longest = min(LONGEST_LETTER, len(signal) // (MANY_RECORDINGS * LENGTH))
    for lag in range(2, longest + 1):
        if standard[lag:] @ standard[:-lag] < CORRELATION * (standard @ standard):
            return lag - 1
    return max(longest, 1)
