"""The files that a result can leave as, by suffix."""

from collections.abc import Callable
from typing import BinaryIO

from engine import saving
from engine.result import Result
from explorer.spreadsheets import write_csv, write_xlsx

EXPORTS: dict[str, Callable[[Result, BinaryIO], None]] = {
    ".csv": lambda result, file: write_csv(result.to_frame(), file),
    ".xlsx": lambda result, file: write_xlsx(result.to_frame(), file),
    saving.SUFFIX: saving.write,
}
