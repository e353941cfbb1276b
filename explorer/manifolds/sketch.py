"""A pad on which to draw a table of points by hand."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import param
from panel.custom import JSComponent
from panel.viewable import Viewable

from engine.data import Table
from explorer.resources import ASSETS

FEWEST_POINTS, MOST_POINTS = 3, 2000


class Pad(JSComponent):
    points = param.List(doc="x and y of each point in turn, from 0 to 1. Set after each stroke.")
    most = param.Integer(MOST_POINTS)

    _esm = (ASSETS / "scripts" / "pad.js").read_text("utf-8")
    _stylesheets: ClassVar[list[str]] = [(ASSETS / "scripts" / "pad.css").read_text("utf-8")]


def sketch(drawn: Callable[..., None]) -> Viewable:
    def changed(event: Any) -> None:
        values = np.array(event.new[: 2 * MOST_POINTS], float).reshape(-1, 2)
        if len(values) >= FEWEST_POINTS:
            # Scaling each column by its range would stretch a level stroke into a blob.
            drawn(Table(name="Your drawing", values=values, columns=("x", "y")), scaling="none")

    pad = Pad(width=280, margin=(4, 2))
    pad.param.watch(changed, "points")
    return pad
