"""What every plugin must do, checked on small synthetic inputs."""

import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.corpus import SyntheticUtterance
from spkid.errors import SpkidError
from spkid.harness.plugins import Kind, Plugin, resolve_apart
from spkid.harness.running.worker import CallFailed, Worker
from spkid.harness.settings.objects import as_text
from spkid.harness.systems.front_end import shaped_for
from spkid.harness.systems.norms import decide
from spkid.harness.systems.optimum import LOOSE_GAP, certify
from spkid.svm import Solver, constant_objective, objective


class Outcome(NamedTuple):
    plugin: str
    check: str
    status: str  #: "passed", "failed" or "skipped"
    detail: str


class Skip(NamedTuple):
    reason: str


def check_plugin(plugin: Any, timeout: float = 120.0) -> list[Outcome]:
    """Check a plugin, given as a name, a class or an estimator. `timeout` is for each check."""
    return list(run_checks(str(as_text(plugin)), timeout))


def run_checks(text: str, timeout: float) -> Iterator[Outcome]:
    """In another process, so that a crash or a hang fails only one."""
    with Worker(None, timeout, preload=__name__) as worker:
        for plugin in resolve_apart(worker, None, text):
            for name in CHECKS[plugin.kind]:
                try:
                    found = worker.call(_run, plugin, name)
                except CallFailed as failure:
                    yield Outcome(plugin.label, name, "failed", str(failure))
                else:
                    status = "skipped" if isinstance(found, Skip) else "passed"
                    detail = found.reason if isinstance(found, Skip) else found or ""
                    yield Outcome(plugin.label, name, status, detail)


def _run(plugin: Plugin, name: str) -> str | Skip | None:
    estimator = plugin.build()
    if isinstance(estimator, Solver) and (reason := estimator.unavailable()):
        return Skip(reason)
    if plugin.name == "embeddings":
        return Skip("it reads no audio")
    with warnings.catch_warnings(action="ignore"):
        return CHECKS[plugin.kind][name](plugin)


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise SpkidError(otherwise)


def _vectors(speakers: int = 6) -> tuple[Array, Array]:
    """Unit vectors of speakers who overlap a little, so that a wrong C or loss shows."""
    random, y = np.random.default_rng(0), np.arange(40 * speakers) % speakers
    X = 0.5 * random.normal(size=(speakers, 64))[y] + random.normal(size=(len(y), 64))
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), y


def _inputs(plugin: Plugin) -> tuple[Any, Array]:
    if plugin.kind != "feature":
        return _vectors()
    spoken = [SyntheticUtterance(0, k % 3, 0, k, 1.0).read() for k in range(12)]
    X = [np.array(plugin.build().extract(*one), np.float32) for one in spoken]
    return X if plugin.frames else np.array(X), np.arange(12) % 3


def toy_fit(plugin: Plugin) -> tuple[Any, Any]:
    """The plugin fitted on a few synthetic speakers, and its input."""
    X, y = _inputs(plugin)
    with warnings.catch_warnings(action="ignore"):
        return _fit(plugin, X, y), X


def output_of(plugin: Plugin, model: Any, X: Any) -> Array:
    """A solver's scores, or the others' transformed rows."""
    if plugin.kind == "solver":
        return decide(model, X)
    return np.asarray(model.transform(shaped_for(model, X)))


def _fit(plugin: Plugin, X: Any, y: Array) -> Any:
    model = plugin.build(seed=7)
    model.fit(shaped_for(model, X), y)
    return model


def _fitted(plugin: Plugin, X: Array, y: Array) -> Callable[[Array], Array]:
    return partial(output_of, plugin, _fit(plugin, X, y))


def _shapes(plugin: Plugin) -> None:
    for X, y in (_vectors(6), _vectors(2)) if plugin.kind == "solver" else (_inputs(plugin),):
        shape, speakers = _fitted(plugin, X, y)(X[:5]).shape, len(set(y))
        fits = (
            shape == (5, speakers) if plugin.kind == "solver" else len(shape) > 1 and shape[0] == 5
        )
        _require(fits, f"5 utterances and {speakers} speakers gave shape {shape}")


