"""Settings are declared once, as `param` parameters; every interface derives from them."""

import math
from typing import Any, ClassVar, Self

import numpy as np
import param

from engine.errors import InputError


class Settings(param.Parameterized):
    """A checked set of settings. `None` means automatic.

    Each parameter has a `label` and a `doc`. A number has `bounds`, and `softbounds` too where a
    slider should span less than the bounds allow.
    """

    headline: ClassVar[tuple[str, ...]] = ()
    """The settings that the page shows before "More"."""
    logarithmic: ClassVar[tuple[str, ...]] = ()
    """The settings whose sliders and sweeps move by factors."""

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        declared = self.declared()
        for name, given in settings.items():
            if name not in declared:
                raise InputError(
                    f"There is no setting {name!r}. Use one of: {', '.join(declared)}."
                )
            value = given.item() if isinstance(given, np.generic) else given
            try:
                if callable(value) or (isinstance(value, float) and not math.isfinite(value)):
                    raise ValueError
                setattr(self, name, value)
            except (TypeError, ValueError):
                raise InputError(
                    f"{name} cannot be {value!r}. Give {allowed_values(declared[name])}."
                ) from None

    @classmethod
    def declared(cls) -> dict[str, Any]:
        """The parameters by name, headline ones first."""
        names = dict.fromkeys([*cls.headline, *cls.param])
        return {name: cls.param[name] for name in names if name != "name"}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changed(self, **changes: Any) -> Self:
        """A checked copy, with some settings changed."""
        return type(self)(**{**self.values(), **changes})

    @classmethod
    def unusual(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Those of `values` that differ from the defaults."""
        return {name: value for name, value in values.items() if value != cls.param[name].default}


def allowed_values(setting: param.Parameter) -> str:
    """Say in words what a setting accepts."""
    if isinstance(setting, param.Selector):
        return "one of " + ", ".join(str(each) for each in setting.objects if each is not None)
    if isinstance(setting, param.Boolean):
        return "true or false"
    if not isinstance(setting, param.Number):
        return "a list" if isinstance(setting, param.List) else "text"
    low, high = setting.bounds or (None, None)
    from_low, to_high = setting.inclusive_bounds
    limits = []
    if low is not None:
        limits.append(f"{'at least' if from_low else 'above'} {low:,}")
    if high is not None:
        limits.append(f"{'at most' if to_high else 'below'} {high:,}")
    kind = "a whole number" if isinstance(setting, param.Integer) else "a number"
    return f"{kind}, {' and '.join(limits)}" if limits else kind
