"""Paths and uploads to unpacked bytes of a known kind."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any

from engine.errors import InputError
from engine.reading import limits
from engine.reading.account import quoted
from engine.reading.threads import threaded


@dataclass(frozen=True)
class Upload:
    """A file that arrived as bytes. Its name is only ever shown, never opened."""

    name: str
    content: bytes = field(repr=False)


Source = str | PathLike[str] | Upload | Sequence[str | PathLike[str] | Upload]

ZIP = b"PK\x03\x04"
PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
SIGNATURES = {
    ZIP: "workbook",  # Any other zip file has been unpacked by the time this is asked.
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1": "parquet",
    b"\x93NUMPY": "npy",
    **dict.fromkeys([b"RIFF", b"RF64", b"fLaC", b"OggS"], "sound"),
}
FOREIGN = {
    b"PK\x05\x06": "an empty archive",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB ": "a MATLAB file",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "a Feather file",
    b"$FL2": "an SPSS file",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}
CHUNK_BYTES = 2**24
DEEPEST_PACKING = 2  # A zip file of gzipped files; an archive can be made to contain itself.


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)
    limit: int
    """The most bytes that it may unpack to."""

    @property
    def kind(self) -> str:
        """Told by content, since names mislead: workbook, parquet, npy, sound or text."""
        return _by_signature(self.content, SIGNATURES) or "text"

    def check_size(self, size: int) -> None:
        if size > self.limit:
            where = "from disk" if self.limit == limits.DISK_BYTES else "by upload"
            raise InputError(
                f"{quoted(self.name)} is too large: the limit {where} is "
                f"{self.limit // 2**20:,} MB in all, counted unpacked. Read a part of it."
            )


@contextmanager
def damaged(file: File, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(
            f"{quoted(file.name)} cannot be read as {kind}: it is truncated or damaged "
            f"({str(error)[:120]}). Save or copy it again."
        ) from None


def open_files(source: Source) -> list[File]:
    """Every file in a source, unpacked."""
    files: list[File] = []
    for each in source if isinstance(source, list | tuple) else [source]:
        files += _unpacked(_opened(each), sum(len(file.content) for file in files))
    if not files:
        raise InputError("There is no file to read. Give at least one.")
    for file in files:
        if not file.content or file.content.isspace():
            raise InputError(f"{quoted(file.name)} is empty. Choose a file with data in it.")
        if what := _by_signature(file.content, FOREIGN):
            raise wrong_kind(file, what)
    return files


def wrong_kind(file: File, what: str) -> InputError:
    return InputError(
        f"{quoted(file.name)} is {what}, which cannot be read as data here. "
        "Save the data as CSV, xlsx or Parquet."
    )


def title(files: list[File]) -> str:
    return files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def _by_signature(content: bytes, table: dict[bytes, Any]) -> Any:
    return next((value for start, value in table.items() if content.startswith(start)), None)


def _opened(source: object) -> File:
    if isinstance(source, Upload):
        return File(source.name, bytes(source.content), limits.UPLOAD_BYTES)
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"A {type(source).__name__} is not a file. Give a path, an Upload or a list of them."
        )
    path = Path(source)
    try:
        File(path.name, b"", limits.DISK_BYTES).check_size(size := path.stat().st_size)
        content = _contents(path, size)
    except OSError as error:
        raise InputError(f"Cannot open {str(path)!r}: {error.strerror}. Check the path.") from None
    return File(path.name, content, limits.DISK_BYTES)


def _contents(path: Path, size: int) -> bytes:
    if size < 2 * CHUNK_BYTES:
        with path.open("rb") as stream:  # A pipe has no size until it has been read.
            return stream.read(size or limits.DISK_BYTES + 1)
    # Reading a large file is mostly first touching its memory, which threads can share.
    content = io.BytesIO(bytes(size))

    def fill(start: int) -> None:
        with path.open("rb") as stream:
            stream.seek(start)
            stream.readinto(content.getbuffer()[start : start + CHUNK_BYTES])

    threaded(fill, range(0, size, CHUNK_BYTES))
    return content.getvalue()


def _unpacked(file: File, used: int, depth: int = 0) -> list[File]:
    """The files inside a file, or the file itself; `used` bytes of the limit are already taken."""
    file.check_size(used + len(file.content))
    unpack = _by_signature(file.content, PACKINGS)
    if not unpack and not file.content.startswith(ZIP):
        return [file]
    if depth > DEEPEST_PACKING:
        raise wrong_kind(file, "an archive inside other archives")
    faults = OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError
    with damaged(file, "a workbook or an archive", zipfile.BadZipFile, *faults):
        if unpack:
            _check_outlook(file, unpack, used)
            inner = _drained(file, unpack(io.BytesIO(file.content)), used)
            return _unpacked(File(file.name, inner, file.limit), used, depth + 1)
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        file.check_size(used + sum(member.file_size for member in archive.infolist()))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return [file]
        files: list[File] = []
        for name in sorted(archive.namelist()):
            if not name.endswith("/") and not PurePosixPath(name).name.startswith("."):
                member = File(name, _drained(file, archive.open(name), used), file.limit)
                inside = _unpacked(member, used, depth + 1)
                used += sum(len(each.content) for each in inside)
                files += inside
        return files


def _check_outlook(file: File, unpack: Callable[[IO[bytes]], Any], used: int) -> None:
    """Refuse at once a stream whose start shows that it will unpack to far too much."""
    packed = io.BytesIO(file.content)
    if len(unpack(packed).read(CHUNK_BYTES)) == CHUNK_BYTES:
        expected = CHUNK_BYTES * len(file.content) // packed.tell()
        # Gzip ends with its size, modulo 4 GB; in a truncated file those bytes mean nothing.
        stated = int.from_bytes(file.content[-4:], "little") if unpack is gzip.open else 0
        file.check_size(used + max(expected // 4, stated if stated < 1.1 * expected else 0))


def _drained(file: File, stream: IO[bytes], used: int) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        file.check_size(used + content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()
