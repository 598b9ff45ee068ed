"""The conventional recogniser: a Gaussian mixture for each state, trained from transcripts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, blocks, parallel_map
from spkid.sparse.viterbi import SILENT, align, state_count, states_of

COMPONENTS = 4
FLOOR = 0.4  # of a variance; the frames have unit variance. A high one guards against noise.
PASSES = 8  # of alignment, from a flat start


class StateMixtures(NamedTuple):
    """Diagonal Gaussians, as (components, states, values)."""

    weights: Array
    means: Array
    variances: Array

    @classmethod
    def fit(cls, frames: Array, labels: Array, states: int, components: int = COMPONENTS) -> Self:
        """From (frames, values) and each one's state."""
        order = np.argsort(labels, kind="stable")
        groups = np.split(order, np.searchsorted(labels[order], np.arange(1, states)))
        fitted = [_mixture(frames[group], components) for group in groups]
        return cls(*(np.stack(part, axis=1) for part in zip(*fitted, strict=True)))

    def scores(self, frames: Array) -> Array:
        """The (frames, states) log likelihoods, but for a constant."""
        parts = []
        for block in blocks(len(frames), 1024):
            each = _log_densities(frames[block], *self)
            top = each.max(axis=1)
            each -= top[:, None]
            parts.append(top + np.log(np.exp(np.maximum(each, -30, out=each)).sum(axis=1)))
        return np.concatenate(parts)


def _log_densities(frames: Array, weights: Array, means: Array, variances: Array) -> Array:
    constant = np.log(weights) - (means**2 / variances + np.log(variances)).sum(axis=-1) / 2
    factors = np.concatenate([means / variances, -0.5 / variances], axis=-1)
    return np.asarray(np.tensordot(np.hstack([frames, frames**2]), factors, (1, -1)) + constant)


def _mixture(frames: Array, components: int) -> tuple[Array, Array, Array]:
    """EM, from equal slices of the frames along their longest axis."""
    if not len(frames):  # a state that every path passed over
        frames = np.zeros((1, frames.shape[1]), frames.dtype)
    centre, shares = frames.mean(axis=0), np.ones((len(frames), 1), frames.dtype)
    if components > 1:
        spread = frames - centre
        ranks = (spread @ np.linalg.eigh(spread.T @ spread)[1][:, -1]).argsort().argsort()
        shares = np.eye(components, dtype=frames.dtype)[ranks * components // len(frames)]
    for _ in range(6 if components > 1 else 1):
        # One more frame, as the state's frames are on average, keeps rare components sound.
        counts = shares.sum(axis=0) + 1
        means = (shares.T @ frames + centre) / counts[:, None]
        squares = (shares.T @ frames**2 + centre**2 + 1) / counts[:, None]
        mixture = counts / counts.sum(), means, np.maximum(squares - means**2, FLOOR)
        shares = _log_densities(frames, *mixture)
        shares = np.exp(np.maximum(shares - shares.max(axis=1, keepdims=True), -30))
        shares /= shares.sum(axis=1, keepdims=True)
    return mixture


def label_states(
    utterances: Sequence[Array], transcripts: Sequence[Sequence[int]], words: int
) -> list[Array]:
    """Each frame's state, by Viterbi training from the transcripts alone.

    An utterance is (frames, values), with a log energy first. One that is too short for its
    words keeps its first, even division.
    """
    pairs = list(zip(utterances, transcripts, strict=True))
    labels = [_flat_start(frames[:, 0], spoken) for frames, spoken in pairs]
    stacked = np.concatenate(utterances)
    for done in range(PASSES):
        components = 1 if done < PASSES - 2 else 2
        model = StateMixtures.fit(stacked, np.concatenate(labels), state_count(words), components)
        found = parallel_map(lambda pair, m=model: align(m.scores(pair[0]), pair[1]), pairs)  # type: ignore[misc]
        labels = [new if len(new) else old for new, old in zip(found, labels, strict=True)]
    return labels


def _flat_start(energy: Array, words: Sequence[int]) -> Array:
    """The words' states share the louder frames evenly."""
    labels = np.arange(len(energy)) * SILENT // len(energy)
    if len(words):
        quiet, loud = np.quantile(energy, [0.05, 0.95])
        spoken = np.flatnonzero(energy >= quiet + 0.25 * (loud - quiet))
        states = np.concatenate([states_of(word) for word in words])
        labels[spoken] = states[np.arange(len(spoken)) * len(states) // len(spoken)]
    return labels
