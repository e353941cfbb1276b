import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine import InputError
from explorer.spreadsheets import write_csv, write_xlsx

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =cmd", "\t=1"]
PLAIN = ["007", "-5", "-", "a=b", "{=1+1}", "http://example.org", 'é, "x"\nline']


def written(write, frame):
    write(frame, file := io.BytesIO())
    file.seek(0)
    return file


@pytest.mark.parametrize("kind", ["str", "category", "object"])
def test_csv_text_cannot_run_as_a_formula(kind):
    frame = pd.DataFrame({"=name": pd.Series([*FORMULAS, *PLAIN, None], dtype=kind), "n": -1.5})
    rows = list(csv.reader(io.TextIOWrapper(written(write_csv, frame), "utf-8-sig", newline="")))
    assert [row[0] for row in rows] == ["'=name", *("'" + text for text in FORMULAS), *PLAIN, ""]
    assert {row[1] for row in rows[1:]} == {"-1.5"}


def test_xlsx_holds_text_exactly_and_no_formula():
    file = written(write_xlsx, pd.DataFrame({"=name": FORMULAS + PLAIN}))
    sheet = zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    back = pd.read_excel(file, engine="calamine", dtype=str)
    assert back.to_dict("list") == {"=name": FORMULAS + PLAIN}


def test_xlsx_loses_no_digit_and_no_offset():
    frame = pd.DataFrame(
        {
            "id": [2**60 + 1, 5],
            "at": pd.to_datetime(["2024-03-01 10:00+02:00", None]),
            "day": pd.to_datetime(["2024-03-01", None]),
            "x": [0.1, np.nan],
        }
    )
    back = pd.read_excel(written(write_xlsx, frame), engine="calamine", dtype={"id": str})
    assert back.iloc[0].tolist() == [str(2**60 + 1), "2024-03-01 10:00:00+02:00", frame.day[0], 0.1]
    assert back.iloc[1, 1:].isna().all()


@pytest.mark.parametrize("cells", [np.zeros(2**20), ["x" * 40_000]])
def test_what_a_sheet_cannot_hold_is_refused(cells):
    with pytest.raises(InputError, match="as CSV"):
        written(write_xlsx, pd.DataFrame({"a": cells}))
