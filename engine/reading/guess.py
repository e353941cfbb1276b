"""Which method suits a file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.errors import AmbiguityError, InputError
from engine.reading import layouts, lines, roles, wide
from engine.reading.account import Account
from engine.reading.cells import categories, is_number
from engine.reading.files import holds_lines, named_format
from engine.reading.formats import frame_of, npy_array
from engine.reading.options import SequenceReading
from engine.reading.series import guess_time
from engine.reading.sources import File, Source, open_files
from engine.reading.text import choose_separator, decode, opening
from engine.reading.times import read_times

SAMPLE_BYTES = 2**20
LEAST_FRAMES = 50  # No motif can recur in fewer.
FEW_STATES = 30  # Whole numbers with more values than this are counts or measurements.
FAR_LAG = 8
SMOOTH = 0.6  # Neighbouring frames differ this much less than far ones; rows differ as much.
STEP_NAME = r"(t|s|step|state|time|wave|week|month|year|day|age|event|pos|position|visit)? ?\d+"


def guess_method(source: Source) -> str:
    """The method that suits a source: "sequences", "motifs" or "manifolds"."""
    file = open_files(source)[0]
    if file.kind == "sound" or (file.kind == "npy" and npy_array(file).ndim == 3):
        return "motifs"
    account = Account(SequenceReading())
    if file.kind == "text":
        text = decode(file, account)
        if named_format(text) or _bare_sequences(lines.without_legend(opening(text))[0], account):
            return "sequences"
        # Cut where no quote is open.
        start = opening(text, SAMPLE_BYTES)
        file = replace(file, content=text if start.count(b'"') % 2 else start)
    return _method_for(_sample(file))


def _sample(file: File) -> pd.DataFrame:
    account = Account(SequenceReading(encoding="utf-8"))
    try:
        cells = frame_of(file, account)
    except AmbiguityError as doubt:  # The reader asks again, once the method is known.
        account = Account(SequenceReading(encoding="utf-8", **{doubt.option: doubt.choices[0]}))
        cells = frame_of(file, account)
    return layouts.sample_of(cells, account)


def _bare_sequences(text: bytes, account: Account) -> bool:
    """Whether text is lines of states, rather than numbers without a header."""
    separator = choose_separator(text, account, numeric=False)
    if not holds_lines(text, separator, account):
        return False
    rows = lines.content_lines(text, separator).str.strip(f" {separator}")
    events = lines.split_cells(rows, lines.joiner(rows, separator))
    words = pd.Series(events.values, dtype="str")
    if not len(words) or words.str.contains(r"\d[.,]\d").mean() > 0.2 or events.lengths.max() < 2:
        return False
    ragged = np.bincount(events.lengths).max() < 0.9 * len(events.lengths)
    numeric = words.str.fullmatch(r"-?\d+").mean() > 0.5
    return bool(ragged or not numeric or (len(words) <= FEW_STATES and events.lengths[0] > 4))


def _method_for(sample: pd.DataFrame) -> str:
    numbers = [name for name in sample.columns if is_number(sample[name])]
    fractions = [name for name in numbers if not roles.is_whole(sample[name])]
    steps = wide.step_columns(sample)
    if len(steps) >= max(wide.LEAST_STEPS, len(fractions)) and _holds_states(sample[steps]):
        return "sequences"
    time, label = (
        guess_time(sample, list(sample.columns)),
        roles.label_column(sample, sample.columns),
    )
    ids = roles.named(numbers, roles.ID, roles.ROW_NUMBER, roles.STEP, *roles.CASE)
    measured = [
        n for n in numbers if n not in time + label + ids and not roles.counts_rows(sample[n])
    ]
    if wide.packed_column(sample) or _is_log(sample) or (not measured and sample.shape[1] > 1):
        return "sequences"
    if len(measured) <= 1:
        return "motifs"
    if len(sample) < LEAST_FRAMES or (not time and roles.named(sample.columns, roles.LATITUDE)):
        return "manifolds"
    if (time or not label) and _is_smooth(sample[measured]):
        return "motifs"
    return "motifs" if time and not label and _ticks(sample[time]) else "manifolds"


def _is_log(sample: pd.DataFrame) -> bool:
    activities = roles.named(sample.columns, *roles.ACTIVITY)
    cases = [name for name in roles.named(sample.columns, *roles.CASE) if name not in activities]
    if not (activities and cases and roles.is_category(sample[activities[0]])):
        return False
    several = sample[cases[0]].nunique() < 0.8 * len(sample)
    # An activity that lasts for many rows labels a recording; in a log it keeps changing.
    changes = np.count_nonzero(np.diff(categories(sample[activities[0]])[0])) > len(sample) / 10
    return bool(changes and (several or roles.named(cases, roles.CASE[0])))


def _holds_states(steps: pd.DataFrame) -> bool:
    events = wide.wide_events(steps)
    if not all(is_number(steps[name]) or not steps[name].str.len().any() for name in steps):
        return True
    codes = events.codes.reshape(steps.shape)
    persistent = (codes[:, 1:] == codes[:, :-1]).mean() > 0.6
    numbered = len(roles.named(steps.columns, STEP_NAME)) == steps.shape[1]
    return len(events.values) <= FEW_STATES and bool(persistent or numbered)


def _is_smooth(frame: pd.DataFrame) -> bool:
    """Whether rows follow on from each other, by more than being sorted or grouped explains."""
    near, far = (frame.astype(float).diff(lag).abs().quantile(0.75) for lag in (1, FAR_LAG))
    turning = (frame.diff() < 0).mean().between(0.1, 0.9)
    return bool(((near < SMOOTH * far) & turning).mean() >= 0.5)


def _ticks(columns: pd.DataFrame) -> bool:
    """Whether times are those of sampling, at a steady rate, rather than of scattered events."""
    try:
        times = read_times(columns, Account(SequenceReading()), lambda _: np.zeros(0))
    except InputError:
        return False
    steps = np.diff(np.unique(times[~pd.isna(times)])).astype(float)
    return len(steps) >= LEAST_FRAMES and np.isclose(steps, np.median(steps), rtol=0.3).mean() > 0.7
