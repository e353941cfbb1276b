import tomllib
from pathlib import Path

import pytest

from engine.reading import guess_method, read_sequences, read_series, read_table, with_truth

FOLDER = Path(__file__).parents[2] / "demo_data"
CATALOGUE = tomllib.loads((FOLDER / "catalogue.toml").read_text("utf-8"))["example"]
READERS = {"sequences": read_sequences, "motifs": read_series, "manifolds": read_table}
EXPECTED = {
    "languages.csv.gz": ("347 sequences, 65,394 events, 27 states", 6),
    "life_expectancy.csv.gz": ("194 sequences, 41,759 events, 10 states", 0),
    "digits.wav": ("2,059 frames of 13 channels", 5),
    "exercises.csv.gz": ("3,403 frames of 6 channels", 0),
    "penguins.csv": ("344 rows by 4 columns", 3),
    "ocean_climate.csv.gz": ("7,373 rows by 24 columns", 0),
}


@pytest.mark.parametrize("example", [e for e in CATALOGUE if "file" in e], ids=lambda e: e["key"])
def test_an_example_reads_with_no_options_and_is_credited(example):
    path = FOLDER / example["file"]
    data = READERS[example["method"]](path)
    if "truth" in example:
        data = with_truth(data, FOLDER / example["truth"])
    assert (data.describe(), len(data.truth_names)) == EXPECTED[example["file"]]
    assert guess_method(path) == example["method"]
    assert f"`{example['file']}`" in (FOLDER / "README.md").read_text("utf-8")
