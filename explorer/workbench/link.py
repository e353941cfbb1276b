"""The page's state as the query of a link. A link names examples and settings, never a path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from engine.errors import InputError
from engine.methods import METHODS, method
from explorer.lessons import Lesson
from explorer.origins import Origin, example_origin
from explorer.spelling import parse, spell
from explorer.workbench.runner import Setup

DATA = "data."
"""Before the name of a reading option or of a value of the recipe."""
OTHERS = ("theme", "bokeh-", "_")
"""The starts of names that belong to the libraries."""


@dataclass
class Link:
    origin: Origin
    settings: dict[str, Any] = field(default_factory=dict)
    view: str = "Search"
    hidden: tuple[str, ...] = ()
    lesson: tuple[str, int] | None = None
    presenting: bool = False
    awaited: Setup | None = None
    """Set where the link was made on someone's own data, which it does not carry."""
    faults: list[str] = field(default_factory=list)

    def query(self) -> str:
        origin = self.origin
        source = {"example": origin.example.key} if origin.example else {"upload": "yes"}
        # The names of an upload's columns and sheets are its owner's business.
        options = origin.options if origin.example else {}
        settings = method(origin.method).search(**self.settings).values()
        usual = method(origin.method).search(**(origin.settings if origin.example else {})).values()
        pairs = {
            "method": origin.method,
            **source,
            **{DATA + name: spell(value) for name, value in options.items()},
            **{name: spell(value) for name, value in settings.items() if value != usual[name]},
            "view": self.view if self.view != "Search" else "",
            "lesson": self.lesson[0] if self.lesson else "",
            "step": str(self.lesson[1] + 1) if self.lesson else "",
            "hide": spell(list(self.hidden)),
            "present": "yes" if self.presenting else "",
        }
        return "?" + urlencode({name: text for name, text in pairs.items() if text})


def read_link(
    query: Mapping[str, str], opened: Origin | None, lessons: Mapping[str, Lesson]
) -> Link:
    """Take all that is sound from a query. `opened` is the file that the server was started on."""
    given = {k: v for k, v in query.items() if v and not k.startswith(OTHERS)}
    link = Link(opened or example_origin(next(iter(METHODS))))

    def attempt(step: Callable[..., None], *arguments: Any) -> None:
        try:
            step(link, *arguments)
        except InputError as error:
            link.faults.append(str(error))

    link.settings = link.origin.settings
    if "lesson" in given:
        attempt(_read_lesson, lessons, given.pop("lesson"), given.pop("step", "1"))
    own = given.pop("upload", None) is not None
    if "method" in given or "example" in given:
        name = given.pop("method", link.origin.method)
        if not (own and opened and opened.method == name):
            attempt(_read_data, name, given.pop("example", None))
    link.view = given.pop("view", link.view)
    link.hidden = tuple(given.pop("hide", "").replace(",", " ").split())
    link.presenting = given.pop("present", None) is not None
    for name, text in given.items():
        attempt(_read_value, name, text)
    if own and link.origin is not opened:
        link.awaited = Setup(Origin(link.origin.method), None, link.settings)
    return link


def _read_lesson(link: Link, lessons: Mapping[str, Lesson], key: str, step: str) -> None:
    steps = lessons[key].steps if key in lessons else ()
    if step not in [str(number + 1) for number in range(len(steps))]:
        raise InputError(f"There is no step {step} of a lesson {key!r}.")
    link.lesson, shown = (key, int(step) - 1), steps[int(step) - 1]
    link.origin, link.settings, link.view = shown.origin, shown.settings, shown.view


def _read_data(link: Link, name: str, example: str | None) -> None:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Use one of: {', '.join(METHODS)}.")
    try:
        link.origin = example_origin(name, example)
    except InputError:
        link.origin = example_origin(name)
        raise
    finally:
        link.settings = link.origin.settings


def _read_value(link: Link, name: str, text: str) -> None:
    option = name.replace("-", "_").removeprefix(DATA)
    if name.startswith(DATA):
        link.origin = link.origin.changed(**{option: parse(link.origin.option_kind, option, text)})
    else:
        value = parse(method(link.origin.method).search, option, text)
        link.settings = {**link.settings, option: value}
