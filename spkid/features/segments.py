"""The features of phone segments (Saeb and Razzazi 2012)."""

import numpy as np

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.filterbank import mfcc
from spkid.features.signal import RATE, at_rate

WINDOW, HOP = 320, 80  # samples: 20 ms every 5 ms
COEFFICIENTS, PARTS = 13, 3
SIZE = 3 * PARTS * COEFFICIENTS


class PhoneFrames(Feature):
    """13 MFCCs from c0 on, 20 ms every 5 ms. Frame n is centred on the audio's nth 5 ms."""

    frames = True

    def extract(self, samples: Array, rate: int) -> Array:
        samples, margin = at_rate(samples, rate, RATE), (WINDOW - HOP) // 2
        padded = np.pad(samples, (margin, margin + HOP // 2), "symmetric")
        return mfcc(padded, RATE, COEFFICIENTS, window=WINDOW / RATE, hop=HOP / RATE)


def segment_vectors(frames: Array, spans: Array) -> Array:
    """The mean frame of each third of each segment, after the last segment's and before the next's.

    Parameters
    ----------
    frames : array of shape (n_frames, n_values)
    spans : array of shape (n_segments, 2)
        Starts and ends, in frames. A frame that a boundary cuts counts in proportion.

    Returns
    -------
    ndarray of shape (n_segments, 9 * n_values)
        The first and the last segment stand in for the neighbours that they lack.
    """
    if not len(spans):
        return np.empty((0, 3 * PARTS * frames.shape[1]), np.float32)
    starts = np.clip(spans[:, :1], 0, len(frames) - 0.01)
    ends = np.clip(spans[:, 1:], starts + 0.01, len(frames))
    edges = starts + (ends - starts) * np.linspace(0, 1, PARTS + 1)
    cut = np.minimum(edges.astype(np.int64), len(frames) - 1)
    totals = (
        frames.cumsum(axis=0, dtype=np.float64)[cut] - (cut + 1 - edges)[..., None] * frames[cut]
    )
    means = (np.diff(totals, axis=1) / np.diff(edges)[..., None]).reshape(len(spans), -1)
    around = np.concatenate([means[:1], means, means[-1:]])
    return np.hstack([around[:-2], means, around[2:]], dtype=np.float32)
