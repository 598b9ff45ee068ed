"""A source-filter vocoder: glottal pulses and noise through formant resonators (Klatt 1980)."""

from typing import NamedTuple

import numpy as np

from spkid.compute import Array, kernel

RATE = 16_000
FRAME = 80  # samples between the score's values


class Score(NamedTuple):
    """What to say. The first six have a value for each frame."""

    f0: Array  # Hz
    voicing: Array  # 0 to 1
    loudness: Array
    hiss: Array  # 0 to 1
    hiss_centre: Array  # Hz
    formants: Array  # (frames, formants) Hz
    bandwidths: Array  # (formants,) Hz
    open_quotient: float  # the share of a period in which the glottis is open
    jitter: float  # relative deviation of a period's length
    shimmer: float  # and of its amplitude
    breath: float  # aspiration noise beside the pulses


def render(score: Score, random: np.random.Generator) -> Array:
    """The score's samples at `RATE`, at no particular level."""
    count = (len(score.f0) - 1) * FRAME
    return _render(score, random.standard_normal(count + 2, np.float32))


@kernel
def _resonator(centre: float, bandwidth: float) -> tuple[float, float]:
    radius = np.exp(-np.pi * bandwidth / RATE)
    return 2.0 * radius * np.cos(2.0 * np.pi * centre / RATE), -radius * radius


@kernel
def _render(score: Score, noise: Array) -> Array:
    out = np.empty(len(noise) - 2)
    stages = len(score.bandwidths)
    poles, past = np.empty((stages + 1, 2)), np.zeros((stages + 1, 2))  # the last is the hiss's
    phase, stretch, height, flow = 0.0, 1.0, 1.0, 0.0
    for frame in range(len(score.f0) - 1):
        for stage in range(stages):
            poles[stage, 0], poles[stage, 1] = _resonator(
                score.formants[frame, stage], score.bandwidths[stage]
            )
        poles[stages, 0], poles[stages, 1] = _resonator(score.hiss_centre[frame], 1500.0)
        for n in range(frame * FRAME, (frame + 1) * FRAME):
            late = (n - frame * FRAME) / FRAME
            voicing = score.voicing[frame] * (1 - late) + score.voicing[frame + 1] * late
            step = (score.f0[frame] * (1 - late) + score.f0[frame + 1] * late) * stretch / RATE
            phase += step
            if phase >= 1.0:
                phase -= 1.0
                stretch = np.exp(score.jitter * noise[n + 1])
                height = np.exp(score.shimmer * noise[n + 2])
            # The flow is t²(1 − t) while the glottis is open; the lips radiate its slope.
            t = min(phase / score.open_quotient, 1.0)
            before, flow = flow, height * t * t * (1.0 - t)
            slope = (flow - before) * score.open_quotient / step
            aspiration = score.breath * noise[n] * (0.3 + 5.0 * flow)
            value = voicing * score.loudness[frame] * (slope + aspiration)
            for stage in range(stages):
                one, two = poles[stage, 0], poles[stage, 1]
                value = (1.0 - one - two) * value + one * past[stage, 0] + two * past[stage, 1]
                past[stage, 1], past[stage, 0] = past[stage, 0], value
            hiss = 0.05 * score.hiss[frame] * noise[n]
            hiss += poles[stages, 0] * past[stages, 0] + poles[stages, 1] * past[stages, 1]
            past[stages, 1], past[stages, 0] = past[stages, 0], hiss
            out[n] = value + hiss
    return out
