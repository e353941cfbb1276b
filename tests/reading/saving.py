"""Samples, and the ways in which people save them."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import xlsxwriter

from engine.reading import Upload


def upload(text, name="data.csv", encoding="utf-8"):
    return Upload(name, text if isinstance(text, bytes) else text.encode(encoding))


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def rows(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).values.tolist()]


def workbook(sheets, corner=(0, 0)):
    def write(stream):
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, cells in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(cells):
                    sheet.write_row(corner[0] + number, corner[1], row)

    return written(write)


def zipped(members):
    def write(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def inserted(text, place, line):
    lines = text.split("\n")
    return "\n".join([*lines[:place], line, *lines[place:]])


def as_r(frame, separator=",", corner=True):
    text = frame.set_axis([str(n + 1) for n in range(len(frame))]).to_csv(quoting=2, sep=separator)
    return text if corner else text.removeprefix(f'""{separator}')


def spelt(data):
    """Sequences as lists of states, with None for a missing one."""
    words = [*data.states, None]
    return [[words[e] for e in part] for part in np.split(data.events, data.offsets[1:-1])]


def measurements(count=40):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": random.choice(["Zoë Müller", "René, Jr.", 'Ann "A" Lee', "Bob"], count),
            "length": random.normal(0, 9, count).round(2),
            "mass": random.integers(900, 9000, count),
            "share": random.random(count).round(3),
            "label": random.choice(["a", "b"], count),
        }
    )


def blank(frame):
    return "," * (frame.shape[1] - 1)


SAVINGS = {
    "plain": csv,
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs and decimal commas": lambda f: csv(f, sep="\t", decimal=","),
    "all quoted": lambda f: csv(f, quoting=1),
    "spaces after commas": lambda f: csv(f, quoting=2, sep="\a").replace("\a", ", "),
    "padded cells": lambda f: csv(f, sep="\a").replace("\a", " ; ").replace('" ;', '";'),
    "trailing separator": lambda f: csv(f, lineterminator=",\n"),
    "trailing separator on data": lambda f: csv(f, lineterminator=",\n").replace(",\n", "\n", 1),
    "windows": lambda f: csv(f, lineterminator="\r\n").encode("utf-8-sig"),
    "doubled returns": lambda f: csv(f, lineterminator="\r\r\n"),
    "old mac": lambda f: csv(f, lineterminator="\r"),
    "no last line end": lambda f: csv(f).rstrip(),
    "cp1252": lambda f: csv(f).encode("cp1252"),
    "utf-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "separator line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "title": lambda f: "Survey, spring 2024\n\n" + csv(f),
    "padded title": lambda f: f"Survey{blank(f)}\n{blank(f)}\n" + csv(f),
    "export details": lambda f: "Exported:,2024-05-01\nRows:,40\nBy:,Ann\n" + csv(f),
    "comments": lambda f: "# made by a logger, v2\n# rate = 5\n" + inserted(csv(f), 9, "# paused"),
    "code fence": lambda f: f"```csv\n{csv(f)}```\n",
    "blank rows": lambda f: inserted(inserted(csv(f), 3, ""), 9, blank(f)) + "\n  \n",
    "footnote": lambda f: csv(f) + "\nSource: our own survey\n",
    "repeated header": lambda f: csv(f[:7]) + csv(f[7:]),
    "capitals": lambda f: csv(f.rename(columns=str.upper)),
    "pandas index": lambda f: csv(f, index=True),
    "pandas index twice": lambda f: csv(
        pd.read_csv(io.StringIO(csv(f, index=True)), na_filter=False), index=True
    ),
    "filtered pandas index": lambda f: csv(f.set_axis(np.arange(len(f)) ** 2), index=True),
    "R": as_r,
    "R table": lambda f: as_r(f, " ", corner=False),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zip": lambda f: zipped({"d/data.csv": csv(f), "__MACOSX/d/._data.csv": b"\0\5"}),
    "parquet": lambda f: written(f.to_parquet),
    "xlsx": lambda f: workbook({"Data": rows(f)}),
    "untidy xlsx": lambda f: workbook(
        {"Notes": [["Read me"]], "Data": [["Survey"], [], *rows(f), [], ["Source: us"]]}, (2, 1)
    ),
}
"""Ways to save any data frame that must not change what is read."""


def respelt(frame, column, spell, **options):
    return csv(frame.assign(**{column: frame[column].map(spell)}), **options)


def continental(number):
    return re.sub("[.,]", lambda mark: ".,"[mark[0] == "."], f"{number:,}")
