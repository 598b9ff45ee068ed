"""Split frames into pitched and unpitched by two moving centroids of the pitch strength."""

import numpy as np

from spkid.compute import Array, lean_kernel

POWERS = (5, 6, 7, 8)  # of two, in frames: windows of 0.32 to 2.56 s
PITCHED, UNPITCHED = 0.85, 0.15  # where the centroids rest without evidence
PRIOR = 1.0  # the weight of that, beside the window's
BETWEEN = 0.33  # of the way up from the unpitched centroid

_WINDOWS = [np.hanning(2**power + 3)[1:-1].astype(np.float32) for power in POWERS]


def voicing_threshold(strength: Array) -> Array:
    """For each frame, the strength that parts pitched from unpitched.

    It lies between two Hann-weighted local centroids, at the window size that sets them farthest
    apart: Rao and Rao's equations 1 to 5, repaired. The prior keeps a stretch of pure noise, or one
    long vowel, from being cut in two.
    """
    values = strength.astype(np.float32)
    above = (2 * strength > PITCHED + UNPITCHED).astype(np.float32)
    thresholds = np.empty((len(_WINDOWS), len(strength)))
    distances = [
        _between(values, above, window, PRIOR * (len(window) + 1) / 2, out)
        for window, out in zip(_WINDOWS, thresholds, strict=True)
    ]
    return np.asarray(thresholds[np.argmax(distances)])


@lean_kernel
def _between(values: Array, above: Array, window: Array, prior: float, threshold: Array) -> float:
    """Fill in the thresholds of one window size, and sum the distances between its centroids."""
    frames, half, distance = len(values), len(window) // 2, 0.0
    for frame in range(frames):
        first, skipped = np.uint64(max(frame - half, 0)), np.uint64(max(half - frame, 0))
        weight = mass = own_weight = own_mass = np.float32(0)
        for n in range(np.uint64(min(frame + half + 1, frames)) - first):
            hann, value, is_own = window[skipped + n], values[first + n], above[first + n]
            weight += hann
            mass += hann * value
            own_weight += hann * is_own
            own_mass += hann * is_own * value
        high = (own_mass + prior * PITCHED) / (own_weight + prior)
        low = (mass - own_mass + prior * UNPITCHED) / (weight - own_weight + prior)
        threshold[frame] = low + BETWEEN * (high - low)
        distance += float(high - low)
    return distance
