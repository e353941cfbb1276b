import gzip
import pickle

import numpy as np
import pytest
import soundfile

from engine.errors import InputError
from engine.reading import guess_method, limits, read_sequences, read_series, read_table, sources
from tests.reading.saving import csv, measurements, rows, upload, workbook, written, zipped

FRAME = measurements()
TEXT = csv(FRAME)
READERS = [read_table, read_series, read_sequences]
WAV = written(lambda to: soundfile.write(to, np.zeros(8000), 8000, format="WAV"))
NPY = written(lambda to: np.save(to, np.ones((50, 3))))

BAD = {
    "empty": (b"", "empty"),
    "blank": (b" \n\r\n", "empty"),
    "only a byte-order mark": (b"\xef\xbb\xbf", "empty"),
    "only separators": (b",,\n,,\n", "empty|no events"),
    "random bytes": (np.random.default_rng(0).bytes(5000), "binary"),
    "zeros": (bytes(5000), "binary"),
    "pdf": (b"%PDF-1.7\n1 0 obj", "PDF"),
    "png": (b"\x89PNG\r\n\x1a\n", "picture"),
    "pickle": (pickle.dumps(FRAME), "pickle"),
    "arff": ("% iris\n@relation x\n@data\n1,2\n", "ARFF"),
    "json": (FRAME.to_json(orient="records"), "JSON"),
    "html": ("<!DOCTYPE html><html><body>404<br></body></html>", "HTML"),
    "docx": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "document"),
    "empty zip": (zipped({}), "no file|empty"),
    "cut gzip": (gzip.compress(TEXT.encode())[:-40], "truncated"),
    "cut xlsx": (workbook({"A": rows(FRAME)})[:-200], "truncated"),
    "cut parquet": (written(FRAME.to_parquet)[:-50], "truncated"),
    "cut npy": (NPY[:-50], "truncated"),
    "cut row": (TEXT[:-12], "truncated"),
    "open quote": (TEXT + '"Bob,1,2,3,a\nAnn,1,2,3,b\n', "quot"),
    "unquoted comma": (TEXT.replace('"René, Jr."', "René, Jr.", 1), "quotes"),
    "object npy": (written(lambda to: np.save(to, np.array([{}], object))), "pickled"),
    "far-off cell": (workbook({"A": [[1], *[[]] * 9000, [None] * 16_000 + [1]]}), "stray"),
    "nested archives": (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"1")))), "inside"),
}


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_names_its_cause(fault, read):
    content, cause = BAD[fault]
    with pytest.raises(InputError, match=cause):
        read(upload(content))


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (read_table, "a,b,c\n", "no rows"),
        (read_sequences, "case,activity,time\n", "no rows"),
        (read_table, WAV, "is sound"),
        (read_series, WAV[:3000], "truncated"),
        (read_series, b"RIFF\x04\0\0\0WEBP", "sound"),
        (read_table, ">p\nMKVLAAGIVGL\n", "FASTA"),
        (read_table, "home cart\ncart pay home\n", "sequences"),
        (read_table, "1 2 3 1\n2 1\n3\n1 1 2 2 3 1\n2 3 3\n", "sequences"),
        (read_sequences, csv(FRAME[["length", "share"]]), "measurements"),
        (read_sequences, csv(FRAME[["length", "share"]], header=False), "measurements"),
        (read_sequences, "1 -1 2 -1 -2\n1 -1 2", "truncated"),
        (read_sequences, "<log><trace><event>", "truncated"),
        (read_sequences, "case,activity\n1,a\n1,b\n,c\n2,a\n", "Row 4 has no case"),
        (read_sequences, '<?xml version="1.0"?><!DOCTYPE log [<!ENTITY a "b">]><log/>', "DOCTYPE"),
        (read_table, "a,b\n" + "1,2\n" * 9000 + "," * 9000 + "1", "uneven"),
        (read_table, ",".join(["1"] * (limits.COLUMNS + 1)), "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_wrong_kind_of_data_names_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(upload(content))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "encoding"),
        ({"encoding": "ascii"}, "encoding"),
        ({"separator": "::"}, "one character"),
        ({"header_row": 500}, "past the end"),
        ({"features": ["height"]}, "no column 'height'"),
        ({"features": ["name"]}, "no numbers"),
        ({"features": []}, "names no column"),
        ({"colour": 1}, "no setting"),
    ],
)
def test_a_bad_option_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(upload(TEXT), **options)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a": data})])
def test_size_is_counted_unpacked(pack, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    half = upload(pack(b"a,b\n" + b"1,2\n" * 150_000))
    assert len(read_table(half)) == 150_000
    for source in (upload(pack(b"1,2\n" * 300_000)), [half, half]):
        with pytest.raises(InputError, match="limit by upload is 1 MB"):
            read_table(source)


def test_a_gzip_bomb_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.delattr(sources, "_drained")
    with pytest.raises(InputError, match="too large"):
        read_table(upload(gzip.compress(bytes(2**24)) * 1000))


def test_a_large_file_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 100)
    (tmp_path / "a.csv").write_bytes(TEXT.encode())
    assert sources.open_files(tmp_path / "a.csv")[0].content == TEXT.encode()


def test_paths(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.DISK_BYTES + 1)
    for name, cause in [
        ("huge.csv", "too large"),
        ("absent.csv", "No such file"),
        ("", "directory"),
    ]:
        with pytest.raises(InputError, match=cause):
            guess_method(tmp_path / name)


def test_an_uploads_name_is_never_opened(tmp_path):
    (tmp_path / "secret.csv").write_text("a,b\n9,9\n")
    assert read_table(upload("a,b\n1,2\n", str(tmp_path / "secret.csv"))).values.tolist() == [
        [1, 2]
    ]
