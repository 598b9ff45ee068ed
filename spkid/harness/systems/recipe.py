"""What a study ranks: a system, perhaps tuned and calibrated, or a fusion of several."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple, Protocol, Self

from spkid.compute import Array
from spkid.harness.plugins import Plugin
from spkid.harness.settings import spec
from spkid.harness.systems.front_end import chained
from spkid.harness.systems.system import System
from spkid.metrics import Calibration, calibrate

CALIBRATE = "calibrate"
TRIALS = 2_000_000  # non-target trials that a calibration learns from
AXES = ("features", "reducers", "solvers", "norm")


@dataclass(frozen=True)
class Recipe:
    """Each member is the candidates of which tuning picks one. A fusion is always calibrated."""

    members: tuple[tuple[System, ...], ...]
    calibrated: bool = False

    @property
    def systems(self) -> list[System]:
        return [system for member in self.members for system in member]

    def parts(self, shown: str = "label") -> dict[str, str]:
        """Its plugins' labels or names, by axis."""
        rows = []
        for member in self.members:
            merged, kinds = _merged(member), ("feature", "reducer", "solver")
            texts = (chained((p for p in merged if p.kind == kind), shown) for kind in kinds)
            rows.append((*texts, member[0].norm.label))
        parts = dict(zip(AXES, map(_joined, zip(*rows, strict=True)), strict=True))
        if self.calibrated:
            parts["norm"] = f"{parts['norm']}+{CALIBRATE}".removeprefix("none+")
        return parts

    @property
    def name(self) -> str:
        *front_end, solver, norm = self.parts().values()
        solver += "" if norm == "none" else f" + {norm}"
        return " / ".join(part.replace(" / ", "/") for part in (*front_end, solver))

    def describe(self) -> dict[str, str]:
        """The columns that name it in a table."""
        plugins = (plugin for member in self.members for plugin in _merged(member))
        params = " ".join(dict.fromkeys(plugin.label for plugin in plugins if plugin.changed))
        columns = zip(
            ("features", "reducer", "solver", "norm"), self.parts("name").values(), strict=True
        )
        return {"system": self.name, **dict(columns), "params": params}


def _joined(texts: Iterable[str]) -> str:
    return " & ".join(dict.fromkeys(texts))


def _varying(plugins: Sequence[Plugin]) -> list[str]:
    values = [plugin.params for plugin in plugins] if len(plugins) > 1 else [{}]
    return [key for key in values[0] if any(own.get(key) != values[0][key] for own in values)]


def _merged(member: Sequence[System]) -> list[Plugin]:
    """The candidates' plugins, with the parameters in which they differ shown as tuned."""
    merged = []
    for plugins in zip(*(system.plugins for system in member), strict=True):
        first = plugins[0]
        if tuned := dict.fromkeys(_varying(plugins), "tuned"):
            changed = spec.parse(f"x[{first.changed}]")[1][0]
            fixed = {key: value for key, value in changed.items() if key not in tuned}
            first = replace(first, changed=spec.write_params(fixed | tuned))
        merged.append(first)
    return merged


class Experiment(Protocol):
    """Training speech and trials."""

    def held_out(self) -> Self:
        """A smaller experiment of the same kind, made of this one's training speech alone."""

    def errors(self, system: System) -> dict[str, float]:
        """Train and test a system. By metric, with 1 − accuracy for accuracy."""

    def trials(self, system: System) -> tuple[Array, Array]:
        """Train a system, and give its scores for some trials, always the same, and their key."""


class Settled(NamedTuple):
    systems: list[System]
    calibration: Calibration | None
    chosen: str
    seconds: float


def settle(recipe: Recipe, experiment: Experiment, metric: str) -> Settled:
    """Choose parameters, and learn the calibration, on held-out training speech."""
    systems, calibration, chosen = [member[0] for member in recipe.members], None, []
    if len(recipe.systems) == 1 and not recipe.calibrated:
        return Settled(systems, None, "", 0.0)
    began, held = perf_counter(), experiment.held_out()
    with warnings.catch_warnings(action="ignore"):  # those of the final training are reported
        for index, member in enumerate(recipe.members):
            if len(member) > 1:
                systems[index] = best = _best(member, held, metric)
                for own, *all_ in zip(best.plugins, *(s.plugins for s in member), strict=True):
                    if keys := _varying(all_):
                        chosen.append(spec.write(own.name, {key: own.params[key] for key in keys}))
        if recipe.calibrated:
            scores, keys = zip(*map(held.trials, systems), strict=True)  # type: ignore[assignment]
            calibration = calibrate(scores, keys[0])
    return Settled(systems, calibration, " ".join(chosen), perf_counter() - began)


def _best(candidates: Sequence[System], held: Experiment, metric: str) -> System:
    """Of equals, the one with the lower EER, and then the first."""
    measured, refusal = {}, None
    for system in candidates:
        try:
            errors = held.errors(system)
            measured[system] = errors[metric], errors["eer"]
        except ValueError as error:  # a size that this little speech cannot give
            refusal = refusal or error
    if refusal and not measured:
        raise refusal
    return min(measured, key=measured.__getitem__)
