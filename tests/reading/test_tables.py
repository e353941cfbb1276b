import numpy as np
import pandas as pd
import pytest

from engine.errors import AmbiguityError, InputError
from engine.reading import bulk, read_table
from engine.reading.text import opening
from tests.reading.saving import (
    SAVINGS,
    continental,
    csv,
    inserted,
    measurements,
    respelt,
    rows,
    upload,
    workbook,
    written,
)

FRAME = measurements()
FEATURES = ["length", "mass", "share"]
VALUES = FRAME[FEATURES].to_numpy()
TOTALS = ",".join(map(str, VALUES.sum(0).round(3)))

SPELLINGS = {
    "units row": lambda f: inserted(csv(f), 1, ",mm,g,%,"),
    "bracketed units": lambda f: inserted(csv(f), 1, "[-],[mm],[g],[1],[-]"),
    "dashes for units": lambda f: inserted(csv(f), 1, ",-,-,-,"),
    "group titles": lambda f: "Who,Size,Size,Other,Other\n" + csv(f),
    "merged group titles": lambda f: "Who,Size,,Other,\n" + csv(f),
    "totals": lambda f: csv(f) + f"Total,{TOTALS},\n",
    "totals and means": lambda f: csv(f) + f"\nSum,{TOTALS},\nAverage,1,2,3,\n\nn = 40\n",
    "totals without a caption": lambda f: csv(f) + f",{TOTALS},\n",
    "subtotals": lambda f: inserted(csv(f), 9, "Bob Total,1,2,3,") + f"Grand Total,{TOTALS},\n",
    "thousands commas": lambda f: respelt(f, "mass", "{:,}".format),
    "thousands points": lambda f: respelt(f, "mass", continental, sep=";", decimal=","),
    "thousands spaces": lambda f: respelt(f, "mass", lambda x: f"{x:,}".replace(",", "\u202f")),
    "thousands apostrophes": lambda f: respelt(f, "mass", lambda x: f"{x:,}".replace(",", "'")),
    "dollars": lambda f: respelt(f, "mass", "${:,.2f}".format),
    "euros": lambda f: respelt(
        f, "mass", lambda x: continental(float(x)) + " €", sep=";", decimal=","
    ),
    "per cent": lambda f: respelt(f, "length", "{}%".format),
    "a unit in every cell": lambda f: respelt(f, "mass", "{} kg".format),
    "accountants": lambda f: respelt(f, "length", lambda x: f"(${-x})" if x < 0 else f"${x} "),
    "trailing minus": lambda f: respelt(f, "length", lambda x: f"{-x}-" if x < 0 else x),
    "typographic minus": lambda f: respelt(f, "length", lambda x: str(x).replace("-", "−")),
    "plus signs": lambda f: respelt(f, "mass", "{:+}".format),
    "exponents": lambda f: respelt(f, "length", "{:.4E}".format),
    "aligned": lambda f: f[FEATURES].to_string(index=False),
    "aligned with an index": lambda f: f[FEATURES].to_string(),
    "spaces and decimal commas": lambda f: csv(f[FEATURES], sep=" ", decimal=","),
    "no header": lambda f: csv(f, header=False),
    "title and no header": lambda f: "My data\n" + csv(f, header=False),
    "no header and decimal commas": lambda f: csv(f[FEATURES], header=False, sep=";", decimal=","),
    "pandas' own header": lambda f: csv(pd.DataFrame(VALUES)),
    "pandas' own header and index": lambda f: csv(pd.DataFrame(VALUES), index=True),
    "years for names": lambda f: csv(f.set_axis(["name", 2001, 2002, 2003, "label"], axis=1)),
    "savetxt": lambda f: written(lambda to: np.savetxt(to, VALUES, header="a b c")),
    "savetxt commas": lambda f: written(lambda to: np.savetxt(to, VALUES, delimiter=",")),
    "npy": lambda f: written(lambda to: np.save(to, np.asfortranarray(VALUES))),
    "npz": lambda f: written(lambda to: np.savez(to, VALUES)),
    "record npy": lambda f: written(lambda to: np.save(to, f[FEATURES].to_records(index=False))),
    "numbers as text in xlsx": lambda f: workbook(
        {"A": rows(f.assign(length=f["length"].map(continental)))}
    ),
    "xlsx with a side note": lambda f: workbook(
        {"A": [[*row, None, "check"] if n == 3 else row for n, row in enumerate(rows(f))]}
    ),
}


