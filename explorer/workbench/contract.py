"""What a method gives the workbench, and what the workbench gives a method's views."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, TypeVar

from panel.viewable import Viewable

from engine.search import Step
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot

T = TypeVar("T")


class LiveView(Protocol):
    """The Search tab's plots. They are built once and then only their sources change."""

    layout: Viewable
    """Fills its place, which is about 1030 x 400 on the smallest screen."""

    def load(self, data: Any) -> None:
        """Take new data. It is called just before the first `show` on that data."""

    def show(self, steps: Sequence[Step[Any]], palette: Palette, last: Step[Any] | None) -> None:
        """Draw the search as it stood after `steps[-1]`, in about 10 ms.

        Any prefix of any run on the loaded data may follow any other. `last` is the run's final
        step once it has one, so that a replay can give each group its final colour from the start.
        """


class Scene(Protocol):
    """A result view's link to the page. It lasts until the view is replaced by a newer one."""

    result: Any
    memory: dict[str, Any]
    """Outlives the view while the data stays: keep the user's choices (columns, zoom) here."""

    @property
    def palette(self) -> Palette:
        """Its selection is `None` or one of the result's groups."""

    def select(self, group: int | None) -> None:
        """Highlight a group everywhere. The selected group again, or -1, clears the selection."""

    def on_select(self, redraw: Callable[[], None]) -> None:
        """Call `redraw` whenever `palette` changes."""

    def change(self, **settings: Any) -> None:
        """Move settings, as the user might."""

    def truth_upload(self, label: str) -> Viewable:
        """A button that takes a file of true occurrences, and searches again with them known."""

    def compute(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do slow work off the page's thread, and call `then` on it. An InputError is shown."""

    def refit(self, changes: Sequence[Mapping[str, Any]], then: Callable[[Any], None]) -> None:
        """Run this result's settings with each change, and call `then` with each result."""


@dataclass(frozen=True)
class Views:
    """A method's views, as its package declares them in `VIEWS`."""

    live: Callable[[Callable[[int | None], None]], LiveView]
    """Called with the function that selects a group."""
    sections: Mapping[str, Callable[[Scene], Viewable]]
    """The Result tab's pages by title. Each is built when opened, to fill about 1030 x 470."""
    report: Callable[[Any, Palette], Iterator[Plot]]
    """A result's plots with no Python callbacks. The first stands for it when runs are compared."""
    sketches: Mapping[str, Callable[[Callable[..., None]], Viewable]] = field(default_factory=dict)
    """Ways to make data by hand, by title. Each is 280 wide, and calls back with the data and,
    as keywords, any settings that suit it."""


def views(method: str) -> Views:
    return import_module(f"explorer.{method}.views").VIEWS
