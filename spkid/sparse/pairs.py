"""An SVM for each pair of whole classes, of which a test vector consults only its best classes'."""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, kernel, parallel_map
from spkid.sparse.gaussian import similarities
from spkid.sparse.margins import support_vector_machine

CACHE = 1 << 26  # kernel values that a thread keeps: 256 MB
_SHARES = 16  # of the pairs, each with one cache


class Pairs(NamedTuple):
    """Class a beats b if its vectors' `coefficients[b]` and `biases[a, b]` outweigh the reverse."""

    columns: Array  #: (features, support vectors), by class
    ends: Array  #: class c has those from `ends[c]` to `ends[c + 1]`
    coefficients: Array  #: (classes, support vectors): each one's alpha against that class
    biases: Array

    @classmethod
    def train(cls, vectors: Array, labels: Array, C: float, gamma: float) -> Self:
        classes = int(labels.max()) + 1
        members = [np.flatnonzero(labels == label) for label in range(classes)]
        alphas, biases = np.zeros((classes, len(labels)), np.float32), np.zeros((classes, classes))
        largest = sum(sorted(map(len, members))[-2:])

        def solve(pairs: list[tuple[int, int]]) -> None:
            cache = np.empty(max(min(CACHE, largest**2), 2 * largest), np.float32)
            for a, b in pairs:
                own, others = members[a], members[b]
                columns = vectors[np.concatenate([own, others])].T.copy()
                found, biases[a, b] = support_vector_machine(columns, len(own), C, gamma, cache)
                alphas[b, own], alphas[a, others] = found[: len(own)], -found[len(own) :]

        everything = list(combinations(range(classes), 2))
        parallel_map(solve, [everything[share::_SHARES] for share in range(_SHARES)])
        used = [own[alphas[:, own].any(axis=0)] for own in members]
        rows, ends = np.concatenate(used), np.cumsum([0, *map(len, used)])
        return cls(vectors[rows].T.copy(), ends, alphas.take(rows, axis=1), biases)

    def choose(self, queries: Array, best: Array, gamma: float) -> Array:
        """Of each row of `best`, which −1 pads, the class that wins most pairs, or the first."""
        sums = _sums(self.columns, self.ends, self.coefficients, queries, best, gamma)
        sums += self.biases[best[:, :, None], best[:, None, :]]
        wins = ((sums > sums.transpose(0, 2, 1)) & (best >= 0)[:, None, :]).sum(axis=2)
        return np.asarray(best[np.arange(len(best)), np.where(best < 0, -1, wins).argmax(axis=1)])


@kernel
def _sums(
    columns: Array, ends: Array, coefficients: Array, queries: Array, best: Array, gamma: float
) -> Array:
    many, most = best.shape
    sums, room = np.zeros((many, most, most)), np.empty(columns.shape[1], np.float32)
    for q in range(many):
        for a in range(most):
            if best[q, a] >= 0:
                first = ends[best[q, a]]
                similar = room[: ends[best[q, a] + 1] - first]
                similarities(columns, first, queries[q], gamma, similar)
                for b in range(most):
                    alphas, total = coefficients[best[q, b]][first:], np.float32(0)
                    for n in range(len(similar)):
                        total += alphas[n] * similar[n]
                    sums[q, a, b] = total
    return sums
