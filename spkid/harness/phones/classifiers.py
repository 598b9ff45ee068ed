"""The classifiers by name, with the settings that each preset gives them."""

from dataclasses import dataclass
from typing import Any

from spkid.errors import SpkidError, unknown
from spkid.harness import spec
from spkid.harness.plugins import Plugin, resolve_apart
from spkid.harness.rows import Row
from spkid.harness.runner import check_count
from spkid.harness.worker import Worker

_SR_NBS, _SVC = "spkid.sparse:SRNBSClassifier", "sklearn.svm:SVC"
# The papers print no schedule. The journal's 15 iterations are five levels of three steps.
JOURNAL = {"n_neighbors": 200, "n_atoms": 200, "n_best": 2, "rule": "l2", "levels": 5}
JOURNAL |= {"tolerance": 0.0, "locality": 0.0, "focus": 0.0, "C": 1.7, "gamma": 0.044, "passes": 1}
PRESETS = {"tuned": {}, "journal": JOURNAL, "conference": JOURNAL | {"rule": "l1"}}
FIXED: dict[str, tuple[str, dict[str, Any]]] = {
    "sr-nbs-pairs": (
        _SR_NBS,
        {"second": "pairs", "n_neighbors": 100, "n_best": 8, "C": 1.7, "gamma": 0.04},
    ),
    "sr-nbs-paper": (_SR_NBS, JOURNAL),
    "knn": ("spkid.sparse:KNNClassifier", {}),
    "pa": ("spkid.sparse:KernelPAClassifier", {}),
    "svm": (_SVC, {"C": 1.7, "gamma": 0.04}),
    "svm2": (_SVC, {"C": 2e7, "gamma": 2e-8}),
}
USUAL = ["sr-nbs-svm", "sr-nbs-pa", "sr-nbs-pairs", "sr-nbs-paper", "sr-sl0", "knn", "pa", "svm"]
_WHOLE = ("segments", None)
_OURS = ("sr-nbs-pairs", "sr-nbs-paper")  # which a paper's preset leaves out


@dataclass(frozen=True)
class Classifier:
    name: str
    params: str  #: those that the study gave
    plugin: Plugin
    segments: int | None  #: the most to train on

    def describe(self) -> Row:
        system = f"{self.name}[{self.params}]" if self.params else self.name
        return {"system": system, "classifier": self.name, "params": self.params}


def usual(preset: str) -> list[str]:
    return [name for name in USUAL if preset == "tuned" or name not in _OURS]


def _known(preset: str) -> dict[str, tuple[str, dict[str, Any]]]:
    given = PRESETS[preset]
    return FIXED | {
        "sr-nbs-svm": (_SR_NBS, given),
        "sr-nbs-pa": (_SR_NBS, {"second": "pa", "C": 0.3} | given),
        "sr-sl0": (_SR_NBS, {"n_neighbors": 100} | given | {"n_best": 1}),
    }


def resolve_classifiers(texts: list[str], preset: str, worker: Worker) -> list[Classifier]:
    """One for each combination of parameters. A name may also be `file.py:Class` or a module's."""
    known = _known(preset)
    found: dict[tuple[str, str], Classifier] = {}
    for text in texts:
        name, grid = spec.parse(text)
        if ":" not in name and (name := name.lower()) not in known:
            raise SpkidError(unknown("classifier", name, known))
        check_count(len(found) + len(grid))
        source, settings = known.get(name, (name, {}))
        for given in grid:
            own = settings | given
            segments = own.pop("segments", None)
            if segments is not None and (type(segments) is not int or segments < 100):
                raise SpkidError(f"{text}: segments must be a whole number from 100, or none")
            try:
                (plugin,) = resolve_apart(worker, "solver", spec.write(source, own))
            except SpkidError as error:
                said = str(error).replace(spec.write(source, own), text)
                raise SpkidError(said) from error
            shown = name if name in known else plugin.name
            params = spec.write_params({k: v for k, v in given.items() if (k, v) != _WHOLE})
            classifier = Classifier(shown, params, plugin, segments)
            if found.setdefault((shown, params), classifier) != classifier:
                raise SpkidError(f"two classifiers are called {shown}; rename one's file or class")
    return list(found.values())
