"""The stated limits on input, and the check that refuses what is past one."""

from engine.errors import InputError

UPLOAD_BYTES = 200 * 2**20
"""The size of an upload, counted unpacked."""
DISK_BYTES = 2 * 2**30
"""The size of the files read at once from disk, counted unpacked."""
STATES = 50_000
COLUMNS = 20_000
CHANNELS = 2_000
FRAMES = 50_000_000


def check(count: int, limit: int, things: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {things}, and the limit is {limit:,}. {remedy}")
