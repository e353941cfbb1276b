"""The colour of each group, the same in every plot and, where a group survives, in the next run."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.agreement import match_groups
from engine.result import Result

# Okabe and Ito's colours for colour-blind readers, then others that show on white and black.
COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#AA4499",
    "#44AA99", "#EE6677", "#6F5FD0", "#CCBB44", "#117733", "#A8486B", "#77AADD", "#B5651D",
)  # fmt: skip
GREY = "#9AA0A6"
"""Items in no group."""
INK = "#78848F"
"""Lines and labels that belong to no group, legible in both themes."""
ACCENT = "#2A85D0"
KEPT = "#009E73"
REJECTED = "#D55E00"
FADED_ALPHA = 0x30


@dataclass(frozen=True)
class Palette:
    slots: tuple[int, ...] = ()
    """The place in COLOURS of each group of the result; groups past its end take free places."""
    selected: int | None = None

    def colour(self, group: int) -> str:
        """One group's colour in full strength, as CSS."""
        return GREY if group < 0 else COLOURS[self._places(group + 1)[group] % len(COLOURS)]

    def colours(self, groups: ArrayLike) -> NDArray[np.uint32]:
        """A column of RGBA for a Bokeh source. While one group is selected, the others fade."""
        groups = np.asarray(groups, np.int64)
        places = self._places(int(groups.max(initial=-1)) + 1)
        names = [*(COLOURS[place % len(COLOURS)] for place in places), GREY]
        table = np.array([int(name[1:], 16) << 8 for name in names], np.uint32)
        alpha = np.where(self.lit(groups), 0xFF, FADED_ALPHA).astype(np.uint32)
        return table[np.maximum(groups, -1)] | alpha

    def lit(self, groups: ArrayLike) -> NDArray[np.bool_]:
        """Which of these groups are drawn in full strength."""
        groups = np.asarray(groups)
        return np.full(groups.shape, True) if self.selected is None else groups == self.selected

    def selecting(self, group: int | None) -> "Palette":
        return replace(self, selected=group)

    def continued(self, earlier: Result, later: Result) -> "Palette":
        """The palette for `later`, given that this one coloured `earlier` on the same items."""
        matches = match_groups(earlier.groups, later.groups)
        places = self._places(earlier.count)
        kept = {new: places[old] for new, old in matches.items()}
        free = (place for place in count() if place not in kept.values())
        slots = tuple(kept[group] if group in kept else next(free) for group in range(later.count))
        selected = next((new for new, old in matches.items() if old == self.selected), None)
        return Palette(slots, selected)

    def _places(self, groups: int) -> list[int]:
        taken = set(self.slots)
        free = (place for place in count() if place not in taken)
        return [*self.slots, *(next(free) for _ in range(groups - len(self.slots)))]
