"""What the Share and Export dialogs hold."""

import asyncio
import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewable

from engine.methods import method
from engine.saving import SUFFIX
from explorer.exports import EXPORTS
from explorer.report import result_report
from explorer.scripts import SAVED_NAME, as_command, as_python
from explorer.workbench.bench import Bench, Outcome
from explorer.workbench.components import Copyable
from explorer.workbench.jobs import explained
from explorer.workbench.link import Link
from explorer.workbench.panes import rewrite, text

PARTS = {
    "The choice of data": "data",
    "Upload": "upload",
    "The other methods": "methods",
    "The other tabs": "tabs",
    "Share": "share",
    "Export": "export",
}


def share_panel(link: Link) -> list[Viewable]:
    settings = method(link.origin.method).search.declared()
    parts = PARTS | {setting.label: name for name, setting in settings.items()}
    address = Copyable(label="Copy link", text=link.query(), is_query=True)
    hidden = pmui.MultiChoice(
        label="Hide these controls",
        options=parts,
        value=[name for name in link.hidden if name in parts.values()],
        sizing_mode="stretch_width",
    )

    def rewrite_link(event: Any) -> None:
        address.text = replace(link, hidden=tuple(event.new)).query()

    hidden.param.watch(rewrite_link, "value")
    about = "The link restores the example, the settings, the seed and the view."
    if not link.origin.example:
        about = (
            "The link holds the settings but not your data. Send the file, or a saved result, too."
        )
    return [text(about), address, hidden]


def export_panel(bench: Bench) -> list[Viewable]:
    if not (outcome := bench.current):
        return [text("There is no result yet. Open this again when the search has ended.")]
    origin, result = outcome.setup.origin, outcome.result
    stem = Path(origin.files[0].name).stem if origin.files else origin.method
    trouble = text("", css_classes=["export-trouble"])
    files = {
        "Rows as CSV": (f"{stem}-result.csv", partial(EXPORTS[".csv"], result)),
        "Rows as xlsx": (f"{stem}-result.xlsx", partial(EXPORTS[".xlsx"], result)),
        "Report": (f"{stem}-report.html", partial(_write_report, outcome)),
        "Saved result": (SAVED_NAME, partial(EXPORTS[SUFFIX], result)),
    }
    downloads = [_download(label, *file, trouble) for label, file in files.items()]
    where = "Run these in the folder that holds " + (
        "your file." if origin.files else "the saved result."
    )
    return [
        text(result.sentence),
        pn.Row(*downloads),
        text(
            "The report opens offline. A saved result holds the data too, and opens here again.",
            "caption",
        ),
        trouble,
        text("To get exactly this result again", "heading"),
        *[text(where, "caption")] * (not origin.example),
        Copyable(label="Copy as Python", text=as_python(origin, result)),
        Copyable(label="Copy as command", text=as_command(origin, result)),
    ]


def _write_report(outcome: Outcome, file: BinaryIO) -> None:
    file.write(result_report(outcome.setup.origin, outcome.result, outcome.palette).encode())


def _download(
    label: str, name: str, write: Callable[[BinaryIO], None], trouble: pn.pane.HTML
) -> Viewable:
    async def made() -> io.BytesIO:
        button.data = None  # The browser saves only data that changes, so a second click would not.
        try:
            await asyncio.to_thread(write, file := io.BytesIO())
        except Exception as error:
            rewrite(trouble, str(explained(error)))
            raise asyncio.CancelledError from None
        return file

    button = pmui.FileDownload(label=label, filename=name, callback=made)
    return button
