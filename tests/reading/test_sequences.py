import gzip

import numpy as np
import pandas as pd
import pytest

from engine.errors import AmbiguityError, InputError
from engine.reading import read_sequences
from tests.reading.saving import SAVINGS, csv, rows, spelt, upload, workbook, written

RANDOM = np.random.default_rng(0)
WORDS = ["home", "search", "café", "cart", "pay"]
VISITS = [RANDOM.choice(WORDS, RANDOM.integers(1, 8)).tolist() for _ in range(30)]
IDS = ["NA", "007", "7", *(f"u{n}" for n in range(27))]
PADDED = pd.DataFrame([visit + [None] * (7 - len(visit)) for visit in VISITS])
WIDE = pd.concat(
    [
        pd.DataFrame({"id": IDS, "sex": RANDOM.choice(["f", "m"], 30)}),
        PADDED.add_prefix("t"),
        pd.DataFrame({"weight": RANDOM.uniform(0.5, 2, 30).round(2)}),
    ],
    axis=1,
)
LOG = pd.DataFrame(
    [
        (case, state, pd.Timestamp("2024-01-09 09:00") + pd.Timedelta(hours=31 * step + number))
        for number, (case, visit) in enumerate(zip(IDS, VISITS, strict=True))
        for step, state in enumerate(visit)
    ],
    columns=["case", "activity", "time"],
)
SHUFFLED = LOG.sample(frac=1, random_state=0)


def joined(separator, visits=VISITS):
    return "".join(separator.join(visit) + "\n" for visit in visits)


def read(content, **options):
    data = read_sequences(upload(content), **options)
    assert spelt(read_sequences(upload(content), **data.reading)) == spelt(data)
    return data


def by_case(data):
    return dict(zip(data.rows[data.reading["case_column"]], spelt(data), strict=True))


