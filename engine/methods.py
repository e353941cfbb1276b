"""The register of methods. Each is a package here and one in `explorer`, under the same name."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    import numpy as np

    from engine.result import Result
    from engine.search import Search
    from engine.settings import Settings
    from engine.studies import Study

METHODS = {
    "sequences": ("Sequences", "cluster sequences of states as a mixture of Markov chains"),
    "motifs": ("Time series", "find the motifs that recur in a time series"),
    "manifolds": ("Table", "cluster a table's rows on lines, planes and flats"),
}
"""By name: the kind of data that a method takes, and what it does."""


@dataclass(frozen=True)
class Method:
    """A method's parts, as its package declares them in `METHOD`."""

    search: type[Search[Any, Any]]
    result: type[Result]
    read: Callable[..., Any]
    """From a source and reading options to data."""
    reading: type[Settings]
    """Those options."""
    recipe: type[Any]
    """The Settings of generated data; its `generate()` returns data with its truth."""
    surrogate: Callable[[Any, np.random.Generator], Any]
    """A copy of the data with the structure destroyed."""
    surrogate_name: str
    """What such copies are, in words."""
    study: Study


def method(name: str) -> Method:
    return import_module(f"engine.{name}").METHOD
