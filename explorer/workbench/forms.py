"""Controls derived from declared settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import param
from panel.viewable import Viewable

from engine.errors import InputError
from engine.settings import Settings
from engine.words import shortened
from explorer.spelling import parse, spell
from explorer.workbench.components import Dial
from explorer.workbench.contract import Scene

STOPS = 100
HINT_LENGTH = 40
MARGIN = (6, 12)
Change = Callable[..., None]


def stops(kind: type[Settings], name: str) -> list[float]:
    """The round values that a number's slider rests on."""
    setting = kind.declared()[name]
    low, high = setting.get_soft_bounds()
    whole = isinstance(setting, param.Integer)
    if name in kind.logarithmic and low > 0:
        values = [float(f"{value:.2g}") for value in np.geomspace(low, high, STOPS)]
    else:
        step = 10 ** np.ceil(np.log10((high - low) / (2 * STOPS)))
        step = max(step, 1) if whole else step
        values = np.round(np.arange(np.ceil(low / step), high // step + 1) * step, 12).tolist()
    inside = [value for value in [low, *values, high] if low <= value <= high]
    open_ends = [
        end
        for end, closed in zip(setting.bounds, setting.inclusive_bounds, strict=True)
        if not closed
    ]
    return sorted({round(value) if whole else value for value in inside if value not in open_ends})


def select(label: str, options: Any, **more: Any) -> pmui.Select:
    more = {"size": "small", "sizing_mode": "stretch_width", "margin": (8, 12), **more}
    return pmui.Select(label=label, options=options, **more)


def choice(
    scene: Scene,
    label: str,
    options: Sequence[str],
    changed: Callable[[], None],
    *,
    key: str = "",
    usual: int = 0,
    width: int = 206,
) -> Any:
    """A drop-down list that keeps its value from one result to the next. Lists that share a label
    differ in `key`. At first it shows the option at `usual`."""
    key += label
    value = scene.memory[key] if scene.memory.get(key) in options else options[usual]
    made = select(label, list(options), value=value, width=width, sizing_mode=None)

    def moved(event: Any) -> None:
        scene.memory[key] = event.new
        changed()

    made.param.watch(moved, "value")
    return made


def button(label: str, act: Callable[[], None], **more: Any) -> pmui.Button:
    more = {"size": "small", "variant": "outlined", "margin": MARGIN, **more}
    return pmui.Button(label=label, on_click=lambda _: act(), **more)


class Field:
    """A widget that shows a value held elsewhere, and reports only what the user changes."""

    def __init__(self, widget: Any, changed: Callable[[Any], None], name: str = "value") -> None:
        self.widget, self._changed, self._name = widget, changed, name
        self._known = getattr(widget, name)
        widget.param.watch(self._moved, name)

    def show(self, value: Any, **others: Any) -> None:
        self._known = value
        if any(getattr(self.widget, k) != v for k, v in {self._name: value, **others}.items()):
            self.widget.param.update(**others, **{self._name: value})
            if "options" in others:  # A list sends its choice's new label only if told to.
                self.widget.param.trigger(self._name)

    def _moved(self, event: param.parameterized.Event) -> None:
        if event.new != self._known:
            self._known = event.new
            self._changed(event.new)


class Form:
    """A control for each named setting. `change` is called with the one that the user moved."""

    def __init__(
        self,
        kind: type[Settings],
        names: Iterable[str],
        change: Change,
        fail: Callable[[InputError], None],
    ) -> None:
        self._kind, self._change, self._fail = kind, change, fail
        self._fields = {
            name: Field(self._widget(name), partial(self._moved, name)) for name in names
        }
        self.widgets: list[Viewable] = [field.widget for field in self._fields.values()]

    def show(self, values: Mapping[str, Any], chosen: Mapping[str, Any]) -> None:
        """`chosen` is what the automatic ones came to."""
        for name, field in self._fields.items():
            value, guess = values.get(name, self._kind.param[name].default), chosen.get(name)
            if isinstance(field.widget, Dial):
                field.show(value, chosen=guess)
            elif isinstance(field.widget, pmui.TextInput):
                hint = (
                    "" if value is not None or guess in (None, []) else f"Guessed: {spell(guess)}"
                )
                field.show(
                    "" if value is None else spell(value), helper_text=shortened(hint, HINT_LENGTH)
                )
            elif isinstance(field.widget, pmui.Select):
                field.show(
                    spell(value), options=self._options(name, guess if value is None else None)
                )
            else:
                field.show(value)

    def _widget(self, name: str) -> Any:
        setting = self._kind.declared()[name]
        shared = {"label": setting.label, "css_classes": [f"setting-{name}"], "margin": MARGIN}
        doc = " ".join(setting.doc.split())
        if isinstance(setting, param.Number):
            optional = setting.allow_None
            return Dial(stops=stops(self._kind, name), optional=optional, help=doc, **shared)
        shared |= {"description": escape(doc), "size": "small", "sizing_mode": "stretch_width"}
        if isinstance(setting, param.Boolean):
            return pmui.Checkbox(**shared)
        shared["margin"] = (8, 12)
        if isinstance(setting, param.Selector):
            return pmui.Select(options=self._options(name, None), **shared)
        return pmui.TextInput(**shared)

    def _options(self, name: str, guess: Any) -> dict[str, str]:
        automatic = "automatic" if guess is None else f"automatic ({spell(guess)})"
        objects = self._kind.declared()[name].objects
        return {automatic if each is None else spell(each): spell(each) for each in objects}

    def _moved(self, name: str, value: Any) -> None:
        try:
            if isinstance(value, str):
                value = parse(self._kind, name, value) if value else None
            elif isinstance(self._kind.param[name], param.Number) and value is not None:
                value = parse(self._kind, name, str(value))
        except InputError as error:
            self._fail(error)
        else:
            self._change(**{name: value})


class Fold:
    """A heading that opens on a form, which is not built until then."""

    def __init__(self, title: str, build: Callable[[], Form]) -> None:
        self._build = build
        self._body = pn.Column(sizing_mode="stretch_width", visible=False)
        self._heading = button(f"▸ {title}", self._toggle, variant="text", margin=(0, 8))
        self.widgets: list[Viewable] = [self._heading, self._body]

    def _toggle(self) -> None:
        widgets = self._body.objects or self._build().widgets
        self._body.param.update(objects=widgets, visible=not self._body.visible)
        self._heading.label = ("▾" if self._body.visible else "▸") + self._heading.label[1:]
