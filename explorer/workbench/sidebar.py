"""The choice of data, and the settings."""

from collections.abc import Collection
from functools import partial
from typing import Any

import panel as pn
from panel.viewable import Viewable

from engine.data import Dataset
from engine.methods import method
from engine.settings import Settings
from explorer.examples import examples
from explorer.origins import File, Origin, example_origin
from explorer.workbench.bench import Bench
from explorer.workbench.contract import views
from explorer.workbench.forms import Field, Fold, Form, select
from explorer.workbench.panes import rewrite, text
from explorer.workbench.upload import FileDrop

OWN_FILE, GIVEN = "file:", "given:"
SKETCH = "sketch:"


def heading(title: str) -> Viewable:
    return text(title, "heading", margin=(10, 12, 2, 12))


class Controls:
    """Forms on the bench's settings and on its data's recipe, for one method."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self.method = bench, bench.method
        self._forms: list[tuple[Form, bool]] = []

    def form(self, kind: type[Settings], names: Collection[str]) -> Form:
        for_recipe = kind is method(self.method).recipe
        form = Form(kind, names, partial(self._change, for_recipe), self._bench.fail)
        self._forms.append((form, for_recipe))
        self.draw()
        return form

    def draw(self) -> None:
        bench = self._bench
        chosen = bench.current.result.chosen if bench.current else {}
        for form, for_recipe in self._forms:
            if not for_recipe:
                form.show(bench.setup.settings, chosen)
            elif (origin := self._generated()) is not None:
                form.show(origin.all_options, {})

    def _generated(self) -> Origin | None:
        origin = self._bench.attempt if self._bench.loading else self._bench.setup.origin
        return origin if origin.generated and origin.method == self.method else None

    def _change(self, for_recipe: bool, **change: Any) -> None:
        if self._bench.method != self.method:  # A last word from a control that has been replaced.
            return
        if not for_recipe:
            self._bench.change(**change)
        elif (origin := self._generated()) is not None:
            self._bench.revise(origin.changed(**change))


class Sidebar:
    """For one method. `hidden` names settings, or "data" or "upload"."""

    def __init__(self, bench: Bench, hidden: Collection[str]) -> None:
        self._bench, self.method = bench, bench.method
        self._controls = Controls(bench)
        self._picker = Field(select("Data", self._choices()), self._pick)
        self._about = text("", "caption", margin=(0, 12))
        self._sketch: str | None = None
        self._canvas = pn.Column(margin=(0, 10))
        parts = method(self.method)
        recipe = Fold(
            "Change the data", partial(self._controls.form, parts.recipe, parts.recipe.declared())
        )
        self._recipe = pn.Column(*recipe.widgets, sizing_mode="stretch_width")
        upload = FileDrop(
            self._upload,
            bench.fail,
            label="Drop or choose a file",
            multiple=True,
            css_classes=["data-upload"],
            sizing_mode="stretch_width",
            margin=(8, 12),
        )
        data: list[Viewable] = [self._picker.widget, self._about, self._canvas, self._recipe]
        data += [upload] * ("upload" not in hidden)
        names = [name for name in parts.search.declared() if name not in hidden]
        headline = [name for name in names if name in parts.search.headline]
        more = Fold("More", partial(self._controls.form, parts.search, names[len(headline) :]))
        self.widgets = [
            *data * ("data" not in hidden),
            heading("Settings"),
            *self._controls.form(parts.search, headline).widgets,
            *more.widgets,
        ]
        self.draw()

    def draw(self) -> None:
        bench = self._bench
        wanted = bench.loading and bench.attempt.method == self.method
        origin = bench.attempt if wanted else bench.setup.origin
        example, data = origin.example, bench.setup.data
        key = self._sketch or (example.key if example else OWN_FILE if origin.files else GIVEN)
        self._picker.show(key, options=self._choices(origin))
        about = example.description if example else data.describe() if data is not None else ""
        rewrite(self._about, "" if self._sketch else about)
        self._recipe.visible = origin.generated and not self._sketch
        self._controls.draw()

    def _choices(self, origin: Origin | None = None) -> dict[str, str]:
        choices = {example.title: key for key, example in examples(self.method).items()}
        choices |= {title: SKETCH + title for title in views(self.method).sketches}
        if files := (origin.files if origin else ()) or self._bench.files:
            choices[f"Yours: {', '.join(file.name for file in files)}"] = OWN_FILE
        if origin and origin.given is not None and not self._sketch:
            choices[f"Yours: {origin.given.name or 'data'} "] = GIVEN
        return choices

    def _show_sketch(self, key: str | None) -> None:
        self._sketch, sketches = key, views(self.method).sketches
        self._canvas.objects = [sketches[key.removeprefix(SKETCH)](self._drawn)] if key else []

    def _upload(self, files: tuple[File, ...]) -> None:
        self._show_sketch(None)
        self._bench.upload(files)

    def _pick(self, key: str) -> None:
        self._show_sketch(key if key.startswith(SKETCH) else None)
        if key in examples(self.method):
            self._bench.open(example_origin(self.method, key))
        elif key == OWN_FILE:
            self._bench.open(Origin(self.method, files=self._bench.files))
        self._bench.changed()

    def _drawn(self, data: Dataset, **settings: Any) -> None:
        origin, earlier = Origin(self.method, given=data), self._bench.setup.origin.given
        if earlier is not None and earlier.name == data.name:
            self._bench.revise(origin)
        else:
            self._bench.open(origin, settings, replay=False)
