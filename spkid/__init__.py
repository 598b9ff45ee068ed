"""Benchmark features, reducers and SVM solvers for speaker identification."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spkid.errors import SpkidError

if TYPE_CHECKING:
    from spkid.features import Feature
    from spkid.harness.inspection import inspect
    from spkid.harness.rebuild import rebuild_report
    from spkid.harness.recogniser.enroll import enroll
    from spkid.harness.recogniser.identifying import Recognizer, identify
    from spkid.harness.scoring import score
    from spkid.harness.studies import bench, digits, phones, verify
    from spkid.svm import Backend, Solver

__all__ = [
    "Backend",
    "Feature",
    "Recognizer",
    "Solver",
    "SpkidError",
    "bench",
    "digits",
    "enroll",
    "identify",
    "inspect",
    "phones",
    "rebuild_report",
    "score",
    "verify",
]

# Imported on first use, so that `spkid --help` loads neither scikit-learn nor Numba.
_HOMES = {
    "Backend": "svm",
    "Feature": "features",
    "Recognizer": "harness.recogniser.identifying",
    "Solver": "svm",
    "bench": "harness.studies",
    "digits": "harness.studies",
    "enroll": "harness.recogniser.enroll",
    "identify": "harness.recogniser.identifying",
    "inspect": "harness.inspection",
    "phones": "harness.studies",
    "rebuild_report": "harness.rebuild",
    "score": "harness.scoring",
    "verify": "harness.studies",
}
_SUBPACKAGES = {"corpus", "features", "metrics", "plugins", "reducers", "solvers", "sparse", "svm"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"spkid.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"spkid.{name}")
    raise AttributeError(f"module 'spkid' has no attribute {name!r}")
