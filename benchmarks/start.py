"""How long starting takes, the very first time and later: `python -m benchmarks.start`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measure import print_table, timed
from engine.methods import METHODS
from tests.browser.driver import PATIENCE, App, chromium, serving

SMALL_FILES = {"sequences": "life", "motifs": "exercises", "manifolds": "penguins"}


def first_result_seconds(browser: Any, name: str, cache: str) -> float:
    """From the command to an answer on the page."""
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    with serving(env=environment, stdout=subprocess.DEVNULL) as (address, _):
        app = App(browser, address)
        app.page.goto(f"{address}/?method={name}")
        app.page.locator(".transport[data-stale=false]").wait_for(timeout=PATIENCE)
        seconds = time.perf_counter() - start
        for other in METHODS:
            app.open(method=other)
        app.context.close()
    return seconds


def command_seconds(*arguments: str) -> float:
    command = [Path(sys.executable).with_name("occam"), *arguments]
    return median(timed(subprocess.check_output, command)[0] for _ in range(5))


def rows() -> Iterator[list[str]]:
    first = next(iter(METHODS))
    with tempfile.TemporaryDirectory() as cache, chromium() as browser:
        yield [
            "Very first start, to an answer",
            f"{first_result_seconds(browser, first, cache):.1f} s",
        ]
        written = {path: path.stat().st_mtime for path in Path(cache).rglob("*.nbc")}
        yield ["Later start, to an answer", f"{first_result_seconds(browser, first, cache):.1f} s"]
        again = sum(
            written.get(path) != path.stat().st_mtime for path in Path(cache).rglob("*.nbc")
        )
        yield ["Kernels compiled by the later start", f"{again} of {len(written)}"]
    yield ["`occam --help`", f"{command_seconds('--help'):.2f} s"]
    for name, key in SMALL_FILES.items():
        yield [f"`occam {name} example:{key}`", f"{command_seconds(name, f'example:{key}'):.2f} s"]


if __name__ == "__main__":
    print_table(["Start", "Time"], rows())
