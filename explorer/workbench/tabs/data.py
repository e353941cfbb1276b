"""What was read, what was assumed, and the controls that override each guess."""

from functools import partial
from typing import Any

import panel as pn
from panel.viewable import Viewable

from engine.data import Series
from engine.methods import METHODS, method
from engine.reading import sax
from explorer.origins import Origin
from explorer.workbench.bench import Bench
from explorer.workbench.forms import Field, Form, button, select
from explorer.workbench.panes import rewrite, table, text

PREVIEW_ROWS, PREVIEW_COLUMNS = 200, 40


class DataTab:
    """The controls act on the file last asked for, so that one that failed can be put right."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._data: Any = None
        self._kind: Any = None
        self._form: Form | None = None
        kinds = {kind: name for name, (kind, _) in METHODS.items()}
        self._read_as = Field(select("Read as", kinds), self._reopen)
        self._title = text("", "heading")
        self._words = pn.Column(sizing_mode="stretch_both", scroll="y-auto")
        self._controls = pn.Column(width=300, sizing_mode="stretch_height", scroll="y-auto")
        self.layout = pn.Row(self._words, self._controls, sizing_mode="stretch_both")

    def draw(self) -> bool:
        bench, origin = self._bench, self._bench.attempt
        if (data := bench.setup.data) is None:
            return False
        if drew := data is not self._data:
            self._data = data
            self._words.objects = self._description(bench.setup.origin)
        self._controls.visible = bool(origin.paths)
        if origin.paths:
            self._draw_controls(origin)
        return drew

    def _description(self, origin: Origin) -> list[Viewable]:
        data, example = self._data, origin.example
        lines = [example.description, example.credit] if example else []
        parts: list[Viewable] = [
            text(f"{data.name or 'Your data'}: {data.describe()}", "heading"),
            text("\n".join(filter(None, [*lines, *data.notes])), css_classes=["notes"]),
        ]
        if isinstance(data, Series):
            parts.append(
                button(
                    "Turn into letters (SAX) and cluster as sequences",
                    partial(self._to_letters, origin),
                )
            )
        preview = data.preview(PREVIEW_ROWS)
        shown = f"The first {len(preview):,} {data.item}s"
        if preview.shape[1] > PREVIEW_COLUMNS:
            shown += f" and {PREVIEW_COLUMNS} columns"
        return [
            *parts,
            text(f"{shown}, as understood:", "caption"),
            table(preview.iloc[:, :PREVIEW_COLUMNS], page_size=8),
        ]

    def _draw_controls(self, origin: Origin) -> None:
        kind = method(origin.method).reading
        if self._form is None or kind is not self._kind:
            self._kind, self._form = (
                kind,
                Form(kind, kind.declared(), self._reread, self._bench.fail),
            )
            self._controls.objects = [self._title, self._read_as.widget, *self._form.widgets]
        rewrite(self._title, f"How to read {origin.paths[0].name}")
        self._read_as.show(origin.method)
        self._form.show(
            origin.all_options, self._data.reading if origin is self._bench.setup.origin else {}
        )

    def _reread(self, **options: Any) -> None:
        bench = self._bench
        failed = bench.attempt.paths != bench.setup.origin.paths
        (bench.open if failed else bench.revise)(bench.attempt.changed(**options))

    def _reopen(self, name: str) -> None:
        self._bench.open(Origin(name, files=self._bench.attempt.paths))

    def _to_letters(self, origin: Origin) -> None:
        if origin.paths:
            letters = Origin(
                "sequences", files=origin.paths, options={**origin.all_options, "layout": "sax"}
            )
        else:
            letters = Origin("sequences", given=sax(self._data))
        self._bench.open(letters)
