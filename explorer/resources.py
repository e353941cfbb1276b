"""Where the styles, lessons and examples are: inside the package in a wheel, else beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_HOME = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent
ASSETS = _HOME / "assets"
DEMO_DATA = _HOME / "demo_data"
