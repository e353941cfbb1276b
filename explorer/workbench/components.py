"""The few controls that are this product's own. Their scripts are in `assets/scripts`."""

from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from explorer.resources import ASSETS


def _script(name: str) -> str:
    return (ASSETS / "scripts" / f"{name}.js").read_text("utf-8")


class _Styled(JSComponent):
    _stylesheets: ClassVar[list[str]] = [(ASSETS / "controls.css").read_text("utf-8")]

    def __init__(self, **values: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", **values})


class Transport(_Styled):
    """The answer, the replay controls and the groups. It is also the page's clock.

    While `awake`, the browser asks for a frame each time that it has painted the last one. So the
    server never sends faster than the browser draws, and an idle page costs nothing.
    """

    frame = param.Dict({}, doc="What to show. Every message from the browser is answered with one.")
    awake = param.Boolean(False)

    _esm = _script("transport")


class Dial(_Styled):
    """A slider over `stops`, with a box for an exact number and one for automatic."""

    label = param.String()
    help = param.String()
    stops = param.List()
    optional = param.Boolean(False)
    value = param.Parameter(None, doc="`None` is automatic.")
    chosen = param.Parameter(None, doc="What to show while it is automatic.")

    _esm = _script("dial")
    _debounce = 15  # Panel's 50 ms is a sixth of the time that a slider has to answer in.


class Copyable(_Styled):
    """Text beside a button that copies it."""

    label = param.String()
    text = param.String()
    is_query = param.Boolean(False, doc="Whether the text goes after the page's address.")

    _esm = _script("copyable")


class Window(_Styled):
    """What belongs to the browser's window: its address, its type size and its connection.

    Its one message says that the tab is closing.
    """

    query = param.String()
    presenting = param.Boolean(False)

    _esm = _script("window")
