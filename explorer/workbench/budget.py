"""The memory that every visitor's own data shares."""

import threading
import weakref
from typing import TypeVar

from engine.errors import InputError

T = TypeVar("T")

GIGABYTE = 2**30


class Budget:
    def __init__(self, gigabytes: float) -> None:
        self.used = 0
        self._lock = threading.RLock()  # A holder may be collected while the lock is held.
        self.resize(gigabytes)

    def resize(self, gigabytes: float) -> None:
        if not gigabytes > 0:
            raise InputError(f"The memory for uploads cannot be {gigabytes}. Give more than 0 GB.")
        self.limit = gigabytes * GIGABYTE

    def charge(self, holder: T, size: int) -> T:
        """Count `size` bytes for as long as `holder` lives, or refuse."""
        with self._lock:
            if self.used + size > self.limit:
                raise InputError(
                    f"This data needs {size / 2**20:,.1f} MB, and only "
                    f"{max(self.limit - self.used, 0) / 2**20:,.1f} MB of the server's memory for "
                    "uploads is free. Use a smaller file, try again when other tabs have closed, "
                    "or start the server with a larger --memory."
                )
            self.used += size
        weakref.finalize(holder, self._refund, size)
        return holder

    def _refund(self, size: int) -> None:
        with self._lock:
            self.used -= size


BUDGET = Budget(4)
