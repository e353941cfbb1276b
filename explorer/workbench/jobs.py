"""Work off the page's thread. A job runs for as long as someone holds it: to cancel it, let go."""

import logging
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from engine.errors import InputError
from engine.parallel import THREADS

T = TypeVar("T")

TURN_SECONDS = 0.03
"""A job goes to the back of the queue after this long, so a huge one cannot starve the others."""
_SEARCHES = ThreadPoolExecutor(THREADS + 1, thread_name_prefix="search")
_CHORES = ThreadPoolExecutor(2 * THREADS + 4, thread_name_prefix="chore")
"""For work that cannot take turns, such as reading a file."""


def explained(error: Exception) -> InputError:
    """What to tell the user, without the traceback that would keep their data alive."""
    if isinstance(error, InputError):
        error.__context__ = error.__cause__ = None
        return error.with_traceback(None)
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return InputError(
        f"That failed unexpectedly ({type(error).__name__}). The server's log has the details. "
        "Try other data or settings."
    )


class Job(Generic[T]):
    """Collects what an iterator yields. A `None` is only a chance for others to take a turn."""

    def __init__(
        self,
        source: Iterator[T | None],
        after: Future[None] | None = None,
        pool: ThreadPoolExecutor = _SEARCHES,
    ) -> None:
        self.items: list[T] = []
        self.error: InputError | None = None
        self.finished = False
        self._source = source
        start = partial(_queue, pool, weakref.ref(self))
        if after is None:
            start()
        else:
            after.add_done_callback(lambda _: start())

    def advance(self) -> None:
        try:
            if (item := next(self._source)) is not None:
                self.items.append(item)
        except StopIteration:
            self.finished = True
        except Exception as error:
            self.error, self.finished = explained(error), True


def _queue(pool: ThreadPoolExecutor, held: weakref.ref[Job[Any]]) -> None:
    pool.submit(_take_turn, pool, held)


def _take_turn(pool: ThreadPoolExecutor, held: weakref.ref[Job[Any]]) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while (job := held()) is not None and not job.finished:
        if time.monotonic() > deadline:
            return _queue(pool, held)
        job.advance()
        del job  # Or this loop would itself be holding it.
    return None


def chores(source: Iterator[T]) -> Job[T]:
    """A job whose items may each take seconds."""
    return Job(source, pool=_CHORES)


def chore(work: Callable[[], T]) -> Job[T]:
    return chores(work() for _ in range(1))


@dataclass
class _Watch:
    job: Job[Any]
    receive: Callable[[Any], None]
    wanted: Callable[[], bool]
    delivered: int = 0


class Inbox:
    """One page's jobs by name, whose items it hands over on the page's thread."""

    def __init__(self, fail: Callable[[InputError], None]) -> None:
        self._watches: dict[Any, _Watch] = {}
        self._fail = fail

    def __bool__(self) -> bool:
        return bool(self._watches)

    def __contains__(self, name: Any) -> bool:
        return name in self._watches

    def watch(
        self,
        name: Any,
        job: Job[T],
        receive: Callable[[T], None],
        wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """Hold a job until it ends, is no longer wanted, or is replaced by one of the same name."""
        self._watches[name] = _Watch(job, receive, wanted)

    def cancel(self, name: Any) -> None:
        self._watches.pop(name, None)

    def clear(self) -> None:
        self._watches.clear()

    def deliver(self) -> None:
        for name, watch in list(self._watches.items()):
            if not watch.wanted():
                self.cancel(name)
            finished = watch.job.finished  # Read first: more items may come while we deliver.
            while watch.delivered < len(watch.job.items) and self._watches.get(name) is watch:
                watch.delivered += 1
                watch.receive(watch.job.items[watch.delivered - 1])
            if finished and self._watches.get(name) is watch:
                self.cancel(name)
                if watch.job.error:
                    self._fail(watch.job.error)
