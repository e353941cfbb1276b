"""A row of tabs whose pages live elsewhere."""

from collections.abc import Callable, Iterable
from typing import Any

import panel_material_ui as pmui

from explorer.workbench.forms import Field


class Menu:
    def __init__(
        self, titles: Iterable[str], choose: Callable[[str], None], small: bool = False, **more: Any
    ) -> None:
        self._titles = list(titles)
        height = "1.9rem" if small else "2.2rem"
        tab = {
            "minHeight": height,
            "minWidth": 0,
            "py": 0,
            "textTransform": "none",
            "fontSize": "0.875rem" if small else "1rem",
        }
        self.widget = pmui.TabMenu(
            items=self._titles,
            active=0,
            color="secondary" if small else "primary",
            variant="scrollable",
            sx={"minHeight": height, "& .MuiTab-root": tab},
            **{"margin": (0, 10, 4, 10), "sizing_mode": "stretch_width", **more},
        )
        self._field = Field(self.widget, lambda index: choose(self._titles[index]), "active")

    def show(self, title: str) -> None:
        self._field.show(self._titles.index(title))
