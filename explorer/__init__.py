"""The app and the command line. Nothing heavy is imported until it is used."""

from typing import Any


def example(method: str, key: str, /, **options: Any) -> Any:
    """An example's data. Options change the recipe of a generated one, or how a file is read."""
    from explorer.origins import example_origin

    return example_origin(method, key, **options).load()


def explore(data: Any, method: str = "manifolds", **settings: Any) -> Any:
    """The workbench on data in memory, to display in a notebook."""
    from explorer.workbench.notebook import notebook_view

    return notebook_view(data, method, settings)
