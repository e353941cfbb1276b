"""Reading 100 MB files, beside `pandas.read_csv` on the same file."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import in_fresh_process, print_table, timed
from engine.reading import read_sequences, read_series, read_table
from engine.reading.memory import as_sequences

BYTES = 100e6
TRIAL_ROWS = 1_000
REPEATS = 3


def table(rows: int, columns: int = 10) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(6)
    return pd.DataFrame(values).add_prefix("x")


def labelled(rows: int) -> pd.DataFrame:
    return table(rows).assign(id=np.arange(rows), label=np.resize(["a", "b", "c"], rows))


def series(rows: int) -> pd.DataFrame:
    return table(rows, 6).assign(time=pd.date_range("2024", periods=rows, freq="20ms", unit="ms"))


def log(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "case": "case-" + pd.Series(random.integers(0, rows // 10, rows)).astype("str"),
            "activity": random.choice([f"Activity {number}" for number in range(30)], rows),
            "time": pd.date_range("2024", periods=rows, freq="s", unit="s"),
        }
    )


def log_by_case(rows: int) -> pd.DataFrame:
    return log(rows).assign(case="case-" + pd.Series(np.arange(rows) // 10).astype("str"))


def wide(rows: int) -> pd.DataFrame:
    words = pa.array(["home", "search", "cart", "pay"])
    random = np.random.default_rng(0)
    steps = {f"t{step}": words.take(random.integers(0, 4, rows)) for step in range(20)}
    return pa.table(steps).to_pandas()


CASES: dict[str, tuple[Callable[[int], pd.DataFrame], Callable[[Path], Any]]] = {
    "Table of 10 columns": (table, read_table),
    "Table with ids and labels": (labelled, read_table),
    "Table of 1,000 columns": (partial(table, columns=1_000), read_table),
    "Series with timestamps": (series, read_series),
    "Event log, cases interleaved": (log, read_sequences),
    "Wide table of states": (wide, read_sequences),
    "Event log, case by case": (log_by_case, read_sequences),
}


def write(make: Callable[[int], pd.DataFrame], path: Path) -> None:
    """Write about BYTES of CSV."""
    rows = TRIAL_ROWS
    for _ in range(2):
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(make(rows)), path, options)
        rows = int(rows * BYTES / path.stat().st_size)


def best_seconds(read: Callable[[Path], Any], path: Path) -> tuple[float, float]:
    """The least wall time and the least CPU time of a few readings."""
    runs = []
    for _ in range(REPEATS):
        start = time.process_time()
        runs.append((timed(read, path)[0], time.process_time() - start))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def rows(path: Path) -> Iterator[list[str]]:
    for name, (make, read) in CASES.items():
        write(make, path)
        peak, (wall, cpu) = in_fresh_process(best_seconds, read, path)
        peer_peak, (peer_wall, peer_cpu) = in_fresh_process(best_seconds, pd.read_csv, path)
        ratios = [f"{wall / peer_wall:.2f}", f"{cpu / peer_cpu:.2f}"]
        yield [name, f"{wall:.2f}", f"{peer_wall:.2f}", *ratios, f"{peak:.0f}", f"{peer_peak:.0f}"]


def main() -> None:
    header = ["100 MB CSV", "Seconds", "pandas", "Ratio", "CPU ratio", "Peak MB", "pandas"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder) / "data.csv"))
    states = np.random.default_rng(0).integers(0, 17, (1_000_000, 21))
    seconds = min(timed(as_sequences, states)[0] for _ in range(REPEATS))
    print(f"\nA 1,000,000 x 21 integer array becomes sequences in {seconds:.2f} s.")


if __name__ == "__main__":
    main()
