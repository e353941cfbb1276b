import sys

import pandas as pd
import pytest

from engine.data import Sequences
from explorer.cli import main


@pytest.fixture
def occam(monkeypatch, capsys, tmp_path):
    """Run the command in `tmp_path`, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["occam", *map(str, arguments)])
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def file(result, tmp_path):
    """The planted data, as a user would have it."""
    data, path = result.data, tmp_path / "my data.csv"
    if isinstance(data, Sequences):
        lines = (data.spell(index, None).replace(" → ", " ") for index in range(len(data)))
        (path := path.with_suffix(".txt")).write_text("\n".join(lines))
    else:
        pd.DataFrame(data.values).add_prefix("c").to_csv(path, index=False)
    return path
