"""Where in a recording there is speech, judged by its level alone.

Only what is plainly empty has none: a clip that is wrongly called silent counts as a miss.
"""

from typing import NamedTuple

import numpy as np

from spkid.compute import Array, kernel

FRAMES = 50  # a second
# Powers, relative to full scale or to each other:
AUDIBLE = 1e-9  # −90 dB, one step of 16-bit audio
FAINT = 3e-5  # −45 dB
STEADY = 2.5  # 4 dB between the loudest frame and the quiet ones
DEPTH = 1e-3  # 30 dB between the loud frames and the faintest speech
MARGIN = 4.0  # 6 dB between speech and the pauses


class Activity(NamedTuple):
    """By frame of `hop` samples."""

    powers: Array
    is_speech: Array
    hop: int

    @property
    def onset(self) -> int | None:
        """The sample at which speech starts. A click is too short to count."""
        flags = self.is_speech
        lasting = flags[:-3] & flags[1:-2] & flags[2:-1] & flags[3:]
        return (
            int((lasting if lasting.any() else flags).argmax()) * self.hop if flags.any() else None
        )


def find_speech(samples: Array, rate: int) -> Activity:
    hop = max(min(rate // FRAMES, len(samples)), 2)
    powers, slopes = _powers(np.ascontiguousarray(samples, np.float32), hop)
    is_audible = powers > AUDIBLE
    heard = np.sort(powers[is_audible])
    if not len(heard) or (heard[-1] < FAINT and _is_steady(slopes[is_audible])):
        return Activity(powers, np.zeros(len(powers), bool), hop)
    quiet, loud = heard[len(heard) // 20], heard[-1 - min(len(heard) // 20, 10)]
    least = max(DEPTH * loud, min(MARGIN * quiet, loud / MARGIN), AUDIBLE)
    return Activity(powers, powers > least, hop)


def is_steady(samples: Array, rate: int) -> bool:
    """Whether the level stays the same, as that of hiss and hum does."""
    return _is_steady(_powers(np.ascontiguousarray(samples, np.float32), rate // FRAMES)[1])


def _is_steady(slopes: Array) -> bool:
    return not len(slopes) or bool(slopes.max() <= STEADY * np.sort(slopes)[len(slopes) // 10])


@kernel
def _powers(samples: Array, hop: int) -> tuple[Array, Array]:
    """Each frame's variance; and the power of its differences, in which rumble is steady too."""
    count = len(samples) // hop
    powers, slopes = np.empty(count), np.empty(count)
    for frame in range(count):
        x = samples[frame * hop : (frame + 1) * hop]
        total = square = slope = 0.0
        for n in range(1, hop):
            value, step = np.float64(x[n] - x[0]), np.float64(x[n] - x[n - 1])
            total += value
            square += value * value
            slope += step * step
        powers[frame], slopes[frame] = square / hop - (total / hop) ** 2, slope / hop
    return powers, slopes
