"""Find plugins by entry point, `module:Class` or `file.py:Class`."""

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from spkid.compute import derive_seed
from spkid.errors import SpkidError, unknown
from spkid.harness.running.code import plugin_digest
from spkid.harness.running.worker import CallFailed, Worker
from spkid.harness.settings import spec

Kind: TypeAlias = Literal["feature", "reducer", "solver"]
# A plugin must have one method from each group.
_METHODS: dict[Kind, list[tuple[str, ...]]] = {
    "feature": [("extract",), ("fit",), ("transform",)],
    "reducer": [("fit",), ("transform",)],
    "solver": [("fit",), ("decision_function", "predict_proba")],
}


@dataclass(frozen=True)
class Plugin:
    """A plugin with its parameters, as text, so that any process can build it."""

    kind: Kind
    name: str  #: as it is shown: a file's folder is left out
    changed: str  #: the parameters that differ from the defaults
    spec: str  #: where it is, with every parameter
    code: str  #: a digest of the code that it runs, and of the files that its parameters name
    learns: bool  #: False if it works without being fitted
    frames: bool  #: True for a feature whose arrays differ in length

    @property
    def label(self) -> str:
        return f"{self.name}[{self.changed}]" if self.changed else self.name

    @property
    def params(self) -> dict[str, Any]:
        return spec.parse(self.spec)[1][0]

    def build(self, seed: int = 0) -> Any:
        """A new estimator. Unless it has been given a `random_state`, it gets the seed."""
        estimator = load_class(self.kind, spec.parse(self.spec)[0])(**self.params)
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = seed
        return estimator


@cache
def installed(kind: Kind) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"spkid.{kind}s")}


@cache
def load_class(kind: Kind, name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if not source and name not in installed(kind):
        raise _unknown(kind, name, installed(kind))
    try:
        if not source:
            return installed(kind)[name].load()
        is_file = source.endswith(".py")
        return getattr(
            _run_file(Path(source)) if is_file else importlib.import_module(source), attribute
        )
    except (Exception, SystemExit) as error:
        raise SpkidError(f"cannot load {name}: {type(error).__name__}: {error}") from error


def _unknown(kind: str, name: str, known: Iterable[str]) -> SpkidError:
    file = f"{name.removesuffix('.py')}.py"
    if name == file or os.path.isfile(file):  # noqa: PTH113
        return SpkidError(f"{name}: name the file and the class in it, as in {file}:Class")
    return SpkidError(unknown(kind, name, known))


@cache
def _run_file(path: Path) -> ModuleType:
    found = importlib.util.spec_from_file_location(f"spkid_plugin_{derive_seed(path)}", path)
    assert found is not None
    assert found.loader is not None
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


class Entry(NamedTuple):
    kind: Kind
    name: str
    package: str
    summary: str


def catalogue() -> list[Entry]:
    """Every installed plugin. One that cannot load or run says why in its summary."""
    entries = []
    for kind in _METHODS:
        for name, point in sorted(installed(kind).items()):
            try:
                (plugin,) = resolve(kind, name)
                estimator = plugin.build()
                reason = getattr(estimator, "unavailable", lambda: None)()
                summary = reason or (inspect.getdoc(estimator) or "").partition("\n")[0]
            except SpkidError as error:
                summary = str(error)
            entries.append(Entry(kind, name, point.dist.name if point.dist else "", summary))
    return entries


def kind_of(name: str) -> Kind:
    """An installed plugin's group; for any other, what its methods make it."""
    if ":" not in name:
        kinds = {known: kind for kind in _METHODS for known in installed(kind)}
        if name not in kinds:
            raise _unknown("plugin", name, kinds)
        return kinds[name]
    factory = load_class("solver", spec.anchor(name, Path()))
    if hasattr(factory, "extract"):
        return "feature"
    return (
        "reducer" if hasattr(factory, "transform") and not hasattr(factory, "predict") else "solver"
    )


def resolve(kind: Kind, text: str) -> list[Plugin]:
    """One checked plugin for each combination of the parameters in `name[...]`."""
    name, grid = spec.parse(spec.anchor(text, Path()))
    if ":" not in name and name not in installed(kind):
        name = name.lower() if name.lower() in installed(kind) else name
    factory = load_class(kind, name)
    if not callable(factory):
        raise SpkidError(f"the {kind} {name} is not a class")
    defaults = {
        key: parameter.default
        for key, parameter in inspect.signature(factory).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    plugins = []
    for given in grid:
        for key in given.keys() - defaults.keys():
            raise SpkidError(f"{text}: {unknown('parameter', key, defaults)}")
        estimator = _checked(kind, text, factory, given)
        traits = getattr(estimator, "learns", True), getattr(estimator, "frames", None) is True
        changed = {
            key: given[key]
            for key in defaults
            if key in given and not _same(given[key], defaults[key])
        }
        resolved = {
            key: value for key, value in (defaults | changed).items() if spec.is_writable(value)
        }
        shown = Path(name).name if ".py:" in name else name
        if name == "onnx":
            shown = f"onnx:{Path(changed.pop('model')).name}"
        texts = spec.write_params(changed), spec.write(name, resolved)
        plugins.append(Plugin(kind, shown, *texts, plugin_digest(factory, resolved), *traits))
    return plugins


def resolve_apart(worker: Worker, kind: Kind | None, text: str) -> list[Plugin]:
    """`resolve` in the worker, so that no plugin's code runs here. No kind means any."""
    try:
        return worker.call(_resolve_any, kind, text)
    except CallFailed as failure:
        named = Path(spec.parse(text)[0]).name in str(failure)
        raise SpkidError(str(failure) if named else f"{text}: {failure}") from failure


def _resolve_any(kind: Kind | None, text: str) -> list[Plugin]:
    return resolve(kind or kind_of(spec.parse(text)[0]), text)


def _same(given: Any, default: Any) -> bool:
    return (given == default) is True and (given is not True or default is True)


def _checked(kind: Kind, text: str, factory: Any, params: dict[str, Any]) -> Any:
    try:
        estimator = factory(**params)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except Exception as error:
        raise SpkidError(f"{text}: {error}") from error
    for group in _METHODS[kind]:
        if not any(hasattr(estimator, method) for method in group):
            raise SpkidError(f"{text} is no {kind}: it has no method {' or '.join(group)}")
    return estimator
