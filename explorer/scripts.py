"""A result as the Python, and as the command, that reproduce it."""

import shlex
from pathlib import Path
from typing import Any

from engine.methods import method
from engine.result import Result
from engine.saving import SUFFIX
from explorer.origins import EXAMPLE_PREFIX, Origin
from explorer.spelling import flag, spell

SAVED_NAME = f"result{SUFFIX}"
"""Data with no file of its own is reproduced from the saved result, which holds it."""


def as_python(origin: Origin, result: Result) -> str:
    parts = method(origin.method)
    imports = "import engine\n"
    if origin.example:
        imports += "import explorer\n"
        data = _call("explorer.example", origin.method, origin.example.key, **origin.options)
    elif names := _names(origin):
        source = names if len(names) > 1 else names[0]
        data = _call(f"engine.{parts.read.__name__}", source, **origin.options)
    else:
        data = _call("engine.load", SAVED_NAME) + ".data"
    search = _call(f"engine.{parts.search.__name__}", **parts.search.unusual(result.settings))
    return f"{imports}\ndata = {data}\nresult = {search}.fit(data)\nprint(result.sentence)\n"


def as_command(origin: Origin, result: Result) -> str:
    flags = method(origin.method).search.unusual(result.settings)
    # A setting that the example or saved result would bring is overridden even by a default.
    flags |= {name: result.settings[name] for name in origin.settings if origin.example}
    if origin.example:
        pairs = [f"{name}={spell(value)}" for name, value in origin.options.items()]
        files = [EXAMPLE_PREFIX + spell([origin.example.key, *pairs])]
    else:
        flags |= {name: value for name, value in origin.options.items() if value is not None}
        names = _names(origin) or [SAVED_NAME]
        files = [f"./{name}" if name.startswith(("-", EXAMPLE_PREFIX)) else name for name in names]
    options = [f"{flag(name)}={spell(value)}" for name, value in flags.items()]
    return shlex.join(["occam", origin.method, *files, *options])


def _names(origin: Origin) -> list[str]:
    return [str(file) if isinstance(file, Path) else file.name for file in origin.files]


def _call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    named = [f"{name}={value!r}" for name, value in keywords.items()]
    return f"{function}({', '.join([*map(repr, arguments), *named])})"
