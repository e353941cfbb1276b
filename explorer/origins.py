"""Where data comes from: enough to load it, and to tell someone else how to."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.data import Dataset
from engine.errors import InputError
from engine.methods import method
from engine.reading import Upload, guess_method, with_truth
from engine.result import Result
from engine.saving import SUFFIX, load
from explorer.examples import Example, find_example
from explorer.resources import DEMO_DATA
from explorer.spelling import parse_all, split

File = Path | Upload
EXAMPLE_PREFIX = "example:"


@dataclass(frozen=True, eq=False)
class Origin:
    """One of: an example, files, or data that is already in memory."""

    method: str
    example: Example | None = None
    files: tuple[File, ...] = ()
    given: Dataset | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Reading options, or for generated data the recipe, where they differ from the example's."""
    truth: File | None = None
    """A series' true occurrences."""
    saved: Result | None = None
    """The saved result that `given` came in."""

    @property
    def generated(self) -> bool:
        return self.example is not None and self.example.file is None

    @property
    def paths(self) -> tuple[File, ...]:
        """The files that are read, an example's included."""
        return (
            (DEMO_DATA / self.example.file,) if self.example and self.example.file else self.files
        )

    @property
    def option_kind(self) -> Any:
        parts = method(self.method)
        return parts.recipe if self.generated else parts.reading

    @property
    def all_options(self) -> dict[str, Any]:
        example = self.example
        return {**example.recipe, **example.reading, **self.options} if example else self.options

    @property
    def settings(self) -> dict[str, Any]:
        """The search settings that come with the data."""
        if self.saved:
            return self.saved.settings
        return self.example.settings if self.example else {}

    def changed(self, **options: Any) -> "Origin":
        return replace(self, options={**self.options, **options})

    def with_truth(self, truth: File | None) -> "Origin":
        return replace(self, truth=truth, saved=None) if truth else self

    def load(self) -> Any:
        data: Any = self.given
        if self.generated:
            data = self.option_kind(**self.all_options).generate()
        elif data is None:
            data = method(self.method).read(list(self.paths), **self.all_options)
        truth = self.truth or (
            self.example and self.example.truth and DEMO_DATA / self.example.truth
        )
        return with_truth(data, truth) if truth else data


def example_origin(name: str, key: str | None = None, /, **options: Any) -> Origin:
    return Origin(name, example=find_example(name, key), options=options)


def file_origin(files: tuple[File, ...], usual: str | None = None) -> Origin:
    """A saved result; or data files, for the `usual` method or else the one that suits them."""
    if not any(file.name.lower().endswith(SUFFIX) for file in files):
        return Origin(usual or guess_method(list(files)), files=files)
    if len(files) > 1:
        raise InputError("A saved result cannot be read with other files. Open it alone.")
    result = load(files[0])
    return Origin(result.method, given=result.data, saved=result)


def named_origin(arguments: list[str], name: str) -> Origin:
    """From a command line: paths, or `example:KEY[,OPTION=VALUE]...`."""
    if len(arguments) > 1 or not arguments[0].startswith(EXAMPLE_PREFIX):
        origin = file_origin(tuple(map(Path, arguments)), name)
        if origin.method != name:
            raise InputError(f"{arguments[0]} is a result of {origin.method}. Use that method.")
        return origin
    key, *pairs = split(arguments[0].removeprefix(EXAMPLE_PREFIX)) or [""]
    origin = example_origin(name, key)
    texts = dict(pair.partition("=")[::2] for pair in pairs)
    return origin.changed(**parse_all(origin.option_kind, texts))
