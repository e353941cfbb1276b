"""What every search ends with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data import Dataset


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """A frozen value. Its fields are what `save` writes; everything else derives from them.

    A field holds an array, a data frame, a JSON value, a frozen dataclass of such fields, or a
    tuple or string-keyed dict of those.
    """

    method: ClassVar[str]

    data: Dataset
    settings: dict[str, Any]
    """As given, with the seed: passing them back reproduces this result."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """The value that each automatic setting took."""
    baseline_bits: float
    """The data's length with no structure, in the default criterion's code."""
    model_bits: float
    data_bits: float
    """With `model_bits`, the length of this model and the data given it, in that same code."""
    remarks: tuple[str, ...] = ()
    """What the search skipped or assumed."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), np.ndarray):
                value.flags.writeable = False

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.sentence}>"

    @property
    def bits_saved(self) -> float:
        return self.baseline_bits - self.model_bits - self.data_bits

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed, in reading and then in the search."""
        return self.data.notes + self.remarks

    @property
    @abstractmethod
    def count(self) -> int:
        """How many groups (clusters or motifs) were found."""

    @property
    @abstractmethod
    def groups(self) -> NDArray[np.integer]:
        """The group of each item (sequence, frame or row), from 0; -1 is none."""

    @property
    @abstractmethod
    def sentence(self) -> str:
        """The answer in plain words, with the bits saved."""

    @abstractmethod
    def formula(self) -> str:
        """The chosen criterion's formula with this result's numbers in it, as lines of text."""

    @abstractmethod
    def accuracy(self) -> tuple[str, float] | None:
        """The name and value of a score against the data's truth, where it has one."""

    @abstractmethod
    def overview(self) -> pd.DataFrame:
        """One readable row a group, numbered from 1 as on the page."""

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """This method's own keys of `summary`, as JSON values."""

    @abstractmethod
    def predict(self, data: Any) -> NDArray[np.integer]:
        """Apply the fitted model to new data."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The input's rows with their cluster, or the table of occurrences."""

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "settings": self.settings,
            "chosen": self.chosen,
            "bits_saved": float(self.bits_saved),
            "notes": list(self.notes),
            **self.figures(),
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write this result and its data to one file, which `engine.load` opens."""
        from engine.saving import save

        save(self, path)

    def saving_phrase(self) -> str:
        """Such as "21,400 bits (38%)", without the sign, for use in `sentence`."""
        bits = abs(self.bits_saved)
        share = 100 * bits / self.baseline_bits if self.baseline_bits > 0 else 0
        return f"{bits:,.0f} bits ({share:.{0 if share >= 10 else 1}f}%)"
