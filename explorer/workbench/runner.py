"""Data and searches for the page. What is done on an example is done once for all visitors."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from engine.data import Dataset
from engine.errors import InputError
from engine.methods import method
from engine.result import Result
from engine.search import Search, Step
from explorer.origins import Origin
from explorer.warmup import compiled
from explorer.workbench.budget import BUDGET
from explorer.workbench.jobs import Job, explained

Run = Job[Step[Any]]

SMALL_BYTES = 8 * 2**20
"""Runs on example data up to this size are kept after their last viewer has left."""
_examples: WeakValueDictionary[Any, Dataset] = WeakValueDictionary()
_runs: WeakValueDictionary[Any, Run] = WeakValueDictionary()
_recent: deque[Run] = deque(maxlen=48)


@dataclass(frozen=True, eq=False)
class Setup:
    """All that decides a result."""

    origin: Origin
    data: Dataset | None
    """`None` until the page's first data has been loaded."""
    settings: dict[str, Any]

    def search(self, **changes: Any) -> Search[Any, Any]:
        return method(self.origin.method).search(**{**self.settings, **changes})

    @property
    def saved(self) -> Result | None:
        """The result that the data was opened from, while the settings are still its own."""
        saved = self.origin.saved
        same = saved and self.search().values() == self.search(**saved.settings).values()
        return saved if same else None

    def has_items_of(self, other: "Setup") -> bool:
        """Whether both have the same items, though perhaps read or generated in another way."""
        one, two = self.origin, other.origin
        related = one.method == two.method and one.example is two.example and one.files == two.files
        return related and len(self.data or ()) == len(other.data or ())


def _key(origin: Origin) -> Any:
    """Equal for equal examples, and `None` where the data is a visitor's own."""
    if origin.example is None or origin.truth:
        return None
    return origin.example, repr(sorted(origin.options.items()))


@cache
def _loading(example: Any) -> threading.Lock:
    return threading.Lock()


def load(origin: Origin) -> Dataset:
    if (key := _key(origin)) is None:
        data = origin.load()
        return BUDGET.charge(data, data.nbytes) if origin.files or origin.saved else data
    with _loading(origin.example):
        if (data := _examples.get(key)) is None:
            data = origin.load()
            if data.nbytes > SMALL_BYTES:
                BUDGET.charge(data, data.nbytes)
            _examples[key] = data
        return data


def start(setup: Setup) -> Run:
    """Record a search, or join the identical one that has been started."""
    search, example = setup.search(), _key(setup.origin)
    key = example, repr(search.values())
    if example and (run := _runs.get(key)) is not None and not run.error:
        return run
    run = Job(_steps(search, setup.data), after=compiled(setup.origin.method))
    if example:
        _runs[key] = run
    return run


def keep(setup: Setup, run: Run) -> None:
    """Hold on to a finished run that the next visitor may ask for."""
    small = setup.data is not None and setup.data.nbytes <= SMALL_BYTES
    if small and _key(setup.origin) and run not in _recent:
        _recent.append(run)


def _steps(search: Search[Any, Any], data: Any) -> Iterator[Step[Any]]:
    yield from search.steps(data)


def fits(work: Iterable[tuple[Search[Any, Any], Any]]) -> Iterator[Result | InputError | None]:
    """For a job: each search's result on its data, or why it has none."""
    for search, data in work:
        try:
            for step in search.steps(data):
                yield step.result
        except InputError as error:
            yield explained(error)
