"""Settle the one system that a model holds, and refuse one that it could not store."""

from functools import partial

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.harness.contract import output_of, toy_fit
from spkid.harness.plugins import Kind, Plugin, resolve_apart
from spkid.harness.recogniser.model import Design, Linear
from spkid.harness.recogniser.model_file import names_code
from spkid.harness.recogniser.state import decode, encode, restore, state_of
from spkid.harness.running.code import file_digest, named_files
from spkid.harness.running.worker import Worker, describe
from spkid.harness.settings.presets import PRESETS
from spkid.harness.settings.study import Study
from spkid.harness.systems.grid import Defaults, Resolve, make_grid
from spkid.harness.systems.recipe import Recipe


def new_system(study: Study, worker: Worker) -> tuple[Recipe, Design]:
    """What the flags leave open is the best system's, but for its norm, which rejects no better."""
    best, resolve = PRESETS["best"], partial(resolve_apart, worker)
    usual = best["features"], best["reducers"], best["solvers"]
    recipe = _only_recipe(study, usual, resolve)
    (system,) = recipe.systems
    is_default = recipe.systems == _only_recipe(Study(), usual, resolve).systems
    for plugin in () if is_default else system.plugins:
        worker.call(_check_storable, plugin)
    files = (file for plugin in system.plugins for file in named_files(plugin.params))
    return recipe, Design(
        recipe.name,
        [plugin.spec for plugin in system.front_end.features],
        [plugin.spec for plugin in system.front_end.reducers],
        system.solver.spec,
        system.norm.name,
        system.norm.top,
        worker.call(getattr, system, "centred"),
        is_default,
        study.seed,
        {file: file_digest(file) for file in files},
    )


def stored_system(design: Design, worker: Worker) -> tuple[Recipe, Design]:
    """That of a model which is to be trained again."""

    def resolve(kind: Kind, text: str) -> list[Plugin]:
        if names_code(text):
            raise SpkidError(f"{design.name}: its {kind} is not installed, so enrol anew")
        return resolve_apart(worker, kind, text)

    usual = ["+".join(design.features)], ["+".join(design.reducers)], [design.solver]
    return _only_recipe(Study(norm=[design.normalisation.label]), usual, resolve), design


def _only_recipe(study: Study, usual: Defaults, resolve: Resolve) -> Recipe:
    recipe, *others = make_grid(study, usual, resolve)[1]
    if others or recipe.systems[1:]:
        raise SpkidError(
            "enroll trains one system, but these settings name several; bench compares them"
        )
    return recipe


def _check_storable(plugin: Plugin) -> None:
    """Refuse a plugin that does not come back from its state, as a toy fit shows."""
    try:
        fitted, X = toy_fit(plugin)
    except ValueError:  # its parameters ask more than a toy can give
        fitted = None
    if fitted is not None and plugin.kind == "solver" and Linear.of(fitted, X):
        return
    if names_code(plugin.spec):
        raise SpkidError(
            f"a model never loads a file or a module, so {plugin.label} must be installed under an "
            "entry point" + ", or be linear" * (plugin.kind == "solver")
        )
    if fitted is None:
        return
    try:
        arrays: dict[str, Array] = {}
        again = restore(plugin.build(), decode(encode(state_of(fitted), arrays), arrays))
        if not np.allclose(output_of(plugin, fitted, X), output_of(plugin, again, X), atol=1e-5):
            raise SpkidError("its attributes that end in an underscore are not all that it learns")
    except Exception as error:
        raise SpkidError(
            f"{plugin.label} cannot be stored in a model: {describe(error)}; give it get_state and "
            "set_state, or choose another"
        ) from error
