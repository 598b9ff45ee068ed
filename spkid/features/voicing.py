"""Split frames into pitched and unpitched by two moving centroids of the pitch strength."""

import numpy as np

from spkid.compute import Array

WINDOWS = tuple(np.hanning(2**power + 3)[1:-1] for power in range(5, 9))  # 0.32 to 2.56 s
USUAL = (0.9, 0.15)  # where the pitched and the unpitched centroid rest without evidence
PRIOR = 0.1  # the weight of that, as a share of the window's
ROUNDS = 2
SHORTEST = 3  # frames in a pitched stretch


def split_by_strength(strength: Array) -> Array:
    """Which frames are pitched, given their strengths (Rao and Rao's equations 1 to 5, repaired).

    Each frame joins the nearer of two Hann-weighted local centroids, at the window size that sets
    the centroids farthest apart. The prior keeps a stretch of pure noise, or one long vowel, from
    being cut in two.
    """
    widest, chosen = -np.inf, strength > np.mean(USUAL)
    start = chosen
    for window in WINDOWS:
        weight, mass = _smooth(np.ones(len(strength)), window), _smooth(strength, window)
        prior, pitched = PRIOR * window.sum(), start
        for _ in range(ROUNDS):
            own_weight, own_mass = _smooth(pitched, window), _smooth(strength * pitched, window)
            high = (own_mass + prior * USUAL[0]) / (own_weight + prior)
            low = (mass - own_mass + prior * USUAL[1]) / (weight - own_weight + prior)
            pitched = 2 * strength > high + low
        if (distance := np.mean(high - low)) > widest:
            widest, chosen = distance, pitched
    run = np.ones(SHORTEST)
    return np.asarray(_smooth(_smooth(chosen, run) == SHORTEST, run) > 0)


def _smooth(values: Array, window: Array) -> Array:
    return np.convolve(values, window)[len(window) // 2 :][: len(values)]