LAYOUTS = {
    "spaces": joined(" "),
    "commas": joined(","),
    "commas and spaces": joined(", "),
    "tabs": joined("\t"),
    "semicolons": joined(";"),
    "arrows": joined(" -> "),
    "dashes": joined("-"),
    "uneven spaces": joined("  ").replace("\n", " \r\n\r\n "),
    "quoted": joined(",", [[f'"{state}"' for state in visit] for visit in VISITS]),
    "comments": "% from the web log\n# second line\n" + joined(" "),
    "title": "Visits in May\n\n" + joined(" "),
    "title over commas": "Visits in May\n" + joined(","),
    "one column": "sequence\n" + joined(" "),
    "ids first": joined(" ", [[case, *visit] for case, visit in zip(IDS, VISITS, strict=True)]),
    "ids and a short header": "id,states\n"
    + joined(",", [[case, *visit] for case, visit in zip(IDS, VISITS, strict=True)]),
    "padded with nothing": csv(PADDED, header=False),
    "padded with NA": csv(PADDED.add_prefix("V"), na_rep="NA"),
    "padded with %": csv(PADDED.add_prefix("T"), na_rep="%"),
    "padded with 0": csv(PADDED, header=False, na_rep="0"),
    "short rows": "t1,t2,t3,t4,t5,t6,t7\n" + joined(","),
    "pandas' own header": csv(PADDED, index=True),
    "years": csv(PADDED.set_axis(range(1990, 1997), axis=1).assign(country=IDS)),
    "months": csv(
        PADDED.set_axis(
            ["Oct.99", "Nov.99", "Dec.99", "Jan.00", "Feb.00", "Mar.00", "Apr.00"], axis=1
        )
    ),
    "unrelated names": csv(PADDED.set_axis(list("abcdefg"), axis=1).assign(id=IDS)),
    "pivoted": csv(PADDED.set_axis([f"t{n}" for n in range(7, 14)], axis=1).sort_index(axis=1)),
    "in one cell": csv(pd.DataFrame({"id": IDS, "sequence": map("-".join, VISITS)})),
    "in one unnamed cell": csv(pd.DataFrame({"id": IDS, "clicks": map(" > ".join, VISITS)})),
    "python lists": csv(pd.DataFrame({"id": IDS, "path": VISITS})),
    "parquet lists": written(pd.DataFrame({"id": IDS, "events": VISITS}).to_parquet),
    "ragged xlsx": workbook({"A": VISITS}),
    "log without times": csv(LOG[["case", "activity"]]),
    "log without a header": csv(LOG, header=False),
    "log in Polish": csv(LOG.set_axis(["sprawa", "czynność", "czas"], axis=1)),
    "log with merged cells": csv(LOG.assign(case=LOG["case"].mask(LOG["case"].duplicated()))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sequences(layout):
    data = read(LAYOUTS[layout])
    assert spelt(data) == VISITS
    assert data.states == tuple(sorted(WORDS))


@pytest.mark.parametrize("way", SAVINGS)
def test_a_wide_table_however_saved(way):
    data = read(SAVINGS[way](WIDE))
    assert spelt(data) == VISITS
    np.testing.assert_array_equal(data.weights, WIDE["weight"])
    assert data.rows.rename(columns=str.lower)["id"].str.strip().tolist() == IDS


@pytest.mark.parametrize("way", SAVINGS)
def test_a_log_however_saved(way):
    data = read(SAVINGS[way](SHUFFLED))
    assert {case.strip(): visit for case, visit in by_case(data).items()} == dict(
        zip(IDS, VISITS, strict=True)
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M:%S.000",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M",
        "%d-%m-%Y",
        "%d-%b-%y %H:%M",
        "%B %d, %Y at %I:%M%p",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H%M%S",
        "%Y%m%d",
        "%a %b %d %H:%M:%S UTC %Y",
        "%d/%b/%Y:%H:%M:%S +0100",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y年%m月%d日 %H:%M",
        "%Y-%m-%d %H:%M:%S,123",
        "%d. Jänner %Y",
        "%y-%m-%d %H:%M",
        "%d/%m/%y",
        "%d.%m.%Y %H.%M.%S",
    ],
)
def test_every_date_spelling_gives_the_same_order(spelling):
    log = SHUFFLED.assign(time=SHUFFLED["time"].dt.strftime(spelling))
    assert by_case(read(csv(log))) == dict(zip(IDS, VISITS, strict=True))


@pytest.mark.parametrize(
    "columns",
    [
        lambda t: {"Date": t.dt.strftime("%d/%m/%Y"), "Time": t.dt.strftime("%H:%M")},
        lambda t: {"timestamp": t.astype("datetime64[ms]").astype("int64")},
        lambda t: {"Date": (t - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)},
        lambda t: {"step": t.groupby(SHUFFLED["case"]).rank().astype(int) * 5},
        lambda t: {"birth date": "1990-01-01", "logged": t},
        lambda t: {"Resource": "Ann", "Start Timestamp": t, "Complete Timestamp": t[::-1].values},
    ],
)
def test_the_column_that_orders_events_is_found(columns):
    log = SHUFFLED[["case", "activity"]].assign(**columns(SHUFFLED["time"]))
    assert by_case(read(csv(log))) == dict(zip(IDS, VISITS, strict=True))


@pytest.mark.parametrize(
    "names",
    [
        ["Case ID", "Activity", "Complete Timestamp"],
        ["_CASE_KEY", "ACTIVITY_EN", "EVENTTIME"],
        ["case:concept:name", "concept:name", "time:timestamp"],
        ["sessionId", "page", "ts"],
        ["user_id", "event_type", "created_at"],
        ["Fall", "Aktivität", "Zeitstempel"],
    ],
)
def test_the_usual_exports_of_logs(names):
    log = SHUFFLED.set_axis(names, axis=1)
    log.insert(0, "event_id", range(len(log)))
    log.insert(1, "org:resource", np.resize(["Ann", "Bob"], len(log)))
    assert by_case(read(csv(log))) == dict(zip(IDS, VISITS, strict=True))


@pytest.mark.parametrize(
    "times",
    [
        ["2024-10-27T02:10:00+01:00", "2024-10-27T02:50:00+02:00", "2024-10-27T00:50:00Z"],
        ["27/10/2024 02:10 CET", "27/10/2024 02:50 CEST", "27/10/2024 06:20 +05:30"],
        ["2024-01-01 00:00:00.000002", "2024-01-01 00:00:00.000001", "2024-01-01 00:00:00.000001"],
        ["13/1/2024 1:00:00.000002", "13/1/2024 1:00:00.000001", "2024-01-13 01:00:00.000001"],
        ["1/13/2024 12:05 PM", "1/13/2024 12:10 AM", "1/13/2024 11:00 AM"],
        ["1700000000000000002", "1700000000000000001", "1700000000000000001"],
        ["10", "9", "9.5"],
        ["Day 10", "Day 9", "Day 9"],
        ["2024-W01", "2023-W52", "2023-W52"],
        ["1 février 2024", "31 janvier 2024", "31 janv. 2024"],
    ],
)
def test_events_follow_their_true_instant_and_ties_the_file(times):
    log = pd.DataFrame({"case": 1, "activity": ["last", "z", "a"], "time": times})
    assert spelt(read(csv(log))) == [["z", "a", "last"]]


def test_day_or_month_first_is_asked_only_if_it_matters():
    log = "case,activity,time\n1,a,01/02/2024\n1,b,{}\n"
    assert spelt(read(log.format("01/03/2024"))) == [["a", "b"]]
    with pytest.raises(AmbiguityError, match="01/02/2024") as doubt:
        read(log.format("02/01/2024"))
    assert (doubt.value.option, doubt.value.choices) == ("date_order", ("day-first", "month-first"))
    assert spelt(read(log.format("02/01/2024"), date_order="day-first")) == [["b", "a"]]
    assert spelt(read(log.format("02/01/2024"), date_order="month-first")) == [["a", "b"]]


def test_one_late_date_settles_the_order():
    filler = "".join(f"{n // 2 + 2},c,05/05/2024\n" for n in range(20_000))
    log = f"case,activity,time\n1,a,01/02/2024\n1,b,02/01/2024\n{filler}0,c,13/01/2024\n"
    assert spelt(read(log))[0] == ["b", "a"]


def test_an_event_with_no_time_keeps_its_place_and_a_bad_time_is_named():
    log = "case,activity,time\n1,c,2024-01-05\n1,a,2024-01-01\n1,b,{}\n"
    assert spelt(read(log.format(""))) == [["a", "b", "c"]]
    with pytest.raises(InputError, match="'2024-02-31' in row 4"):
        read(log.format("2024-02-31"))


def test_an_unclear_log_is_asked_about():
    log = LOG.set_axis(["p", "q", "r"], axis=1).assign(s=np.resize(["x", "y"], len(LOG)))
    with pytest.raises(AmbiguityError) as doubt:
        read(csv(log))
    assert (doubt.value.option, doubt.value.choices) == ("state_columns", ("p", "q", "s"))
    assert spelt(read(csv(log), state_columns=["q"], case_column="p")) == VISITS
    assert (
        spelt(read(csv(log), state_columns=["q", "s"], case_column="p"))[0][0]
        == VISITS[0][0] + "+x"
    )


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("id,order,state\n7,2,b\n7,1,a\n8,1,c\n8,2,a\n", [["a", "b"], ["c", "a"]]),
        ("patient,visit,state\nA,2,b\nA,1,a\nB,1,c\nB,2,a\n", [["a", "b"], ["c", "a"]]),
        ("user,session,page\nA,1,a\nA,1,b\nA,2,b\nB,1,c\n", [["a", "b"], ["b"], ["c"]]),
        ("case,activity\n1,Setup 1\n1,Market 12\n2,Set 3\n", [["Setup 1", "Market 12"], ["Set 3"]]),
        ("activity,time\nb,2024-01-02\na,2024-01-01\nb,2024-01-03\n", [["a", "b", "b"]]),
        ("id,1,2,3,gender\n1,a,b,a,f\n2,b,b,a,m\n", [["a", "b", "a"], ["b", "b", "a"]]),
        ("t1,t2,t3,weight\na,b,a,ca. 2\na,b,b,1\nb,a,a,3\n", None),
        ("case,activity,time\n1,a,2024 day 3\n1,b,2024 day 2\n", None),
    ],
)
def test_roles_that_are_easily_mistaken(text, sequences):
    if sequences:
        assert spelt(read(text)) == sequences
    else:
        with pytest.raises(InputError, match="row 2"):
            read(text)


