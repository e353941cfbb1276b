"""Progress on standard error, and results in words on standard output."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from engine.result import Result
from engine.search import Search
from engine.studies import Exhibit
from explorer.spelling import brief, cell

MOST_ROWS = 60


@contextmanager
def working(activity: str) -> Iterator[Callable[[str, float], None]]:
    """A bar, in a terminal only. Yields the function that sets its words and its share done."""
    if not sys.stderr.isatty():
        yield lambda words, share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    words = TextColumn(
        "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
    )
    with Progress(
        BarColumn(24),
        TimeElapsedColumn(),
        words,
        console=Console(stderr=True),
        transient=True,
        expand=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda words, share: bar.update(task, description=words, completed=share, total=1)


def run_with_progress(search: Search[Any, Any], load: Callable[[], Any]) -> Result:
    with working("Reading") as report:
        data = load()
        report("Starting. The very first run compiles the search, which takes some seconds.", 0)
        for step in search.steps(data):
            report(step.sentence, step.progress)
    return step.result


def print_result(result: Result) -> None:
    print(f"{result.data.name}: {result.data.describe()}\n\n{result.sentence}")
    if accuracy := result.accuracy():
        print(f"{accuracy[0]} against the true labels: {accuracy[1]:.3f}")
    if result.count:
        print_table(result.overview())
    if result.chosen:
        print("\nChosen: " + ", ".join(f"{k} {brief(v)}" for k, v in result.chosen.items()))
    print_notes(result.notes)


def print_exhibit(exhibit: Exhibit) -> None:
    print(f"\n{exhibit.title}\n{exhibit.caption}")
    print_table(exhibit.table.head(MOST_ROWS))
    if len(exhibit.table) > MOST_ROWS:
        print(f"... and {len(exhibit.table) - MOST_ROWS:,} more rows, which --out saves.")


def print_table(table: pd.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    shown = Table(
        *(
            Column(str(name), justify="right" if kind.kind in "iuf" else "left", overflow="fold")
            for name, kind in table.dtypes.items()
        ),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in table.itertuples(index=False):
        shown.add_row(*map(cell, row))
    width = None if sys.stdout.isatty() else 160
    print()
    Console(markup=False, emoji=False, highlight=False, width=width).print(shown)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}")
