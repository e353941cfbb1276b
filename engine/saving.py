"""Saved results: a zip of JSON, NumPy arrays and Parquet tables. See docs/exports.md."""

import io
import json
import sys
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.files import replacing
from engine.methods import METHODS, method
from engine.reading import Upload, limits
from engine.result import Result

FORMAT = "occam-result"
VERSION = 1
SUFFIX = ".occam"
MANIFEST = "result.json"


def save(result: Result, path: str | PathLike[str]) -> None:
    with replacing(path) as file:
        write(result, file)


def write(result: Result, file: BinaryIO) -> None:
    # Level 1: measured numbers barely shrink at any level, and labels shrink at every one.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        heading = {"format": FORMAT, "version": VERSION, "method": result.method}
        manifest = {**heading, "result": _encode(result, archive)}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))


def load(source: str | PathLike[str] | Upload) -> Any:
    """Open what `Result.save` wrote."""
    file: io.BytesIO | Path
    if isinstance(source, Upload):
        name, file, limit = source.name, io.BytesIO(source.content), limits.UPLOAD_BYTES
    else:
        name, file, limit = str(source), Path(source), limits.DISK_BYTES
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.check(size, limit, f"bytes in {name}, unpacked", "Save a smaller run.")
            return _read(name, archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
        raise InputError(f"{name} is damaged, or is not a saved result. Save it again.") from None


def _read(name: str, archive: zipfile.ZipFile) -> Result:
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError(manifest["format"])
    if manifest["version"] > VERSION or manifest["method"] not in METHODS:
        raise InputError(f"{name} was saved by a later release. Upgrade Occam Explorer to open it.")
    parts = method(manifest["method"])
    result = _decode(manifest["result"], archive, _records(manifest["method"]))
    if not isinstance(result, parts.result):
        raise TypeError(result)
    return result


def _records(name: str) -> dict[str, type]:
    """The only classes that a file may name: the kinds of data, and its method's records."""
    homes = ("engine.data", f"engine.{name}")
    modules = [module for key, module in list(sys.modules.items()) if key.startswith(homes)]
    return {
        value.__name__: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and is_dataclass(value) and value.__module__.startswith(homes)
    }


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case np.generic():
            return _encode(value.item(), archive)
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_encode(each, archive) for each in value]
        case tuple():
            return {"tuple": _encode(list(value), archive)}
        case dict():
            return {"dict": {key: _encode(each, archive) for key, each in value.items()}}
        case np.ndarray():
            with archive.open(name := f"{len(archive.filelist)}.npy", "w", force_zip64=True) as out:
                np.save(out, value, allow_pickle=False)
            return {"array": name}
        case pd.DataFrame():
            archive.writestr(name := f"{len(archive.filelist)}.parquet", value.to_parquet())
            return {"frame": name}
    if not is_dataclass(value):
        raise InputError(f"Cannot save the value {value!r}. Give states as text or numbers.")
    parts = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
    return {"record": type(value).__name__, **_encode(parts, archive)}


def _decode(value: Any, archive: zipfile.ZipFile, records: dict[str, type]) -> Any:
    match value:
        case list():
            return [_decode(each, archive, records) for each in value]
        case {"tuple": items}:
            return tuple(_decode(items, archive, records))
        case {"dict": dict(items)}:
            parts = {key: _decode(each, archive, records) for key, each in items.items()}
            return records[value["record"]](**parts) if "record" in value else parts
        case {"array": name}:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"frame": name}:
            return pd.read_parquet(io.BytesIO(archive.read(name)))
    return value
