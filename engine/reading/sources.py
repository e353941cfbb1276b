"""Paths and uploads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike


@dataclass(frozen=True)
class Upload:
    """A file that arrived as bytes. Its name is only ever shown, never opened."""

    name: str
    content: bytes = field(repr=False)


Source = str | PathLike[str] | Upload | Sequence[str | PathLike[str] | Upload]