def _finite(plugin: Plugin) -> None:
    X, y = _inputs(plugin)
    _require(np.isfinite(_fitted(plugin, X, y)(X)).all(), "gave NaN or infinity")
    for row in X:
        row[..., 0] = X[0][...] = 0.0
    _require(
        np.isfinite(_fitted(plugin, X, y)(X)).all(),
        "a row and a column of zeros gave NaN or infinity",
    )


def _seeds(plugin: Plugin) -> None:
    first, second = (_fitted(plugin, X, y)(X) for X, y in (_inputs(plugin), _inputs(plugin)))
    same = np.allclose(first, second, rtol=1e-6, atol=1e-7, equal_nan=True)
    _require(same, "two runs with one seed differ; draw all randomness from random_state")


def _unchanged(plugin: Plugin) -> None:
    X, y = _inputs(plugin)
    given, speakers = deepcopy(X), y.copy()
    _fitted(plugin, given, speakers)(given)
    _require(
        all(map(np.array_equal, given, X)) and np.array_equal(speakers, y), "it changed its input"
    )


def _alone(plugin: Plugin) -> None:
    X, y = _inputs(plugin)
    apply = _fitted(plugin, X, y)
    same = np.allclose(
        apply(deepcopy(X[:2])), apply(deepcopy(X))[:2], rtol=1e-3, atol=1e-4, equal_nan=True
    )
    _require(same, "an utterance's result depends on the others tested with it")


def _learns(plugin: Plugin) -> str:
    X, y = _vectors()
    accuracy = np.mean(_fitted(plugin, X[:180], y[:180])(X[180:]).argmax(axis=1) == y[180:])
    _require(accuracy >= 0.6, f"it named only {accuracy:.0%} of 6 easy speakers' test vectors")
    return f"accuracy {accuracy:.0%}"


def _converges(plugin: Plugin) -> str | Skip:
    solver, (X, y) = plugin.build(seed=7), _vectors()
    if not isinstance(solver, Solver) or (solver.kernel, solver.penalty) != ("linear", "l2"):
        return Skip("its objective has no certified optimum")
    problem = solver.pose(X, y)
    reached = objective(problem, solver.fit(X, y).coef_, solver.intercept_)
    best = certify(problem).lower
    gap = np.mean(reached / best - 1)
    _require(
        gap <= LOOSE_GAP
        and (reached - best).sum() <= 0.1 * (constant_objective(problem) - best).sum(),
        f"it ends {gap:.1e} above the {solver.loss} objective's optimum; {LOOSE_GAP:g} is allowed",
    )
    return f"gap {gap:.1e}"


def _any_audio(plugin: Plugin) -> None:
    samples, rate = SyntheticUtterance(0, 0, 0, 0).read()
    usual = np.shape(plugin.build().extract(samples.copy(), rate))[plugin.frames :]
    for name, (sound, its_rate) in {
        "speech": (samples, rate),
        "half a second": (samples[: rate // 2], rate),
        "8 kHz": (samples[::2], rate // 2),
        "10 ms": (samples[: rate // 100], rate),
        "silence": (np.zeros_like(samples), rate),
    }.items():
        given = sound.copy()
        values = np.asarray(plugin.build().extract(given, its_rate))
        _require(
            values.shape[plugin.frames :] == usual, f"{name} gave shape {values.shape}, not {usual}"
        )
        _require(np.isfinite(values).all(), f"{name} gave NaN or infinity")
        _require(np.array_equal(given, sound), "extract changed its samples")


_SHARED = {
    "shapes": _shapes,
    "finite values": _finite,
    "seeds": _seeds,
    "input left unchanged": _unchanged,
    "utterances scored alone": _alone,
}
CHECKS: dict[Kind, dict[str, Callable[[Plugin], str | Skip | None]]] = {
    "feature": {"any audio": _any_audio, **_SHARED},
    "reducer": {**_SHARED},
    "solver": {**_SHARED, "accuracy": _learns, "convergence": _converges},
}
