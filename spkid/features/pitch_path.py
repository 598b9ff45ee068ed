"""Choose each frame's period, or none, by dynamic programming. Costs are in units of strength."""

import numpy as np

from spkid.compute import Array, lean_kernel
from spkid.features.pitch_candidates import CANDIDATES
from spkid.features.voicing import voicing_threshold

OCTAVE_BIAS = 0.08  # against each doubling of the period, since its multiples correlate too
JUMP = 0.3  # for each octave between two frames
GLIDE = 0.05  # octaves of that which are free
SWITCH = 0.3  # between pitched and unpitched
ONSET = 0.07  # off that, for each neper by which the power rises into a voice or falls out of it
STRANGE = 0.45  # for a pitch that is found nowhere nearby
NEARBY = 150  # frames each way
REGISTER = 0.6  # octaves within which two pitches support each other
ENOUGH = 20.0  # frames of full strength that make a pitch familiar
CLEAR = 0.95  # the strength of a note that is trusted, familiar or not
STEPS = 16  # in an octave, for counting them


def choose(periods: Array, strengths: Array, level: Array) -> tuple[Array, Array]:
    """Each frame's period, which is infinite where there is none, and its strength.

    A first path shows which pitches the talkers use. The second prefers those, which mends the
    octave errors of creak and noise, and still lets a child answer a bass.
    """
    octaves, merit = np.log2(periods.astype(np.float32)), np.empty((len(periods), CANDIDATES + 1))
    _weigh(strengths, octaves, merit, strength := np.zeros(len(periods)))
    merit[:, CANDIDATES] = voicing_threshold(strength)
    heard = np.zeros(STEPS * (int(octaves.max()) + 1))
    _charge_strangers(merit, octaves, strengths, _best_path(merit, octaves, level), heard)
    path, period = _best_path(merit, octaves, level), np.full(len(periods), np.inf)
    pitched = np.flatnonzero(path < CANDIDATES)
    chosen = pitched, path[pitched]
    period[pitched], strength[pitched] = periods[chosen], strengths[chosen]
    return period, strength


@lean_kernel
def _weigh(strengths: Array, octaves: Array, merit: Array, greatest: Array) -> None:
    """Fill in the candidates' merits, and each frame's greatest strength."""
    for frame in range(len(merit)):
        best, anchor = 0.0, 0.0
        for k in range(CANDIDATES):
            greatest[frame] = max(greatest[frame], strengths[frame, k])
            biased = strengths[frame, k] * (1 - OCTAVE_BIAS * octaves[frame, k])
            if biased > best:
                best, anchor = biased, octaves[frame, k]
        for k in range(CANDIDATES):  # from the frame's best, so that a low voice is no less pitched
            value = strengths[frame, k] * (1 - OCTAVE_BIAS * (octaves[frame, k] - anchor))
            merit[frame, k] = value if strengths[frame, k] > 0 else -1.0


@lean_kernel
def _charge_strangers(
    merit: Array, octaves: Array, strengths: Array, path: Array, heard: Array
) -> None:
    """Lower the merit of the candidates whose pitch the path seldom takes nearby.

    `heard` is zeros, in which each step of an octave is counted.
    """
    for frame in range(-NEARBY, len(path)):
        for other, sign in ((frame + NEARBY, 1.0), (frame - NEARBY - 1, -1.0)):
            if 0 <= other < len(path) and path[other] < CANDIDATES:
                mass, at = sign * strengths[other, path[other]] ** 4, octaves[other, path[other]]
                for step in range(len(heard)):
                    heard[step] += mass * max(1 - abs((step + 0.5) / STEPS - at) / REGISTER, 0.0)
        if frame >= 0:
            for k in range(CANDIDATES):
                support = heard[int(octaves[frame, k] * STEPS)] / ENOUGH
                if k == path[frame]:  # a clear note needs no other support
                    support = max(support, min(1.0, (strengths[frame, k] / CLEAR) ** 16))
                merit[frame, k] -= STRANGE * max(1 - support, 0.0)


def _best_path(merit: Array, octaves: Array, level: Array) -> Array:
    """Viterbi over the candidates and a last state, which is unpitched."""
    path = np.empty(len(merit), np.int64)
    _viterbi(merit.copy(), octaves, level, np.zeros(merit.shape, np.int64), path)
    return path


@lean_kernel
def _viterbi(total: Array, octaves: Array, level: Array, source: Array, path: Array) -> None:
    frames, none = len(total), CANDIDATES
    for frame in range(1, frames):
        rise = ONSET * min(max(level[frame] - level[frame - 1], -1.5), 1.5)
        for now in range(none + 1):
            best, origin = total[frame - 1, none] - (now < none) * (SWITCH - rise), none
            for then in range(none):
                if now < none:
                    leap = abs(octaves[frame, now] - octaves[frame - 1, then])
                    value = total[frame - 1, then] - JUMP * max(leap - GLIDE, 0.0)
                else:
                    value = total[frame - 1, then] - (SWITCH + rise)
                origin, best = then if value > best else origin, max(best, value)
            total[frame, now] += best
            source[frame, now] = origin
    choice = 0
    for state in range(none + 1):
        choice = state if total[-1, state] > total[-1, choice] else choice
    for frame in range(frames - 1, -1, -1):
        path[frame], choice = choice, source[frame, choice]
