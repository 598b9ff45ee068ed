"""Where in a recording there is speech, judged by its level alone."""

import numpy as np

from spkid.compute import Array

FRAMES = 50  # a second


def frame_length(rate: int) -> int:
    return max(rate // FRAMES, 1)


def frame_powers(samples: Array, rate: int) -> Array:
    hop = frame_length(rate)
    return np.asarray(samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1))


def is_speech(powers: Array) -> Array:
    if not len(powers):
        return np.zeros(0, bool)
    steady = powers.max() < 4 * powers.min() and powers.max() < 1e-5
    return np.asarray((powers > max(1e-3 * powers.max(), 1e-9)) & (not steady))


def speech_seconds(samples: Array, rate: int) -> float:
    return np.count_nonzero(is_speech(frame_powers(samples, rate))) * frame_length(rate) / rate
