"""Lessons: Markdown files whose steps set the page and make claims. See docs/teaching.md."""

import ast
import operator
import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.methods import METHODS, method
from engine.result import Result
from explorer.origins import Origin, example_origin
from explorer.resources import ASSETS

CARRIED = ("method", "example", "recipe", "settings")
KEYS = (*CARRIED, "view", "claim", "try", "then")
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True, eq=False)
class LessonStep:
    title: str
    text: str
    origin: Origin
    settings: dict[str, Any]
    view: str = "Search"
    move: dict[str, Any] = field(default_factory=dict)
    """The change that the text invites: settings, or values of the recipe."""
    claims: tuple[str, ...] = ()
    claims_after: tuple[str, ...] = ()

    def moved(self) -> tuple[Origin, dict[str, Any]]:
        """The data and settings after the invited move."""
        declared = method(self.origin.method).search.declared()
        settings = {name: value for name, value in self.move.items() if name in declared}
        recipe = {name: value for name, value in self.move.items() if name not in declared}
        origin = self.origin.changed(**recipe) if recipe else self.origin
        return origin, {**self.settings, **settings}

    def check(self) -> None:
        for origin, settings in ((self.origin, self.settings), self.moved()):
            origin.option_kind(**origin.all_options)
            method(origin.method).search(**settings)


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...]


@cache
def read_lessons(own: Path | None = None) -> dict[str, Lesson]:
    """The lessons by key: a teacher's own folder first, then those that come with the app."""
    paths = [path for name in METHODS for path in sorted((ASSETS / "lessons" / name).glob("*.md"))]
    found = sorted(own.rglob("*.md")) if own else []
    if own and not found:
        raise InputError(f"There are no lessons in {own}. Give a folder of Markdown (.md) files.")
    lessons: dict[str, Lesson] = {}
    for path in found + paths:
        key = re.sub(r"^\d+-", "", path.stem)
        lessons[f"{path.parent.name}-{key}" if key in lessons else key] = read_lesson(path)
    return lessons


def read_lesson(path: Path) -> Lesson:
    place = path.name
    try:
        head, *sections = re.split(r"^## +", path.read_text("utf-8-sig"), flags=re.MULTILINE)
        title = re.search(r"^# +(.+)", head, re.MULTILINE)
        if not title or not sections:
            raise InputError("Give it a title after # and at least one step after ##.")
        steps: list[LessonStep] = []
        carried: dict[str, Any] = {}
        for section in sections:
            place = f"{path.name}, step {len(steps) + 1}"
            steps.append(_read_step(section, carried))
    except (ValueError, TypeError, OSError) as error:
        raise InputError(f"Cannot read the lesson {place}: {error}") from None
    return Lesson(title[1].strip(), tuple(steps))


def _read_step(section: str, carried: dict[str, Any]) -> LessonStep:
    title, _, body = section.partition("\n")
    block = re.search(r"^```toml\s*\n(.*?)^```", body, re.MULTILINE | re.DOTALL)
    given = tomllib.loads(block[1]) if block else {}
    if unknown := given.keys() - set(KEYS):
        raise InputError(f"There is no key {min(unknown)!r}. Use one of: {', '.join(KEYS)}.")
    if given.get("example", carried.get("example")) != carried.get("example"):
        carried.pop("recipe", None)  # A recipe belongs to its example.
    carried.update({key: given[key] for key in CARRIED if key in given})
    if carried.get("method") not in METHODS:
        raise InputError(f"Set method to one of: {', '.join(METHODS)}.")
    origin = example_origin(carried["method"], carried.get("example"), **carried.get("recipe", {}))
    step = LessonStep(
        title=title.strip(),
        text=(body.replace(block[0], "") if block else body).strip(),
        origin=origin,
        settings={**origin.settings, **carried.get("settings", {})},
        view=given.get("view", "Search"),
        move=dict(given.get("try", {})),
        claims=tuple(given.get("claim", ())),
        claims_after=tuple(given.get("then", ())),
    )
    step.check()
    return step


def holds(claim: str, result: Result, before: Result | None = None) -> bool:
    """Check `NAME OPERATOR VALUE` against a result."""
    name, comparison, value = claim.split(maxsplit=2)
    other = _measure(before, name) if value == "before" else ast.literal_eval(value)
    return bool(COMPARISONS[comparison](_measure(result, name), other))


def _measure(result: Any, name: str) -> Any:
    value = result.accuracy()[1] if name == "accuracy" else getattr(result, name)
    return sorted(np.ravel(value).tolist()) if np.ndim(value) else value
