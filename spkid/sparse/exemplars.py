"""A dictionary of speech and noise exemplars, and what it makes of noisy speech."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, lean_kernel
from spkid.sparse.activation import Method

NEGLIGIBLE = 1e-6  # of a window's greatest activation: the plain updates leave none at zero


class Separation(NamedTuple):
    """By frame, averaged over the windows that hold it."""

    speech: Array  #: (frames, bands) magnitudes
    noise: Array
    states: Array  #: (frames, states): the activation of the exemplars that are in each state there


class Dictionary(NamedTuple):
    """Speech exemplars, then noise exemplars, each of unit norm."""

    exemplars: Array  #: (exemplars, window, bands)
    labels: Array  #: (speech exemplars, window) states
    gains: Array  #: that give the bands equal energy
    states: int

    @classmethod
    def build(
        cls, speech: Array, labels: Array, noise: Array, states: int, *, artificial: bool
    ) -> Self:
        """From (exemplars, window, bands) magnitudes. Artificial noise is one constant band."""
        window, bands = speech.shape[1:]
        real = np.concatenate([speech, noise])
        # Equal bands and unit norms disturb each other, so they alternate.
        energies, squares = np.square(real, dtype=np.float64).sum(axis=1) + 1e-20, np.ones(bands)
        for _ in range(20):
            squares = 1 / (energies / (energies @ squares)[:, None]).mean(axis=0)
            squares /= squares.mean()
        gains = np.sqrt(squares).astype(real.dtype)
        steady = np.eye(bands, dtype=real.dtype)[: bands * artificial, None].repeat(window, axis=1)
        exemplars = np.concatenate([real * gains, steady])
        exemplars /= np.maximum(np.linalg.norm(exemplars, axis=(1, 2), keepdims=True), 1e-12)
        return cls(exemplars, labels, gains, states)

    def separate(
        self, utterances: Sequence[Array], speech: float, noise: float, method: Method, hop: int
    ) -> list[Separation]:
        """Slide windows, `hop` frames apart, over (frames, bands) magnitudes.

        `speech` and `noise` are the penalties. A batch takes windows from as many utterances as
        fill it, and its activations are dropped once they are added to their frames.
        """
        count, window, bands = self.exemplars.shape
        sparsity = np.where(np.arange(count) < len(self.labels), speech, noise)
        columns = self.exemplars.reshape(count, -1).T
        solve = method.prepare(columns, sparsity.astype(columns.dtype))
        whole = [padded(frames, window) for frames in utterances]
        edges = np.cumsum([0, *map(len, whole)])
        frames = np.concatenate(whole) * self.gains
        lasts = zip(edges, edges[1:] - window, strict=False)
        starts = np.concatenate([[*range(first, last, hop), last] for first, last in lasts])

        def work(batch: slice) -> tuple[int, Array]:
            own = starts[batch]
            found = solve(frames[own[:, None] + np.arange(window)].reshape(len(own), -1))
            part = np.zeros((own[-1] - own[0] + window, 2 * bands + self.states), np.float32)
            rows, used = np.nonzero(found > NEGLIGIBLE * found.max(axis=1, keepdims=True))
            active = own[rows] - own[0], used.copy(), found[rows, used]
            _overlap(*active, self.exemplars, self.labels, part)
            return own[0], part

        sums = np.zeros((len(frames), 2 * bands + self.states), np.float32)
        for first, part in method.in_batches(work, len(starts)):
            sums[first : first + len(part)] += part
        sums /= np.bincount((starts[:, None] + np.arange(window)).ravel())[:, None]
        sums[:, : 2 * bands] /= np.tile(self.gains, 2)
        return [
            Separation(*np.hsplit(sums[first : first + len(own)], [bands, 2 * bands]))
            for first, own in zip(edges, utterances, strict=False)
        ]


def padded(frames: Array, window: int, fill: int | None = None) -> Array:
    """At least a window long. What is added is `fill`, or the quietest value of each band."""
    if len(frames) >= window:
        return frames
    more = frames.min(axis=0) if fill is None else fill
    return np.concatenate([frames, np.full((window - len(frames), *frames.shape[1:]), more)])


def draw_windows(
    is_wanted: Sequence[Array], window: int, count: int, seed: int, least: float
) -> Array:
    """Up to `count` different rows of (utterance, first frame). A small draw is part of a large.

    In each window, the share `least` of the frames are wanted ones, padding apart.
    """
    places = []
    for utterance, flags in enumerate(is_wanted):
        length = min(window, len(flags))
        firsts = np.flatnonzero(np.convolve(flags, np.ones(length), "valid") >= least * length)
        places.append(np.column_stack([np.full(len(firsts), utterance), firsts]))
    return np.random.default_rng(seed).permutation(np.concatenate(places))[:count]


def cut(utterances: Sequence[Array], places: Array, window: int, fill: int | None = None) -> Array:
    """The windows at `draw_windows`' places."""
    found = np.empty((len(places), window, *utterances[0].shape[1:]), utterances[0].dtype)
    for row, (utterance, first) in enumerate(places):
        found[row] = padded(utterances[utterance][first : first + window], window, fill)
    return found


@lean_kernel
def _overlap(
    starts: Array, used: Array, weights: Array, exemplars: Array, labels: Array, sums: Array
) -> None:
    """Add each used exemplar, and its states, to the frames from its start on."""
    window, bands = exemplars.shape[1:]
    for n in range(len(used)):
        exemplar, weight, is_speech = used[n], weights[n], used[n] < len(labels)
        for frame in range(window):
            out = sums[starts[n] + frame, 0 if is_speech else bands :]
            for band in range(bands):
                out[band] += weight * exemplars[exemplar, frame, band]
            if is_speech:
                out[2 * bands + labels[exemplar, frame]] += weight
