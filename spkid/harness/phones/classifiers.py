"""The classifiers by name, with the settings that each preset gives them."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from spkid.errors import SpkidError, unknown
from spkid.harness.plugins import Plugin, resolve_apart
from spkid.harness.running.rows import Row
from spkid.harness.running.runner import check_count
from spkid.harness.running.worker import Worker
from spkid.harness.settings import spec

Known: TypeAlias = tuple[str, dict[str, Any]]  #: a class, and its settings
_SR_NBS, _SVC = "spkid.sparse:SRNBSClassifier", "sklearn.svm:SVC"
# The papers print no schedule. The journal's 15 iterations are five levels of three steps.
JOURNAL = {"n_neighbors": 200, "n_atoms": 200, "n_best": 2, "rule": "l2", "levels": 5}
JOURNAL |= {"tolerance": 0.0, "locality": 0.0, "focus": 0.0, "C": 1.7, "gamma": 0.044, "passes": 1}
PRESETS = {"tuned": {}, "journal": JOURNAL, "conference": JOURNAL | {"rule": "l1"}}
FIXED: dict[str, Known] = {
    "sr-nbs-pairs": (
        _SR_NBS,
        {"second": "pairs", "n_neighbors": 100, "n_best": 8, "C": 1.7, "gamma": 0.04},
    ),
    "sr-nbs-paper": (_SR_NBS, JOURNAL),
    "knn": ("spkid.sparse:KNNClassifier", {}),
    "pa": ("spkid.sparse:KernelPAClassifier", {"gamma": 0.02}),
    "svm": (_SVC, {"C": 1.7, "gamma": 0.04}),
    "svm2": (_SVC, {"C": 2e7, "gamma": 2e-8}),
}
USUAL = ["sr-nbs-svm", "sr-nbs-pa", "sr-nbs-pairs", "sr-nbs-paper", "sr-sl0", "knn", "pa", "svm"]
_OURS = ("sr-nbs-pairs", "sr-nbs-paper")  # which a paper's preset leaves out


@dataclass(frozen=True)
class Classifier:
    name: str
    params: str  #: those that differ from the name's own
    in_full: str  #: for a study file
    plugin: Plugin
    segments: int | None  #: the most to train on

    @property
    def system(self) -> str:
        return f"{self.name}[{self.params}]" if self.params else self.name

    def describe(self) -> Row:
        return {"system": self.system, "classifier": self.name, "params": self.params}


def usual(preset: str) -> list[str]:
    return [name for name in USUAL if preset == "tuned" or name not in _OURS]


def _known(preset: str) -> dict[str, Known]:
    given = PRESETS[preset]
    return FIXED | {
        "sr-nbs-svm": (_SR_NBS, given),
        "sr-nbs-pa": (_SR_NBS, {"second": "pa", "C": 0.3} | given),
        "sr-sl0": (_SR_NBS, {"n_neighbors": 100} | given | {"n_best": 1}),
    }


def resolve_classifiers(texts: list[str], preset: str, worker: Worker) -> list[Classifier]:
    """One for each combination of parameters. A name may also be `file.py:Class` or a module's."""
    known = _known(preset)
    found: dict[str, Classifier] = {}
    for text in texts:
        name, grid = spec.parse(text)
        if ":" not in name and (name := name.lower()) not in known:
            raise SpkidError(unknown("classifier", name, known))
        check_count(len(found) + len(grid))
        for given in grid:
            classifier = _resolve(text, name, given, known.get(name), worker)
            if found.setdefault(classifier.system, classifier) != classifier:
                raise SpkidError(f"two classifiers are called {classifier.system}; rename one")
    return list(found.values())


def _resolve(
    text: str, name: str, given: dict[str, Any], known: Known | None, worker: Worker
) -> Classifier:
    def plugin_with(params: dict[str, Any]) -> Plugin:
        written = spec.write(source, settings | params)
        try:
            return resolve_apart(worker, "solver", written)[0]
        except SpkidError as error:
            raise SpkidError(str(error).replace(written, text)) from error

    (source, settings), segments = known or (name, {}), given.pop("segments", None)
    if segments is not None and (type(segments) is not int or segments < 100):
        raise SpkidError(f"{text}: segments must be a whole number from 100, or none")
    plugin, limit = plugin_with(given), {"segments": segments} if segments else {}
    if known:
        usual = plugin_with({}).params
        changed = {key: value for key, value in plugin.params.items() if value != usual.get(key)}
        shown = name
    else:
        name, shown, changed = (
            spec.parse(plugin.spec)[0],
            plugin.name,
            spec.parse(plugin.label)[1][0],
        )
    params, in_full = spec.write_params(changed | limit), spec.write(name, plugin.params | limit)
    return Classifier(shown, params, in_full, plugin, segments)
