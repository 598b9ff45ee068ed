"""Metrics: arrays in, numbers out."""

from spkid.metrics.calibration import Calibration, calibrate
from spkid.metrics.detection import (
    OPERATING_POINTS,
    ErrorCounts,
    OperatingPoint,
    act_dcf,
    cllr,
    eer,
    eer_interpolated,
    min_cllr,
    min_dcf,
)
from spkid.metrics.evaluation import (
    Evaluation,
    accuracy,
    evaluate_identification,
    evaluate_verification,
)
from spkid.metrics.identification import (
    ClosedSet,
    OpenSet,
    closed_set,
    detection_identification_rate,
    rank_accuracy,
)
from spkid.metrics.intervals import Comparison, Estimate, compare, mcnemar
from spkid.metrics.resampling import RESAMPLES

__all__ = [
    "OPERATING_POINTS",
    "RESAMPLES",
    "Calibration",
    "ClosedSet",
    "Comparison",
    "ErrorCounts",
    "Estimate",
    "Evaluation",
    "OpenSet",
    "OperatingPoint",
    "accuracy",
    "act_dcf",
    "calibrate",
    "cllr",
    "closed_set",
    "compare",
    "detection_identification_rate",
    "eer",
    "eer_interpolated",
    "evaluate_identification",
    "evaluate_verification",
    "mcnemar",
    "min_cllr",
    "min_dcf",
    "rank_accuracy",
]
