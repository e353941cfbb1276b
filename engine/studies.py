"""What a paper's experiments return, whichever paper it is."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd


@dataclass(frozen=True)
class Chart:
    """How to draw an exhibit's table; `x`, `y` and `by` name its columns."""

    kind: Literal["lines", "bars"]
    x: str
    y: str
    by: str | None = None
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One of a paper's tables or figures, measured again."""

    name: str
    """A file stem, such as "table-2"."""
    title: str
    caption: str
    """How to read it, and what the paper reports."""
    table: pd.DataFrame
    chart: Chart | None = None


Study = Callable[[Executor, Any, bool], Iterator[Exhibit]]
"""Called with an executor, a data set (`None` for generated data) and whether to be quick.

It submits only module-level functions, so the executor may be a cluster's.
"""
