import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import engine
from engine.methods import method
from explorer.origins import Origin, example_origin
from explorer.scripts import SAVED_NAME, as_command, as_python

KEYS = {
    "sequences": {"n_sequences", "n_events", "states", "n_clusters", "labels"},
    "motifs": {"n_frames", "n_channels", "window", "n_motifs", "occurrences"},
    "manifolds": {"n_rows", "n_columns", "epsilon", "n_clusters", "labels", "dimensions"},
}


def test_json_is_what_the_api_gives(occam, name, file):
    status, out, _ = occam(name, file, "--seed", 3, "--json")
    parts = method(name)
    assert status == 0
    assert json.loads(out) == parts.search(seed=3).fit(parts.read(file)).summary()
    assert json.loads(out).keys() >= KEYS[name] | {"settings", "bits_saved", "notes"}


def test_the_summary_and_every_export_tell_the_same_result(occam, name, file, tmp_path):
    _, out, _ = occam(name, file, "--out", "run.occam", "--report", "page.html")
    saved = engine.load(tmp_path / "run.occam")
    assert saved.sentence in out
    assert saved.sentence in (tmp_path / "page.html").read_text()
    for target, read in (("rows.csv", pd.read_csv), ("rows.XLSX", pd.read_excel)):
        assert occam(name, "run.occam", "--out", target)[0] == 0
        options = {"engine": "calamine"} if read is pd.read_excel else {}
        written = read(tmp_path / target, **options)
        pd.testing.assert_frame_equal(
            written, saved.to_frame(), check_dtype=False, check_categorical=False
        )


def test_copied_python_and_commands_reproduce_the_result(occam, name, file, result, tmp_path):
    result.save(tmp_path / SAVED_NAME)
    origins = (
        Origin(name, files=(file,), options={"missing_marks": ["-999", "a, b"]}),
        example_origin(name, "planted", seed=4),
        Origin(name, given=result.data),
    )
    for origin in origins:
        made = method(name).search(seed=2).fit(origin.load())
        exec(as_python(origin, made), scope := {})
        assert scope["result"].summary() == made.summary()
        out = occam(*shlex.split(as_command(origin, made))[1:], "--json")[1]
        assert json.loads(out.splitlines()[-1]) == made.summary()


def test_a_sweep_prints_every_combination(occam):
    arguments = ["sweep", "sequences", "example:planted", "--vary", "clusters=1,2"]
    arguments += ["--vary", "criterion=BIC,mml", "--seed", "5"]
    printed = json.loads(occam(*arguments, "--json")[1])
    assert list(printed) == ["runs"]
    found = [(run["n_clusters"], run["settings"]["criterion"]) for run in printed["runs"]]
    assert found == [(1, "bic"), (1, "mml"), (2, "bic"), (2, "mml")]
    assert f"{round(printed['runs'][3]['bits_saved']):,}" in occam(*arguments)[1]


def test_a_study_writes_its_tables_and_figures(occam, name, tmp_path):
    status, out, _ = occam("study", name, "--quick", "--out", "new/folder")
    tables = list((tmp_path / "new/folder").glob("*.csv"))
    assert status == 0 and "Figure" in out
    assert tables and all(len(pd.read_csv(table)) for table in tables)
    assert "<figure>" in (tmp_path / "new/folder/study.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("manifolds absent.csv", "absent.csv"),
        ("manifolds empty.csv", "empty"),
        ("manifolds rows.csv --epsilon -1", "epsilon cannot be -1"),
        ("manifolds rows.csv --epsilon nan", "epsilon cannot be nan"),
        ("manifolds rows.csv --clusters many", "a whole number"),
        ("manifolds rows.csv --criterion best", "one of mdl"),
        ("manifolds rows.csv --out rows.csv", "never overwritten"),
        ("manifolds rows.csv --report ./link.csv", "never overwritten"),
        ("manifolds rows.csv --out a.csv --report a.csv", "same file"),
        ("manifolds rows.csv --out rows.pdf", "End it in .csv"),
        ("manifolds rows.csv --out nowhere/a.csv", "no folder"),
        ("manifolds example:absent", "no example"),
        ("manifolds example:planted,colour=red", "no setting 'colour'"),
        ("sweep manifolds rows.csv --vary colour=1,2", "no setting 'colour'"),
        ("sweep manifolds rows.csv --vary epsilon", "no values"),
        ("absent.csv --no-browser", "absent.csv"),
        ("--lessons absent --no-browser", "no lessons"),
    ],
)
def test_bad_input_gets_status_2_and_its_cause(occam, tmp_path, arguments, cause):
    (tmp_path / "empty.csv").touch()
    (rows := tmp_path / "rows.csv").write_text(content := "a,b\n1,2\n2,4.5\n3,6\n")
    (tmp_path / "link.csv").symlink_to(rows)
    status, out, errors = occam(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in errors and len(errors.splitlines()) == 1
    assert rows.read_text() == content


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "pandas", "param"}),
        (["manifolds", "example:planted"], {"panel", "bokeh", "engine.motifs"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "explorer", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "explorer.cli" in imported and not unwanted & imported


def test_ctrl_c_stops_a_run_and_leaves_no_file(tmp_path):
    seeds = ",".join(map(str, range(5000)))
    command = [sys.executable, "-m", "explorer", "sweep", "manifolds", "example:planted"]
    process = subprocess.Popen(
        [*command, "--vary", f"seed={seeds}"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while sum(psutil.Process(process.pid).cpu_times()[:2]) < 4 and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130 and not list(tmp_path.iterdir())


def test_a_pipe_with_a_narrow_encoding_gets_every_character():
    command = [sys.executable, "-m", "explorer", "manifolds", "example:penguins"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "≈" in printed.decode()
