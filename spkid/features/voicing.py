"""Split frames into pitched and unpitched by two moving centroids of the pitch strength."""

import numpy as np

from spkid.compute import Array, kernel

POWERS = (5, 6, 7, 8)  # of two, in frames: windows of 0.32 to 2.56 s
PITCHED, UNPITCHED = 0.85, 0.15  # where the centroids rest without evidence
PRIOR = 1.0  # the weight of that, beside the window's
BETWEEN = 0.33  # of the way up from the unpitched centroid


@kernel
def voicing_threshold(strength: Array) -> Array:
    """For each frame, the strength that parts pitched from unpitched.

    It lies between two Hann-weighted local centroids, at the window size that sets them farthest
    apart: Rao and Rao's equations 1 to 5, repaired. The prior keeps a stretch of pure noise, or one
    long vowel, from being cut in two.
    """
    frames, widest = len(strength), -np.inf
    values = strength.astype(np.float32)
    above = (2 * strength > PITCHED + UNPITCHED).astype(np.float32)
    threshold, trial = np.empty(frames), np.empty(frames)
    for power in POWERS:
        half, distance = 2 ** (power - 1), 0.0
        window = np.hanning(2 * half + 3)[1:-1].astype(np.float32)
        prior = PRIOR * window.sum()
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
            trial[frame] = low + BETWEEN * (high - low)
            distance += high - low
        if distance > widest:
            widest, threshold, trial = distance, trial, threshold
    return threshold
