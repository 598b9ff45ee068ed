# isort: off
from . import corpus, features, metrics, plugins, reducers, sparse, svm
from . import solvers  # type: ignore[attr-defined]  # noqa: TID251  (solvers/ installs here)
from .errors import SpkidError
from .features import Feature
from .harness.identification.inspection import inspect
from .harness.output.rebuild import rebuild_report
from .harness.recogniser.enroll import enroll
from .harness.recogniser.identifying import Recognizer, identify
from .harness.studies import bench, digits, phones, verify
from .harness.verification.scoring import score
from .svm import Backend, Solver

__version__: str
__all__ = [
    "Backend",
    "Feature",
    "Recognizer",
    "Solver",
    "SpkidError",
    "bench",
    "corpus",
    "digits",
    "enroll",
    "features",
    "identify",
    "inspect",
    "metrics",
    "phones",
    "plugins",
    "rebuild_report",
    "reducers",
    "score",
    "solvers",
    "sparse",
    "svm",
    "verify",
]
