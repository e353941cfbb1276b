"""What every method is: settings, a stream of steps, and the result that ends it."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import param

from engine.data import Dataset
from engine.result import Result
from engine.settings import Settings

DataT = TypeVar("DataT", bound=Dataset)
ResultT = TypeVar("ResultT", bound=Result)
PictureT = TypeVar("PictureT")


@dataclass(frozen=True, eq=False)
class Step(Generic[PictureT]):
    """One thing that a search did, in about 100 ms or less."""

    kind: str
    """What happened, such as "split", "trial" or "motif"; the last step is "done"."""
    sentence: str
    progress: float
    """From 0 to 1, never falling."""
    draw: Callable[[], PictureT] = field(repr=False)
    """Builds what the plots need. It may run much later, so it closes over nothing that changes."""
    kept: bool | None = None
    """Whether the move was accepted; `None` where the step decides nothing."""
    model_bits: float | None = None
    data_bits: float | None = None
    """With `model_bits`, the description length after this step; `None` before there is one."""
    result: Any = field(default=None, repr=False)
    """Set on the last step only."""

    @cached_property
    def picture(self) -> PictureT:
        return self.draw()


class Search(Settings, Generic[DataT, ResultT]):
    """A method's settings, and the search that they define."""

    seed = param.Integer(
        0,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 20),
        label="Seed",
        doc="Fixes every random choice: the same data, settings and seed give the same result.",
    )

    def steps(self, data: Any) -> Iterator[Step[Any]]:
        """Run the search a step at a time. To cancel it, stop iterating."""
        # A copy, so that changing a setting cannot reach a search that is under way.
        return self.changed().search(self.convert(data))

    def fit(self, data: Any) -> ResultT:
        """Run the search to its end."""
        return deque(self.steps(data), maxlen=1)[0].result

    @staticmethod
    def convert(data: Any) -> DataT:
        """Turn what a caller passed into this method's kind of data."""
        raise NotImplementedError

    def search(self, data: DataT) -> Iterator[Step[Any]]:
        raise NotImplementedError
