"""The commands that run without a browser: a method, a sweep and a study."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from engine.errors import InputError
from engine.files import replacing
from engine.methods import METHODS, method
from engine.settings import Settings, allowed_values
from engine.sweeps import combinations, local_threads, sweep
from explorer import terminal
from explorer.exports import EXPORTS
from explorer.origins import Origin, named_origin
from explorer.spelling import brief, flag, parse, parse_all, spell, split
from explorer.spreadsheets import write_csv

FILE_HELP = "data, a saved result, or example:KEY"
SCHEDULER_SECONDS = 10


def command(name: str, arguments: list[str]) -> Callable[[], None]:
    """Parse a command's arguments, and return what runs it."""
    parser = ArgumentParser(prog=f"occam {name}", allow_abbrev=False)
    add = parser.add_argument
    run: Callable[[Namespace], None]
    if name in METHODS:
        run, chosen = _fit, name
        parser.set_defaults(method=name)
        add("--out", type=Path, metavar="PATH", help=f"save as {', '.join(EXPORTS)}")
        add("--report", type=Path, metavar="PAGE.html", help="write a self-contained report")
    else:
        run = _sweep if name == "sweep" else _study
        chosen = next((each for each in arguments if each in METHODS), "")
        add("method", choices=METHODS)
        add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    if name == "study":
        add("files", nargs="*", metavar="FILE", help=f"{FILE_HELP} (default: generated data)")
        add("--out", type=Path, metavar="FOLDER", help="write the tables and a page of figures")
        add("--quick", action="store_true", help="fewer and smaller runs")
    else:
        add("files", nargs="+", metavar="FILE", help=FILE_HELP)
        add("--json", action="store_true", help="print one JSON object and nothing else")
    if name == "sweep":
        add("--vary", action="append", required=True, metavar="SETTING=V1,V2", help="repeatable")
    parser.set_defaults(truth=None)
    if chosen == "motifs":
        add("--truth", type=Path, metavar="FILE", help="true occurrences, as label,start,end rows")
    if chosen:
        if name != "study":
            _add_flags(parser, "settings", method(chosen).search)
        _add_flags(parser, "reading (guessed unless given)", method(chosen).reading)
    return partial(run, parser.parse_intermixed_args(arguments))


def _add_flags(parser: ArgumentParser, title: str, kind: type[Settings]) -> None:
    group = parser.add_argument_group(title)
    for name, setting in kind.declared().items():
        about = f"{setting.doc} Takes {allowed_values(setting)}; default {spell(setting.default)}."
        group.add_argument(flag(name), default=SUPPRESS, metavar="V", help=about.replace("%", "%%"))


def _given(kind: type[Settings], options: Namespace) -> dict[str, Any]:
    return parse_all(kind, {k: v for k, v in vars(options).items() if k in kind.declared()})


def _origin(options: Namespace) -> Origin:
    origin = named_origin(options.files, options.method)
    reading = _given(method(options.method).reading, options)
    if reading and not origin.paths:
        raise InputError(f"{flag(next(iter(reading)))} applies only to a data file. Leave it out.")
    return origin.changed(**reading).with_truth(options.truth)


def _search(origin: Origin, options: Namespace) -> Any:
    kind = method(origin.method).search
    return kind(**{**origin.settings, **_given(kind, options)})


def _check_targets(options: Namespace, targets: list[Path]) -> None:
    """Refuse before the work is done, not after."""
    inputs = [path for path in map(Path, [*options.files, options.truth or ""]) if path.is_file()]
    for target in targets:
        if target.exists() and any(map(target.samefile, inputs)):
            raise InputError(f"{target} is an input, which is never overwritten. Use another name.")
        if not target.parent.is_dir():
            raise InputError(f"There is no folder {target.parent}. Create it, or choose another.")
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("--out and --report name the same file. Give each its own.")


def _fit(options: Namespace) -> None:
    if options.out and options.out.suffix.lower() not in EXPORTS:
        raise InputError(f"Cannot tell how to save {options.out}. End it in {', '.join(EXPORTS)}.")
    _check_targets(options, [path for path in (options.out, options.report) if path])
    origin = _origin(options)
    search = _search(origin, options)
    if origin.saved and search.values() == search.changed(**origin.saved.settings).values():
        result = origin.saved
    else:
        result = terminal.run_with_progress(search, origin.load)
    if options.out:
        with replacing(options.out) as file:
            EXPORTS[options.out.suffix.lower()](result, file)
    if options.report:
        from explorer.report import result_report

        with replacing(options.report) as file:
            file.write(result_report(origin, result).encode())
    if options.json:
        print(json.dumps(result.summary()))
    else:
        terminal.print_result(result)


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with local_threads() as threads:
            yield threads
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=SCHEDULER_SECONDS)
    except ImportError:
        raise InputError("--scheduler needs Dask. Install the extra named cluster.") from None
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    with client:
        yield client.get_executor(pure=False)


def _sweep(options: Namespace) -> None:
    origin = _origin(options)
    search = _search(origin, options)
    vary: dict[str, list[Any]] = {}
    for name, _, values in (each.partition("=") for each in options.vary):
        parsed = [parse(type(search), name, text) for text in split(values)]
        if not parsed:
            raise InputError(f"--vary {name} has no values. Write it as {name}=V1,V2.")
        vary.setdefault(name.replace("-", "_"), []).extend(parsed)
    grid = combinations(vary)
    with _executor(options.scheduler) as executor, terminal.working(f"{len(grid):,} runs"):
        results = sweep(search, origin.load(), vary, executor)
    if options.json:
        print(json.dumps({"runs": [result.summary() for result in results]}))
        return
    table = pd.DataFrame([{name: brief(value) for name, value in row.items()} for row in grid])
    table["found"] = [result.count for result in results]
    table["bits saved"] = [round(result.bits_saved) for result in results]
    terminal.print_table(table)
    terminal.print_notes(results[0].data.notes)


def _study(options: Namespace) -> None:
    data = _origin(options).load() if options.files else None
    if options.out:
        try:
            options.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {options.out}: {error.strerror}.") from None
    exhibits = []
    with _executor(options.scheduler) as executor, terminal.working("Running the experiments"):
        for exhibit in method(options.method).study(executor, data, options.quick):
            exhibits.append(exhibit)
            terminal.print_exhibit(exhibit)
    if not options.out:
        return
    from explorer.report import study_report

    page, tables = options.out / "study.html", [options.out / f"{e.name}.csv" for e in exhibits]
    _check_targets(options, [page, *tables])
    for exhibit, path in zip(exhibits, tables, strict=True):
        with replacing(path) as file:
            write_csv(exhibit.table, file)
    with replacing(page) as file:
        file.write(study_report(options.method, exhibits).encode())
    print(f"Wrote {page} and {len(tables)} tables.", file=sys.stderr)
