"""Name a class or an estimator as text, which another process and a stored study can use."""

import inspect
import sys
from importlib.metadata import entry_points
from typing import Any

from spkid.errors import SpkidError
from spkid.harness.settings import spec


def as_text(plugin: Any) -> Any:
    """`DualCD(C=2)` is `dualcd[C=2]`. What is no class or estimator is given back as it is.

    An estimator gives its parameters and nothing that it learned.
    """
    if not hasattr(plugin, "fit"):
        return plugin
    if isinstance(plugin, type):
        return _name(plugin)
    factory, params = type(plugin), {}
    for key, parameter in inspect.signature(factory).parameters.items():
        value = getattr(plugin, key, parameter.default)
        if value is not parameter.default:
            params[key] = value.item() if getattr(value, "ndim", None) == 0 else value
            if not spec.is_writable(params[key]):
                raise SpkidError(
                    f"{factory.__name__}'s {key} is no number, text or other literal, so a study "
                    "cannot store it; set it in a subclass"
                )
    return spec.write(_name(factory), params)


def _name(factory: type) -> str:
    groups = (f"spkid.{kind}" for kind in ("features", "reducers", "solvers"))
    for point in (point for group in groups for point in entry_points(group=group)):
        if point.attr == factory.__name__ and point.load() is factory:
            return point.name
    module, name = sys.modules.get(factory.__module__), factory.__name__
    if module is None or module.__name__ == "__main__" or vars(module).get(name) is not factory:
        raise SpkidError(
            f"a study runs in another process, which cannot import {name}; define it at the top "
            f"level of a file of its own (in a notebook, with %%writefile), as in 'mine.py:{name}'"
        )
    return f"{module.__name__ if module.__package__ else module.__file__}:{name}"
