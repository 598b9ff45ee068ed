"""Tell mains hum from a held note, where no speech is near enough to show that it is noise."""

import numpy as np

from spkid.compute import Array

MAINS = (50.0, 60.0)  # Hz
HARMONICS = 3  # hum may be strongest at any of so many
TOLERANCE = 0.015  # of the median pitch
BELOW = 0.25  # of the loudest power
LONG = 500  # frames: nobody holds a note as low as the mains' for so long


def mains_hum(f0: Array, loudness: Array, steady: Array) -> Array:
    """Which frames hold a steady sound at the mains' pitch, and too quiet or long to be a note."""
    held = steady & (f0 > 0)
    quiet = held & (loudness < BELOW * loudness.max())
    for frames, harmonics in ((quiet, HARMONICS), (held & (held.sum() > LONG), 1)):
        if frames.any():
            usual = np.median(f0[frames])
            pitches = np.outer(MAINS, np.arange(1, harmonics + 1))
            if np.abs(usual / pitches - 1).min() < TOLERANCE:
                return np.asarray(frames & (np.abs(f0 / usual - 1) < 0.2))
    return np.zeros(len(f0), bool)
