"""Settings as text and back, for flags, links, forms and scripts."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import param

from engine.errors import InputError
from engine.settings import Settings, allowed_values

AUTOMATIC = "auto"
BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def split(text: str) -> list[str]:
    """Items between commas. One that holds a comma is in double quotes."""
    return next(csv.reader([text], skipinitialspace=True), [])


def spell(value: Any) -> str:
    """The text that `parse` reads back as exactly this value."""
    if isinstance(value, list):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        return line.getvalue()
    if value is None:
        return AUTOMATIC
    return str(value).lower() if isinstance(value, bool) else str(value)


def brief(value: Any) -> str:
    """A value for people to read."""
    return f"{value:.3g}" if isinstance(value, float) else spell(value)


def cell(value: Any) -> str:
    """A value of a table for people to read."""
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else str(value)


def parse(kind: type[Settings], name: str, text: str) -> Any:
    """One checked setting."""
    name = name.replace("-", "_")
    setting: Any = kind.declared().get(name)
    value: Any = text
    try:
        if isinstance(setting, param.List):
            value = split(text)
        elif text.lower() == AUTOMATIC and not isinstance(setting, param.String):
            value = None
        elif isinstance(setting, param.Integer):
            value = int(text)
        elif isinstance(setting, param.Number):
            value = float(text)
        elif isinstance(setting, param.Boolean):
            value = BOOLEANS[text.lower()]
        elif isinstance(setting, param.Selector):
            value = {spell(each).lower(): each for each in setting.objects}[text.lower()]
    except (KeyError, ValueError, csv.Error):
        raise InputError(f"{name} cannot be {text!r}. Give {allowed_values(setting)}.") from None
    return getattr(kind(**{name: value}), name)


def parse_all(kind: type[Settings], texts: Mapping[str, str]) -> dict[str, Any]:
    return {name: parse(kind, name, text) for name, text in texts.items()}
