"""The catalogue of examples."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from engine.errors import InputError
from explorer.resources import DEMO_DATA


@dataclass(frozen=True, eq=False)
class Example:
    """A file in `demo_data`, or a recipe for generated data."""

    method: str
    key: str
    title: str
    description: str
    credit: str = ""
    file: str | None = None
    truth: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


@cache
def examples(method: str) -> dict[str, Example]:
    """A method's examples by key. The page opens on the first."""
    entries = tomllib.loads((DEMO_DATA / "catalogue.toml").read_text("utf-8"))["example"]
    return {entry["key"]: Example(**entry) for entry in entries if entry["method"] == method}


def find_example(method: str, key: str | None = None) -> Example:
    known = examples(method)
    if key is not None and key not in known:
        raise InputError(f"There is no example {key!r}. Use one of: {', '.join(known)}.")
    return known[key or next(iter(known))]
