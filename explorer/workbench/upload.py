"""The button that takes a visitor's files."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from engine.errors import InputError
from engine.reading import Upload
from engine.reading.limits import UPLOAD_BYTES
from explorer.workbench.budget import BUDGET


class _Arriving:
    """The chunks of one upload so far, which count against the budget while it lives."""

    def __init__(self) -> None:
        self.chunks: dict[str, list[bytes]] = {}
        self.size = 0


class FileDrop(pmui.FileInput):
    """Counts each chunk against the limits as it arrives, and keeps no copy of the files."""

    def __init__(
        self,
        receive: Callable[[tuple[Upload, ...]], None],
        fail: Callable[[InputError], None],
        **options: Any,
    ) -> None:
        super().__init__(
            max_total_file_size=UPLOAD_BYTES,
            uploaded_label=options["label"],
            variant="outlined",
            **options,
        )
        self._receive, self._fail = receive, fail
        self._arriving: _Arriving | None = None

    def _handle_msg(self, msg: Any) -> None:
        try:
            match msg["status"], self._arriving:
                case "initializing", _:
                    self._arriving = _Arriving()
                case "upload_event", _Arriving() as arriving:
                    self._add(arriving, msg["name"], bytes(msg["data"]))
                case "finished", _:
                    self._send_msg({"status": "finished"})
                    self._finish()
                case "error", _:
                    raise _too_large()
        except InputError as error:
            self._arriving = None
            self._fail(error)

    def _add(self, arriving: _Arriving, name: str, chunk: bytes) -> None:
        arriving.size += len(chunk)
        if arriving.size > UPLOAD_BYTES:
            raise _too_large()
        BUDGET.charge(arriving, len(chunk)).chunks.setdefault(name, []).append(chunk)

    def _finish(self) -> None:
        if self._arriving is None:  # It was refused on the way.
            return
        chunks, self._arriving = self._arriving.chunks, None
        if not chunks:  # The browser sends nothing at all for a file of no bytes.
            raise InputError("That file is empty. Choose one that holds data.")
        files = [Upload(name, b"".join(parts)) for name, parts in chunks.items()]
        self._receive(tuple(BUDGET.charge(file, len(file.content)) for file in files))


def _too_large() -> InputError:
    return InputError(
        f"That upload could not be taken. The limit is {UPLOAD_BYTES // 2**20} MB in all; "
        "open a larger file from disk, with: occam FILE"
    )
