"""The settings reference: `python -m explorer.reference > docs/settings.md`."""

from collections.abc import Iterator

from engine.methods import METHODS, method
from engine.settings import Settings, allowed_values
from explorer.spelling import spell

OPENING = """# Settings

Each setting has one name: `max_clusters=8` in Python, `--max-clusters 8` on the command line and
`max_clusters=8` in a link. `auto` (`None` in Python) lets the search choose, and `result.chosen`
says what it chose. The reading options are in [files.md](files.md).

`python -m explorer.reference` writes this page from the declarations."""


def _table(kind: type[Settings]) -> Iterator[str]:
    yield "\n| Name | On the page | Default | Takes | Meaning |\n|---|---|---|---|---|"
    for name, setting in kind.declared().items():
        cells = f"`{name}`", setting.label, spell(setting.default), allowed_values(setting)
        yield f"| {' | '.join(cells)} | {' '.join(setting.doc.split())} |"


def reference() -> str:
    lines = [OPENING]
    for name, (kind, _) in METHODS.items():
        parts = method(name)
        lines += [f"\n## {kind}: `engine.{parts.search.__name__}`, `occam {name}`"]
        lines += [*_table(parts.search), "\nGenerated data (`example:planted,NAME=VALUE`):"]
        lines += _table(parts.recipe)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
