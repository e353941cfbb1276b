"""Compile each method's kernels into numba's disk cache, in processes of their own.

Compiling holds the GIL for seconds, so doing it in the server would freeze every page.
"""

import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import Future

from engine.methods import METHODS, method

_READY: dict[str, Future[None]] = {}
_LOCK = threading.Lock()


def compiled(name: str, niceness: int = 0) -> Future[None]:
    """Start on this method now, unless that has been done. The others follow, one at a time."""
    with _LOCK:
        if name not in _READY:
            _READY[name] = Future()
            threading.Thread(target=_compile, args=(name, niceness), daemon=True).start()
        return _READY[name]


def _compile(name: str, niceness: int) -> None:
    # If this fails, the search compiles for itself and reports whatever is wrong.
    command = [sys.executable, "-P", "-m", __name__, name, str(niceness)]
    subprocess.run(command, capture_output=True, check=False)
    _READY[name].set_result(None)
    if waiting := [other for other in METHODS if other not in _READY]:
        compiled(waiting[0], niceness=19)  # Nobody waits for it, so the first page comes first.


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(int(sys.argv[2]))
    gc.disable()
    parts = method(sys.argv[1])
    data = parts.recipe().generate()
    for step in parts.search().steps(data):
        step.draw()
    step.result.predict(data)
    os._exit(0)  # Tearing numba down takes longer than the search did.
