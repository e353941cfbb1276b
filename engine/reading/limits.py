"""The stated limits on input, and the check that refuses what is past one."""

from engine.errors import InputError

UPLOAD_BYTES = 200 * 2**20
"""The size of the files uploaded at once, counted unpacked."""
DISK_BYTES = 2 * 2**30
"""The size of the files read at once from disk, counted unpacked."""
SHEET_CELLS = 50_000_000
"""The rectangle that a worksheet's cells, or uneven rows, span: empty cells take memory too."""
STATES = 50_000
COLUMNS = 20_000
CHANNELS = 2_000
FRAMES = 50_000_000


def check(count: int, limit: int, things: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {things}, and the limit is {limit:,}. {remedy}")


def check_columns(count: int) -> None:
    check(count, COLUMNS, "columns", "Keep fewer, or swap rows and columns if they are mixed up.")