@pytest.mark.parametrize("way", SAVINGS | SPELLINGS)
def test_every_saving_gives_the_same_values(way):
    file = upload((SAVINGS | SPELLINGS)[way](FRAME))
    table = read_table(file)
    np.testing.assert_allclose(table.values, VALUES, rtol=1e-12)
    assert table.values.flags.c_contiguous
    np.testing.assert_array_equal(read_table(file, **table.reading).values, table.values)
    if way in SAVINGS:
        assert [name.lower() for name in table.columns] == FEATURES
        assert [table.truth_names[label] for label in table.truth] == FRAME["label"].tolist()


def features(**columns):
    return read_table(upload(csv(FRAME[FEATURES].assign(**columns)))).columns[3:]


RANDOM = np.random.default_rng(1)
WHOLE = RANDOM.integers(0, 50, 40)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", RANDOM.permutation(40) * 7),
        ("CustomerID", WHOLE),
        ("Sample No.", RANDOM.permutation(40)),
        ("anything", np.arange(1, 41)),
        ("code", [f"{n * 13:04}" for n in RANDOM.permutation(40)]),
        ("when", pd.date_range("2024-01-01", periods=40)),
        ("Date", WHOLE + 45000),
        ("timestamp", WHOLE + 1.7e9),
        ("Time (s)", np.arange(40) / 10),
        ("year", WHOLE % 3 + 2007),
        ("class", WHOLE % 3),
        ("target", WHOLE % 3),
        ("empty", np.nan),
        ("rarely filled", [1.5] + [np.nan] * 39),
    ],
)
def test_bookkeeping_is_left_out_with_a_note(name, values):
    table = read_table(upload(csv(FRAME[FEATURES].assign(**{name: values}))))
    assert list(table.columns) == FEATURES
    assert any(repr(name) in note for note in table.notes)


@pytest.mark.parametrize(
    "name",
    ["time", "t", "acid", "humid", "index", "NO", "n", "number", "days", "reaction_time", "long"],
)
def test_a_name_alone_drops_no_feature(name):
    assert features(**{name: WHOLE}) == features(**{name: WHOLE / 7}) == (name,)


def test_sorted_continuous_and_coordinate_columns_are_features():
    assert features(depth=np.sort(WHOLE), target=WHOLE / 7) == ("depth", "target")
    assert features(x=np.arange(40), y=WHOLE % 2) == ("x", "y")


def test_places_are_kept_in_the_rows_and_clustered_only_when_alone():
    places = {"lat": WHOLE + 0.5, "lon": WHOLE[::-1] * 2.5}
    table = read_table(upload(csv(FRAME.assign(**places))))
    assert list(table.columns) == FEATURES
    np.testing.assert_array_equal(table.rows["lat"], places["lat"])
    assert read_table(upload(csv(pd.DataFrame(places)))).columns == ("lat", "lon")


def test_rows_keep_what_the_file_said():
    table = read_table(upload("id,a,b\n007,1.5,2\n007,<0.5,3\n010,2,5\nNA,4,1\n"))
    assert table.rows["id"].tolist() == ["007", "007", "010", "NA"]
    assert table.rows["a"][1] == "<0.5"
    assert np.isnan(table.values[1, 0])
    assert any("'<0.5' in row 3" in note for note in table.notes)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1.5", 1.5),
        ("", np.nan),
        ("n/a", np.nan),
        ("#DIV/0!", np.nan),
        ("oops", np.nan),
        ('"1,234"', 1234),
        (" 7 ", 7),
        ("inf", np.nan),
        ("\uff11\uff12", 12),
        ("0x10", np.nan),
    ],
)
def test_a_surprise_far_past_the_sample(cell, value):
    lines = [f"{n % 7},{n % 11}" for n in range(100_000)]
    lines[70_000] = f"{cell},3"
    table = read_table(upload("a,b\n" + "\n".join(lines)))
    np.testing.assert_array_equal(table.values[69_999:70_001], [[6, 6], [value, 3]])


