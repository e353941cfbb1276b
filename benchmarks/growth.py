"""How each stage grows from 100,000 items to a million: `python -m benchmarks.growth`."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import in_fresh_process, print_table, timed
from engine.data import Dataset, Sequences
from engine.methods import METHODS, method
from explorer.exports import EXPORTS
from explorer.origins import Origin
from explorer.report import result_report
from explorer.spreadsheets import write_csv

SIZES = (100_000, 1_000_000)


def write_file(name: str, size: int, path: Path) -> None:
    data: Dataset = method(name).recipe(size=size).generate()
    if isinstance(data, Sequences):
        path.write_text("\n".join(data.spell(i, None).replace(" → ", " ") for i in range(size)))
        return
    with path.open("wb") as file:
        write_csv(data.preview(size).round(5), file)


def stages(name: str, path: Path) -> dict[str, float]:
    parts, origin = method(name), Origin(name, files=(path,))
    result_report(origin, parts.search().fit(parts.recipe().generate()))
    seconds = {}
    seconds["read"], data = timed(origin.load)
    seconds["search"], result = timed(parts.search().fit, data)
    seconds["report"], _ = timed(result_report, origin, result)
    for suffix, write in EXPORTS.items():
        seconds[suffix], _ = timed(write, result, io.BytesIO())
    return seconds


def rows() -> Iterator[list[str]]:
    for name in METHODS:
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                in_fresh_process(write_file, name, size, path := Path(folder, "data.txt"))
                megabytes, seconds = in_fresh_process(stages, name, path)
            times = (f"{each:.2f} s" for each in seconds.values())
            yield [f"{name}, {size:,}", *times, f"{megabytes:,.0f} MB"]


if __name__ == "__main__":
    print_table(["Items", "Read", "Search", "Report", *EXPORTS, "Peak memory"], rows())
