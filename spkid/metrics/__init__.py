"""Metrics: arrays in, numbers out."""

from spkid.metrics.detection import ErrorCounts, eer, min_dcf
from spkid.metrics.identification import ClosedSet, closed_set

__all__ = ["ClosedSet", "ErrorCounts", "closed_set", "eer", "min_dcf"]