def test_a_late_accent_is_decoded():
    text = "name,a,b\n" + "x,1,2\n" * 100_000 + "Café Müller,3,4\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_table(upload(text, encoding=encoding)).values[-1].tolist() == [3, 4]
    assert read_table(upload(text)).rows["name"].iloc[-1] == "Café Müller"


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("a;b\n1.234;5\n987;6\n2.500;7\n", 1.234, 1234),
        ("a\tb\n1,234\t5\n987\t6\n2,500\t7\n", 1234, 1.234),
        ("21,5\n22,7\n19,3\n", 21, 21.5),
    ],
)
def test_a_doubtful_mark_is_asked_about(text, point, comma):
    with pytest.raises(AmbiguityError) as doubt:
        read_table(upload(text))
    assert doubt.value.option == "decimal"
    assert read_table(upload(text), decimal="point").values[0, 0] == point
    assert read_table(upload(text), decimal="comma").values[0, 0] == comma


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("height\n1,5\n2,25\n3\n", [[1.5], [2.25], [3]]),
        ("1,5\n2,05\n", [[1.5], [2.05]]),
        ("a,b\n1,5\n2,25\n", [[1, 5], [2, 25]]),
        ("1,2,3\n4,5,6\n7,8,10\n", [[1, 2, 3], [4, 5, 6], [7, 8, 10]]),
        ("a,a,\n1,2,3.5\n", [[1, 2, 3.5]]),
        (
            "a,b,c\n,,3\n4,5,6\n7,8\n1,1,1\n",
            [[np.nan, np.nan, 3], [4, 5, 6], [7, 8, np.nan], [1, 1, 1]],
        ),
        ("firm,a,b\nShell,1,2\nTotal,3,5\nBP,5,6\n", [[1, 2], [3, 5], [5, 6]]),
        ("who,a,b\nAnn,1,2\nBob,3,5\nMax,5,6\n", [[1, 2], [3, 5], [5, 6]]),
        ("#,a,b\n1,7,2\n2,3,5\n3,5,6\n", [[7, 2], [3, 5], [5, 6]]),
        ('note,a,b\n"two\nlines",1,2\n5" pipe,3,4\n', [[1, 2], [3, 4]]),
        ("tags,a,b\nx;y;z,1,2\nu;v;w,3,4\n", [[1, 2], [3, 4]]),
    ],
)
def test_small_files(text, values):
    np.testing.assert_array_equal(read_table(upload(text)).values, values)


def test_every_guess_can_be_overridden():
    text = "x:y:z\nid:é:label\n1:5:0\n2:-999:1\n3:7:1\n"
    table = read_table(
        upload(text, encoding="cp850"),
        encoding="cp850",
        separator=":",
        header_row=2,
        missing_marks=["-999"],
        label_column="none",
        features=["ID..label"],
    )
    assert table.columns == ("id", "é", "label")
    assert table.truth is None
    np.testing.assert_array_equal(table.values, [[1, 5, 0], [2, np.nan, 1], [3, 7, 1]])


def test_any_sheet_can_be_read():
    book = upload(workbook({"Big": rows(FRAME), "Small": [["a", "b"], [1, 2]]}))
    assert read_table(book).reading["sheet"] == "Big"
    assert read_table(book, sheet="Small").values.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="'Big' and 'Small'"):
        read_table(book, sheet="Other")


def test_several_files_are_matched_by_column_name():
    first = upload(csv(FRAME[:25]), "a.csv")
    second = upload(csv(FRAME[25:].iloc[:, ::-1], sep=";", decimal=","), "b.csv")
    table = read_table([first, second])
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.rows["source file"].value_counts().to_dict() == {"a.csv": 25, "b.csv": 15}
    np.testing.assert_array_equal(read_table([first, second], **table.reading).values, VALUES)
    with pytest.raises(InputError, match="same columns"):
        read_table([first, upload("p,q\n1,2\n")])


@pytest.mark.parametrize("way", SAVINGS | SPELLINGS)
def test_the_fast_path_agrees_with_the_general_one(way, monkeypatch):
    file = upload((SAVINGS | SPELLINGS)[way](measurements(400)))
    general = read_table(file)
    for constant in ("LEAST_BYTES", "TAIL_BYTES", "BLOCK_BYTES", "COLUMN_BYTES"):
        monkeypatch.setattr(bulk, constant, 600)
    monkeypatch.setattr(bulk, "opening", lambda text: opening(text, 200))
    fast = read_table(file)
    np.testing.assert_array_equal(fast.values, general.values)
    assert (fast.columns, sorted(fast.notes)) == (general.columns, sorted(general.notes))
