"""One visitor's state, with no GUI. Views read it when they draw, and call its methods."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from engine.data import Dataset
from engine.errors import AmbiguityError, InputError
from engine.result import Result
from engine.search import Step
from explorer.origins import File, Origin, example_origin, file_origin
from explorer.workbench import runner
from explorer.workbench.jobs import Inbox, Job, chore
from explorer.workbench.palette import Palette
from explorer.workbench.playback import Playback
from explorer.workbench.runner import Run, Setup

LOADING = "loading"
_numbers = count(1)


@dataclass(frozen=True, eq=False)
class Notice:
    text: str
    severity: str = "error"
    choices: dict[str, Callable[[], None]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished run."""

    setup: Setup
    run: Run
    result: Result
    palette: Palette
    number: int = field(default_factory=lambda: next(_numbers))


class Bench:
    def __init__(self, origin: Origin, settings: dict[str, Any], view: str = "Search") -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.setup = Setup(origin, None, settings)
        self.run: Run | None = None
        """The search on `setup`, finished or not."""
        self.outcome: Outcome | None = None
        """The last run that ended well. It stays on show until the next one does."""
        self.attempt = origin
        """The data last asked for, which may still be loading or may have failed to."""
        self.files: tuple[File, ...] = origin.files
        self.awaited: Setup | None = None
        """From a link made on an upload: the method and settings for when it is chosen again."""
        self.view = view
        self.selected: int | None = None
        self.notice: Notice | None = None
        self.playback = Playback()
        self.inbox = Inbox(self.fail)
        self._left: dict[str, Setup] = {}
        self.open(origin, settings)

    @property
    def method(self) -> str:
        return self.setup.origin.method

    @property
    def steps(self) -> list[Step[Any]]:
        return self.run.items if self.run else []

    @property
    def searching(self) -> bool:
        return self.run is not None and (self.outcome is None or self.outcome.run is not self.run)

    @property
    def loading(self) -> bool:
        return LOADING in self.inbox

    @property
    def busy(self) -> bool:
        return self.searching or bool(self.inbox)

    @property
    def current(self) -> Outcome | None:
        """The outcome, if it is on the data that is loaded."""
        return self.outcome if self.shows_data(self.setup.data) else None

    @property
    def palette(self) -> Palette:
        same = self.outcome and self.outcome.setup.origin.method == self.method
        return (self.outcome.palette if self.outcome and same else Palette()).selecting(
            self.selected
        )

    def shows(self, outcome: Outcome) -> bool:
        return self.outcome is outcome

    def shows_data(self, data: Dataset | None) -> bool:
        return self.outcome is not None and self.outcome.setup.data is data

    def changed(self) -> None:
        """Ask for the page to be drawn again."""
        self.on_change()

    def open(
        self, origin: Origin, settings: dict[str, Any] | None = None, replay: bool = True
    ) -> None:
        """Load data and search it, with the settings that come with it unless others are given."""
        self.attempt, self.notice, self.awaited = origin, None, None
        arrive = partial(self._arrive, origin, settings, self.setup, replay)
        self.inbox.watch(LOADING, chore(partial(runner.load, origin)), arrive)
        self.changed()

    def revise(self, origin: Origin) -> None:
        """Take new data in place of much the same data: the settings stay and nothing replays."""
        self.open(origin, self.setup.settings if origin.method == self.method else None, False)

    def upload(self, files: tuple[File, ...]) -> None:
        """Open files with the method that suits them."""
        awaited, self.awaited, self.notice = self.awaited, None, None

        def opened(origin: Origin) -> None:
            self.files = origin.files
            if awaited and origin.method == awaited.origin.method and not origin.saved:
                self.open(origin, awaited.settings)
            else:
                self.open(origin)

        name = awaited.origin.method if awaited else None
        self.inbox.watch(LOADING, chore(partial(_dropped, files, name, self.method)), opened)
        self.changed()

    def switch(self, name: str) -> None:
        """Go to a method, as it was left."""
        if name == self.method and self.setup.data is not None:
            self.inbox.cancel(LOADING)
            self.attempt = self.setup.origin
            self.changed()
        elif (left := self._left.get(name)) and left.data is not None:
            self.inbox.cancel(LOADING)
            self.attempt, self.notice = left.origin, None
            self._start(left, replay=False)
        else:
            self.open(example_origin(name))

    def change(self, **changes: Any) -> None:
        """Change settings, which cancels the run and starts another."""
        try:
            settings = self.setup.search(**changes).values()
        except InputError as error:
            self.fail(error)
            return
        if settings != self.setup.search().values():
            self.notice = None
            self.awaited = self.awaited and replace(self.awaited, settings=settings)
            self._start(replace(self.setup, settings=settings), replay=False)

    def show(self, view: str) -> None:
        self.view = view
        self.changed()

    def select(self, group: int | None) -> None:
        self.selected = None if group is None or group < 0 or group == self.selected else group
        self.changed()

    def tell(self, notice: Notice | None) -> None:
        self.notice = notice
        self.changed()

    def fail(self, error: InputError) -> None:
        choices: dict[str, Callable[[], None]] = {}
        if isinstance(error, AmbiguityError):
            for choice in error.choices:
                choices[choice] = partial(self.open, self.attempt.changed(**{error.option: choice}))
        self.tell(Notice(str(error), "warning" if choices else "error", choices))

    def poll(self) -> None:
        """Take in whatever the background has finished."""
        self.inbox.deliver()
        if self.run is not None and self.searching and self.run.finished:
            if self.run.error:
                self._go_back(self.run.error)
            else:
                self._finish(self.run)
        if self.run is None and not self.loading:
            self._fall_back()

    def close(self) -> None:
        """Stop every job, and let go of the data."""
        self.inbox.clear()
        self._left.clear()
        self.attempt = Origin(self.method)
        self.setup = Setup(self.attempt, None, {})
        self.run = self.outcome = self.notice = None
        self.files = ()

    def _arrive(
        self,
        origin: Origin,
        given: dict[str, Any] | None,
        asked: Setup,
        replay: bool,
        data: Dataset,
    ) -> None:
        settings = origin.settings if given is None else given
        if origin.method == self.method == asked.origin.method:
            before, now = asked.search().values(), self.setup.search().values()
            settings = settings | {name: now[name] for name in now if now[name] != before[name]}
        self._start(setup := Setup(origin, data, settings), replay)
        if setup.saved:  # It is shown at once; its search is run only to have steps to replay.
            self.outcome = Outcome(setup, Job(iter(())), setup.saved, Palette())

    def _start(self, setup: Setup, replay: bool) -> None:
        if setup.origin.method != self.method and self.current:
            self._left[self.method] = (
                self.current.setup if self.current.run is self.run else self.setup
            )
        if replay or setup.origin.method != self.method:
            self.selected = None
        self.setup = setup
        if setup.data is not None:
            self.run = runner.start(setup)
            self.playback.restart(replay)
        self.changed()

    def _finish(self, run: Run) -> None:
        setup, result = self.setup, self.setup.saved or run.items[-1].result
        palette, earlier = Palette(), self.outcome
        if earlier and earlier.setup.has_items_of(setup):
            palette = self.palette.continued(earlier.result, result)
        self.outcome = Outcome(setup, run, result, palette.selecting(None))
        self.selected = palette.selected
        runner.keep(setup, run)
        self.changed()

    def _go_back(self, error: InputError) -> None:
        if self.outcome:
            self.setup, self.run = self.outcome.setup, self.outcome.run
            self.playback.follow()
        else:
            self.run = None
        self.fail(error)

    def _fall_back(self) -> None:
        """The page's first data or settings were bad. Show an example under the notice."""
        told, usual = (self.attempt, self.notice, self.awaited), example_origin(self.method)
        origin = self.setup.origin
        if origin.example is usual.example and not origin.options and not self.setup.settings:
            return
        self.setup = Setup(usual, None, {})
        self.open(usual)
        self.attempt, self.notice, self.awaited = told


def _dropped(files: tuple[File, ...], name: str | None, present: str) -> Origin:
    try:
        return file_origin(files, name)
    except InputError:
        # Reading it will give the message, and the Data tab can then override what went wrong.
        return file_origin(files, present)
