"""How pitch and pitch strength are distributed in an utterance, and how they move."""

from typing import Any, ClassVar

import numpy as np

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.tracker import track_pitch

# What is measured in a voiced frame, and the centres of its first and last bin. Values beyond them
# fall in those bins. Pitch is in log Hz, and time in frames.
RANGES = {
    "pitch": (np.log(60.0), np.log(400.0)),
    "height": (-0.4, 0.4),  # above the utterance's median
    "change": (-0.042, 0.042),  # over the two neighbours
    "slope": (-0.026, 0.026),  # over `REACH`
    "kink": (-0.06, 0.06),  # the second difference: jitter, with its sign
    "jitter": (-6.5, -3.0),  # the log of its size
    "bend": (-0.078, 0.078),  # the same over `REACH`
    "strength": (3.0, 18.0),  # dB: −10 log10(1 − strength) spreads out the strengths near 1
    "clarity": (4.0, 17.0),  # its mean over `REACH`
    "swell": (-3.0, 3.0),  # its change
    "since": (0.0, 3.0),  # log time from the voiced stretch's start
    "until": (0.0, 3.0),  # and to its end
    "length": (1.5, 4.3),  # of the stretch, as a log
    "pause": (0.7, 3.5),  # and of the gap after it
}
REACH = 4  # frames each way, within the stretch
PAIRS = (
    *(("change", "kink"), ("clarity", "kink"), ("since", "kink"), ("jitter", "clarity")),
    *(("since", "bend"), ("strength", "bend"), ("slope", "bend"), ("change", "swell")),
    *(("change", "since"), ("until", "slope"), ("change", "height"), ("length", "pause")),
)


class Pitch(Feature):
    """Joint histograms of the voiced frames, as the root of each bin's share: 16 × 4 × 4.

    The first four slices, reshaped to 16 × 4, are pitch by strength. Each of the other twelve is a
    pair of measures of intonation, jitter, strength and the rhythm of voicing. A frame is shared
    between its nearest bins. An utterance with no voiced frame gives zeros.

    Parameters
    ----------
    dynamics : bool
        If false, the result is pitch by strength alone, as a 16 × 16 matrix.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"dynamics": ["boolean"]}

    def __init__(self, dynamics: bool = True) -> None:
        self.dynamics = dynamics

    def extract(self, samples: Array, rate: int) -> Array:
        return self.summarise(*track_pitch(samples, rate)[1:])

    def summarise(self, f0: Array, strength: Array) -> Array:
        """Describe any tracker's 10 ms frames: f0 in Hz or 0, and strength from 0 to 1."""
        measures = _measures(f0, strength)
        pitch = _shares(measures, "pitch", 16)
        if self.dynamics:
            shares = {name: _shares(measures, name, 4) for name in RANGES}
            joint = (pitch @ shares["strength"].T).reshape(4, 4, 4)
            counts = np.concatenate([joint, [shares[a] @ shares[b].T for a, b in PAIRS]])
        else:
            counts = pitch @ _shares(measures, "strength", 16).T
        return np.asarray(np.sqrt(counts / max(pitch.shape[1], 1)))

    def spread(self, X: Array, y: Array | None) -> Array:
        """With a floor, or the bins that the enrolment hardly reaches would be inflated."""
        within = super().spread(X, y)
        return np.asarray(within + 0.2 * np.median(within))


def _measures(f0: Array, strength: Array) -> dict[str, Array]:
    """Of each voiced frame that lies between two others."""
    voiced = f0 > 0
    pitch, decibels = np.log(np.where(voiced, f0, 1.0)), -10 * np.log10(1.003 - strength)
    starts, ends = np.flatnonzero(np.diff(voiced, prepend=False, append=False)).reshape(-1, 2).T
    now = 1 + np.flatnonzero(voiced[:-2] & voiced[1:-1] & voiced[2:])
    stretch = np.searchsorted(starts, now, "right") - 1
    first, last = starts[stretch], ends[stretch] - 1
    early, late = np.maximum(now - REACH, first), np.minimum(now + REACH, last)
    kink = pitch[now + 1] + pitch[now - 1] - 2 * pitch[now]
    # The last stretch's pause is cut by the recording's end, and counts as a usual one.
    pauses = np.append(starts[1:] - ends[:-1], 20)
    return {
        "pitch": pitch[now],
        "height": pitch[now] - (np.median(pitch[now]) if len(now) else 0.0),
        "change": (pitch[now + 1] - pitch[now - 1]) / 2,
        "slope": (pitch[late] - pitch[early]) / (late - early),
        "kink": kink,
        "jitter": np.log(np.abs(kink) + 1e-3),
        "bend": (pitch[early] + pitch[late]) / 2 - pitch[now],
        "strength": decibels[now],
        "clarity": decibels[[early, now - 1, now, now + 1, late],].mean(axis=0),
        "swell": (decibels[now + 1] - decibels[now - 1]) / 2,
        "since": np.log(now - first),
        "until": np.log(last - now),
        "length": np.log(last + 1 - first),
        "pause": np.log(pauses[stretch]),
    }


def _shares(measures: dict[str, Array], name: str, bins: int) -> Array:
    """Each frame's shares of a measure's bins, as (bins, frames)."""
    place = np.interp(measures[name], RANGES[name], (0, bins - 1))
    return np.asarray(np.maximum(0.0, 1.0 - np.abs(place - np.arange(bins)[:, None])))
