"""The server behind `occam`."""

import errno
import gc
import logging
import os
import sys
import warnings
from importlib import import_module
from ipaddress import ip_address
from pathlib import Path
from socket import gethostbyname, gethostname
from typing import Any

from engine.errors import InputError
from engine.methods import METHODS
from explorer.warmup import compiled

USUAL_PORT = 5006
OTHER_HOSTS = r"(?!(localhost|127(\.\d+){3})$).*"
SWITCH_SECONDS = 0.0005
"""The page's thread waits this long for the GIL at every read and write while a search runs."""


def serve(
    files: list[Path],
    port: int | None,
    address: str,
    browser: bool,
    lessons: Path | None,
    memory: float | None,
) -> None:
    if not files:
        compiled(next(iter(METHODS)))  # First of all, so that it overlaps the imports below.
    gc.disable()  # Importing makes little garbage, and much to walk.
    from bokeh.settings import settings
    from tornado.web import ErrorHandler

    from explorer.lessons import read_lessons
    from explorer.origins import file_origin
    from explorer.workbench.budget import BUDGET

    origin = file_origin(tuple(files)) if files else None
    if origin:
        compiled(origin.method)
    if memory is not None:
        BUDGET.resize(memory)
    course = read_lessons(lessons)

    from explorer.workbench.page import new_page

    for name in METHODS:  # Now, rather than in the middle of someone's first move.
        import_module(f"explorer.{name}.views")
    import_module("scipy.optimize")
    gc.freeze()  # Bokeh collects garbage whenever a tab closes, and need not walk the libraries.
    gc.enable()
    settings.perform_document_validation = False  # A tenth of the time that a page takes to build.
    logging.getLogger("bokeh.server.views.ws").setLevel(logging.ERROR)  # It warns as tabs close.
    # A table's style sheets come back from the browser, which is harmless.
    warnings.filterwarnings("ignore", "reference already known")
    sys.setswitchinterval(SWITCH_SECONDS)
    server = _listen(lambda: new_page(origin, course), address, port)
    bound = ip_address(gethostbyname(address))
    if bound.is_loopback:
        # A web site whose name is pointed at 127.0.0.1 passes the origin check, but not this.
        server._tornado.add_handlers(OTHER_HOSTS, [(".*", ErrorHandler, {"status_code": 403})])
    url = f"http://{gethostname() if bound.is_unspecified else address}:{server.port}/"
    print(f"Occam Explorer is at {url} (Ctrl-C stops it)", flush=True)
    server.start()
    if browser:
        server.io_loop.add_callback(server.show, "/")
    server.io_loop.start()
    os._exit(0)  # A plain exit would wait for whatever the pages were still computing.


def _listen(page: Any, address: str, port: int | None) -> Any:
    from panel.io.server import get_server

    try:
        chosen = USUAL_PORT if port is None else port
        return get_server(
            {"/": page},
            chosen,
            address,
            title="Occam Explorer",
            check_unused_sessions_milliseconds=2000,
        )
    except (OSError, OverflowError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _listen(page, address, 0)
        raise InputError(
            f"Cannot listen on {address}, port {chosen}: {error}. Give another --address or --port."
        ) from None
