"""Spell out a study's lists of features, reducers, solvers and norms as recipes."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from spkid.corpus import Corpus
from spkid.errors import SpkidError, unknown
from spkid.harness.plugins import Kind, Plugin
from spkid.harness.running.runner import check_count
from spkid.harness.settings import spec
from spkid.harness.settings.study import Study
from spkid.harness.speech.material import contents
from spkid.harness.systems.front_end import FrontEnd, chained
from spkid.harness.systems.norms import Norm
from spkid.harness.systems.recipe import AXES, CALIBRATE, Recipe
from spkid.harness.systems.system import System

Resolve: TypeAlias = Callable[[Kind, str], list[Plugin]]
Defaults: TypeAlias = tuple[list[str], list[str], list[str]]
Settings = TypeVar("Settings", bound=Study)
NORMS = ("none", "tnorm", "asnorm")
#: What `tune` tries beside the default, where a plugin's parameter is given no values.
LADDERS = {"C": (0.3, 3.0, 0.1, 10.0), "n_components": (80, 40, 20, 160, 10)}


def make_grid(study: Settings, usual: Defaults, resolve: Resolve) -> tuple[Settings, list[Recipe]]:
    """The study with its plugins resolved, and its recipes. Neighbours share a front end."""

    def chains_of(kind: Kind, texts: list[str]) -> list[tuple[Plugin, ...]]:
        links = [spec.split(text, "+") for text in texts]
        if not all(links):
            raise SpkidError(f"a chain of {kind}s is empty")
        axes = ([_with_ladders(kind, text, study.tune, resolve) for text in own] for own in links)
        return [chain for own in axes for chain in itertools.product(*own)]

    norms = [norm for text in study.norm for norm in _norms(text)]
    features = chains_of("feature", study.features or usual[0])
    chains = chains_of("reducer", study.reducers or usual[1])
    solvers = [
        plugin
        for text in study.solvers or usual[2]
        for plugin in _with_ladders("solver", text, study.tune, resolve)
    ]
    check_count(len(features) * len(chains) * len(solvers) * len(norms))
    params = {p: p.params for p in itertools.chain(*features, solvers, *chains)}
    for name in set(study.tune).difference(*params.values()):
        raise SpkidError(f"tune: {unknown('parameter', name, set().union(*params.values()))}")
    fixed = {
        p: (p.spec.partition("[")[0], repr([i for i in own.items() if i[0] not in study.tune]))
        for p, own in params.items()
    }
    members: dict[tuple[bool, object], dict[System, None]] = defaultdict(dict)
    for f, r, s, (norm, calibrated) in itertools.product(features, chains, solvers, norms):
        system = System(FrontEnd(f, r), s, norm)
        members[calibrated, (norm, *map(fixed.get, system.plugins))][system] = None
    recipes = [Recipe((tuple(own),), calibrated) for (calibrated, _), own in members.items()]
    recipes += _fusions(recipes, study.fuse)
    for name, count in Counter(recipe.name for recipe in recipes).items():
        if count > 1:
            raise SpkidError(f"two different systems are both named '{name}'; rename a plugin")
    resolved = {
        "features": [chained(chain, "spec") for chain in features],
        "reducers": [chained(chain, "spec") for chain in chains],
        "solvers": [plugin.spec for plugin in solvers],
    }
    return study.model_copy(update={k: [*dict.fromkeys(v)] for k, v in resolved.items()}), recipes


def _with_ladders(kind: Kind, text: str, tune: Sequence[str], resolve: Resolve) -> list[Plugin]:
    found, (name, grid) = resolve(kind, text), spec.parse(text)
    defaults = found[0].params
    keys = [key for key in tune if key in defaults and key not in grid[0]]
    for key in set(keys) - LADDERS.keys():
        raise SpkidError(f"tune: give the values to choose from, as in {name}[{key}=a,b]")
    rungs = list(itertools.product(*((defaults[key], *LADDERS[key]) for key in keys)))
    texts = (spec.write(name, own | dict(zip(keys, r, strict=True))) for own in grid for r in rungs)
    return [plugin for text in texts for plugin in resolve(kind, text)] if keys else found


def _norms(text: str) -> list[tuple[Norm, bool]]:
    """The norms in `name[top=…]+calibrate`, each with whether it is calibrated."""
    links = spec.split(text, "+")
    calibrated = links[-1:] == [CALIBRATE]
    first, *others = links[: len(links) - calibrated] or ["none"]
    name, grid = spec.parse(first)
    name = name.lower().replace("-", "")
    if name not in NORMS or others:
        known = (*NORMS, CALIBRATE, *(f"{norm}+{CALIBRATE}" for norm in NORMS[1:]))
        raise SpkidError(unknown("norm", text, known))
    for given in filter(None, grid):
        top = given.get("top")
        if name == "none" or len(given) > 1 or not isinstance(top, int) or top < 2:
            raise SpkidError(f"{text}: the only parameter of tnorm and asnorm is top, from 2 up")
    return [(Norm(name, given.get("top")), calibrated) for given in grid]


def _fusions(recipes: Sequence[Recipe], axes: Sequence[str]) -> list[Recipe]:
    """One of each group of systems that differ only along these axes."""
    groups: dict[object, dict[tuple[System, ...], None]] = defaultdict(dict)
    kept = [axis for axis in AXES if axis not in axes and "all" not in axes]
    for recipe in recipes if axes else ():
        parts = Recipe(recipe.members).parts()
        groups[tuple(parts[axis] for axis in kept)][recipe.members[0]] = None
    fusions = [Recipe(tuple(members), True) for members in groups.values() if len(members) > 1]
    if axes and not fusions:
        raise SpkidError(f"fuse: no two systems differ only in their {' and '.join(axes)}")
    return fusions


def features_of(recipes: Sequence[Recipe], corpus: Corpus) -> list[Plugin]:
    """The features that the recipes use, if the corpus can give them."""
    systems = (system for recipe in recipes for system in recipe.systems)
    features = list({plugin: None for system in systems for plugin in system.front_end.features})
    for plugin in features:
        if (plugin.name == "embeddings") != (corpus.embeddings is not None):
            raise SpkidError(
                f"{corpus.name} holds {contents(corpus)}, "
                f"so it cannot give the features '{plugin.name}'"
            )
    return features
