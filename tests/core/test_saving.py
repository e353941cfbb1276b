import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from engine.files import replacing
from engine.methods import method
from engine.reading import Upload

RELEASED = Path(__file__).parent.parent / "saved"


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for each in filter(lambda each: each.init, fields(first)):
            assert_same(getattr(first, each.name), getattr(second, each.name))
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second)
    elif isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_equal(first, second)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["result.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"result.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_a_saved_result_opens_whole(result, tmp_path):
    result.save(path := tmp_path / "run.occam")
    for source in (path, str(path), Upload("run.occam", path.read_bytes())):
        assert_same(result, engine.load(source))
    assert engine.load(path).summary() == result.summary()
    assert list(tmp_path.iterdir()) == [path]


def test_what_format_1_saved_still_opens(name):
    """These files are never written again: every later release has to open them as they are."""
    opened = engine.load(RELEASED / f"{name}-1.occam")
    expected = json.loads((RELEASED / f"{name}-1.json").read_text())
    summary = opened.summary()
    assert summary.pop("bits_saved") == pytest.approx(expected.pop("bits_saved"))
    assert {key: summary[key] for key in expected} == expected
    assert len(opened.overview()) == opened.count > 0
    assert len(opened.to_frame()) and len(opened.predict(opened.data)) and opened.formula()
    assert method(name).search(**opened.settings).fit(opened.data).count > 0


def test_states_keep_their_types(tmp_path):
    engine.MarkovMixture().fit([[7, "007", 2.5], ["7", 7]]).save(tmp_path / "run.occam")
    assert set(engine.load(tmp_path / "run.occam").states) == {7, "007", 2.5, "7"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(version=2), "later release"),
        (lambda manifest: manifest["result"].update(record="Popen"), "damaged"),
        (lambda manifest: manifest["result"]["dict"].pop("data"), "damaged"),
        (lambda manifest: manifest.update(result=3), "damaged"),
    ],
)
def test_a_changed_file_is_refused_with_its_cause(result, tmp_path, change, cause):
    result.save(path := tmp_path / "run.occam")
    rewritten(path, change)
    with pytest.raises(engine.InputError, match=cause):
        engine.load(path)


def test_a_cut_or_missing_file_is_refused(result, tmp_path):
    result.save(path := tmp_path / "run.occam")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(engine.InputError, match="damaged"):
        engine.load(path)
    with pytest.raises(engine.InputError, match="No such file"):
        engine.load(tmp_path / "absent.occam")


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "rows.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half of the new")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
