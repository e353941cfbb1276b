"""The `occam` command. It imports only what the chosen command needs."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from engine.errors import AmbiguityError, InputError
from engine.methods import METHODS

COMMANDS = {
    **{name: purpose for name, (_, purpose) in METHODS.items()},
    "sweep": "run a method on every combination of some settings",
    "study": "repeat the experiments of a method's paper",
}
BAD_INPUT, INTERRUPTED = 2, 130


def main() -> None:
    # Walking the libraries' objects, as they load and again at exit, is a fifth of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # A pipe on Windows has no ≈, ε or →.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _command(sys.argv[1:])()
        sys.stdout.flush()
    except AmbiguityError as error:
        option = error.option.replace("_", "-")
        _fail(f"{error} Add --{option} with one of: {', '.join(error.choices)}.")
    except InputError as error:
        _fail(str(error))
    except (KeyboardInterrupt, BrokenPipeError):
        os._exit(INTERRUPTED)  # A plain exit would wait for the runs that threads have begun.


def _fail(message: str) -> None:
    print(f"occam: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)


def _command(arguments: list[str]) -> Callable[[], None]:
    if arguments and arguments[0] in COMMANDS:
        return import_module("explorer.batch").command(arguments[0], arguments[1:])
    options = _app_parser().parse_args(arguments)
    return lambda: import_module("explorer.server").serve(**vars(options))


def _app_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  occam {name:10} {purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="occam",
        description="Open Occam Explorer in a browser.",
        epilog=f"without a browser (each has its own --help):\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="data or a saved result to open")
    add("--port", type=int, help="the port (default: 5006, or a free one if that is taken)")
    add("--address", default="127.0.0.1", help="0.0.0.0 lets a class in (default: %(default)s)")
    add("--no-browser", dest="browser", action="store_false", help="only start the server")
    add("--lessons", type=Path, metavar="FOLDER", help="add the Markdown lessons in a folder")
    add(
        "--memory", type=float, metavar="GB", help="what all uploads together may take (default: 4)"
    )
    return parser
