"""Sound files to series of mel-frequency cepstral coefficients."""

import io

import numpy as np
from numpy.typing import NDArray

from engine.data import Series
from engine.errors import InputError
from engine.reading.account import Account, quoted
from engine.reading.grid import unique_names
from engine.reading.series import check_size
from engine.reading.sources import File, damaged

COEFFICIENTS = 13
FRAME_SECONDS = 0.025
HOP_SECONDS = 0.010
RATES = range(4_000, 384_001)
FULL_SCALE = 2**15 - 1
BLOCK_SAMPLES = 2**18


def read_sound(files: list[File], account: Account) -> Series:
    sounds, rates = zip(*map(_samples, files), strict=True)
    rate = min(rates)
    hop = round(rate * HOP_SECONDS)
    sounds = tuple(_resampled(sound, old, rate) for sound, old in zip(sounds, rates, strict=True))
    check_size(sum(map(len, sounds)) // hop, COEFFICIENTS)
    parts = [_mfccs(sound, rate, hop) for sound in sounds]
    # Each sound is cut to its frames, so that frame i starts at sample i * hop throughout.
    heard = np.concatenate([s[: len(p) * hop] for s, p in zip(sounds, parts, strict=True)])
    account.note(
        f"Turned {len(heard) / rate:,.1f} s of sound at {rate:,} Hz into {COEFFICIENTS} MFCCs, "
        f"for {FRAME_SECONDS * 1000:.0f} ms every {HOP_SECONDS * 1000:.0f} ms."
    )
    return Series(
        values=np.concatenate(parts, dtype=np.float64),
        channels=("log energy", *(f"MFCC {number}" for number in range(1, COEFFICIENTS))),
        offsets=np.cumsum([0, *map(len, parts)]),
        recordings=tuple(unique_names(file.name for file in files)) if len(files) > 1 else (),
        times=np.concatenate([np.arange(len(part)) * hop / rate for part in parts]),
        time_name="seconds",
        sound=heard,
        sound_rate=rate,
        sound_hop=hop,
        **account.record(),
    )


def _samples(file: File) -> tuple[NDArray[np.int16], int]:
    """A file's sound mixed down to one channel and turned up to full scale, and its rate."""
    import soundfile

    if file.kind != "sound":
        raise InputError(f"{quoted(file.name)} is not sound. Read sound and tables separately.")
    with (
        damaged(file, "sound", soundfile.SoundFileError, EOFError),
        soundfile.SoundFile(io.BytesIO(file.content)) as stream,
    ):
        # A recorder that streams leaves a huge placeholder for the length.
        declared = int.from_bytes(file.content[4:8], "little")
        if file.content.startswith(b"RIFF") and len(file.content) < declared < 2**31 - 2**16:
            raise EOFError(f"{len(file.content):,} of {declared + 8:,} bytes are there")
        file.check_size(stream.frames * stream.channels)
        rate = stream.samplerate
        if rate not in RATES or stream.frames < rate * FRAME_SECONDS:
            raise InputError(
                f"{quoted(file.name)} holds {stream.frames:,} samples at {rate:,} Hz. Give at "
                f"least {FRAME_SECONDS} s at {RATES[0]:,} to {RATES[-1]:,} Hz, or save it as CSV."
            )
        blocks = stream.blocks(BLOCK_SAMPLES, dtype="float32", always_2d=True)
        sound = np.concatenate(
            [np.nan_to_num(block, posinf=0, neginf=0).mean(1) for block in blocks]
        )
    sound *= FULL_SCALE / (np.abs(sound).max() or 1)
    return sound.round().astype(np.int16), rate


def _resampled(sound: NDArray[np.int16], old: int, new: int) -> NDArray[np.int16]:
    if old == new:
        return sound
    from scipy.signal import resample_poly

    resampled = resample_poly(sound.astype(np.float32), new, old)
    return resampled.clip(-FULL_SCALE, FULL_SCALE).astype(np.int16)


def _mfccs(sound: NDArray[np.int16], rate: int, hop: int) -> NDArray[np.float32]:
    """(frames, 13): the log energy, then twelve cepstral coefficients."""
    import kaldi_native_fbank as kaldi

    options = kaldi.MfccOptions()
    options.num_ceps = COEFFICIENTS
    options.energy_floor = 1.0  # One step of 16-bit sound; digital silence would be an outlier.
    options.mel_opts.high_freq = min(rate / 2, 8_000)  # Speech lies below this, at any rate.
    options.frame_opts.samp_freq = rate
    options.frame_opts.frame_length_ms = FRAME_SECONDS * 1000
    options.frame_opts.frame_shift_ms = (hop + 0.5) / rate * 1000  # Kaldi rounds down.
    options.frame_opts.window_type = "hamming"
    options.frame_opts.dither = 0  # Dither is random, and a file must always read the same.
    extractor = kaldi.OnlineMfcc(options)
    for start in range(0, len(sound), BLOCK_SAMPLES):
        extractor.accept_waveform(rate, sound[start : start + BLOCK_SAMPLES].astype(np.float32))
    extractor.input_finished()
    frames = [extractor.get_frame(frame) for frame in range(extractor.num_frames_ready)]
    return np.array(frames, np.float32).reshape(-1, COEFFICIENTS)