def test_a_log_in_which_no_case_recurs_for_a_long_time():
    log = pd.DataFrame({"user": np.tile(range(3000), 2), "action": np.repeat(["a", "b"], 3000)})
    assert spelt(read(csv(log.assign(time=range(6000))))) == [["a", "b"]] * 3000


def test_a_surveys_weights_are_scaled_and_counts_are_not():
    assert read(csv(WIDE.assign(weight=WIDE["weight"] * 999))).weights.mean() == pytest.approx(1)
    assert read(csv(WIDE.assign(weight=50))).weights.mean() == 50


def test_a_log_keeps_the_columns_that_describe_a_case():
    log = LOG.assign(label=LOG["case"].str.len(), cost=range(len(LOG)))
    log["age"] = np.where(log["case"].duplicated(), np.nan, 30)
    data = read(csv(log))
    assert list(data.rows) == ["case", "label", "age"]
    assert data.rows["age"].tolist() == [30] * 30
    assert [data.truth_names[label] for label in data.truth] == [str(len(case)) for case in IDS]


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("NA 007 7\n7 NA\n", [["NA", "007", "7"], ["7", "NA"]]),
        ("home\nhome\ncart\n", [["home"], ["home"], ["cart"]]),
        (
            "New York,Boston\nBoston,New York,Rome\n",
            [["New York", "Boston"], ["Boston", "New York", "Rome"]],
        ),
        ("#a #b\n#b c\n# note\n", [["#a", "#b"], ["#b", "c"]]),
        ('id,sequence\n1,"(A,2)-(B,1)"\n2,"(B,2)"\n', [["A", "A", "B"], ["B", "B"]]),
        ("a b c", [["a", "b", "c"]]),
        ("a b c\nd e f\n", [["a", "b", "c"], ["d", "e", "f"]]),
        ("1 2 3\n3 1 2\n2 2 1\n", [["1", "2", "3"], ["3", "1", "2"], ["2", "2", "1"]]),
        ("a,,b\nb,a,\n", [["a", None, "b"], ["b", "a"]]),
        ("t1,t2,t3\nEU,NA,EU\nNA,EU,AS\n", [["EU", "NA", "EU"], ["NA", "EU", "AS"]]),
        ('"t1","t2","t3"\n"a",NA,"b"\n"b","a","a"\n', [["a", None, "b"], ["b", "a", "a"]]),
        ("t1,t2,t3\n1,NA,2\n2,1,NA\n", [["1", None, "2"], ["2", "1"]]),
        ("t1,t2,t3\na,*,b\nb,a,%\n", [["a", None, "b"], ["b", "a"]]),
        ("t1,t2,t3\n1,2,1.0\n2,1,\n", [["1", "2", "1"], ["2", "1"]]),
        ("id,t1,t2,t3\n1,a,b,a\n2,,,\n3,b,b,b\n", [["a", "b", "a"], [], ["b", "b", "b"]]),
        ("1 -1 3 2 -1 -2\n<0> 2 -1 <1> 1 -1 -2\n", [["1", "2+3"], ["2", "1"]]),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=a\n@ITEM=2=b\n@ITEM=-1=|\n1 -1 2 -1 -2\n", [["a", "b"]]),
        (">p1 first\nMK\nv-A*\n\n>p2\nAK\n", [["M", "K", "V", "A"], ["A", "K"]]),
        (
            "% Different categories found in input file:\n\nnews tech sport\n\n\n"
            "% Sequences:\n\n1 1 \n3 \n2 3 \n",
            [["news", "news"], ["sport"], ["tech", "sport"]],
        ),
    ],
)
def test_small_files(text, sequences):
    assert spelt(read(text)) == sequences


def test_states_are_chosen_over_a_longer_run_of_covariates():
    covariates = {f"q{n}": RANDOM.choice(["yes", "no"], 30) for n in range(12)}
    assert spelt(read(csv(WIDE.assign(**covariates)))) == VISITS


def test_one_very_long_sequence_among_short_ones():
    data = read("a b\n" + "a b " * 50_000 + "\nb\n")
    assert np.diff(data.offsets).tolist() == [2, 100_000, 1]


def test_weights_can_be_declined_and_bad_ones_are_named():
    assert read(csv(WIDE), weight_column="none").weights is None
    with pytest.raises(InputError, match="row 2 of column 'weight'"):
        read(csv(WIDE.assign(weight=-1)))


def test_several_files_make_one_set():
    lines = [upload(joined(" ", VISITS[:9]), "a"), upload(joined(",", VISITS[9:]), "b")]
    assert spelt(read_sequences(lines)) == VISITS
    logs = [upload(csv(SHUFFLED[:50]), "a"), upload(workbook({"A": rows(SHUFFLED[50:])}), "b")]
    assert by_case(read_sequences(logs)) == dict(zip(IDS, VISITS, strict=True))


XES = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="default"/></global>
<trace><string key="concept:name" value="NA"/><int key="age" value="30"/>
<event><string key="concept:name" value="b &amp; c"><string key="concept:name" value="x"/></string>
<date key="time:timestamp" value="2024-01-01T09:30:00.000+00:00"/></event>
<event><date key="time:timestamp" value="2024-01-01T10:00:00.000+01:00"/>
<string key="concept:name" value="a"/><string key="org:resource" value="Ann"/></event></trace>
<trace/><trace><event><string key="concept:name" value="a"/></event>
<string key="concept:name" value="NA"/></trace></log>"""


def test_xes():
    data = read(gzip.compress(XES.encode()))
    assert spelt(data) == [["a", "b & c"], ["a"]]
    assert data.rows["case:concept:name"].tolist() == ["NA", "NA"]
    assert spelt(read(XES, state_columns=["org:resource"])) == [["Ann"], []]
