"""Models with the Gaussian kernel."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from spkid.compute import Array, blocks, parallel_map


def rbf(A: Array, B: Array, gamma: float) -> Array:
    """exp(−gamma |a − b|²) + 1 for each row a of A and b of B: the 1 is the bias's feature."""
    values = (2 * gamma * A) @ B.T
    values -= gamma * np.einsum("ij,ij->i", A, A)[:, None]
    values -= gamma * np.einsum("ij,ij->i", B, B)
    np.clip(values, -80.0, 0.0, out=values)  # a denormal result would be slow, and adds nothing
    np.exp(values, out=values)
    values += 1.0
    return np.asarray(values)


@dataclass(frozen=True)
class RBFModel:
    """Speaker k's score for x is `weights[k] @ rbf(vectors, x − origin, gamma)`.

    Distances are taken around an origin near the data, where float32 is accurate.
    """

    vectors: Array  #: (n_vectors, n_features), less the origin
    weights: csr_array  #: (n_speakers, n_vectors): alpha times y
    origin: Array
    gamma: float

    def decision_function(self, X: Array) -> Array:
        """Scores of shape (n_samples, n_speakers)."""
        used = np.flatnonzero(np.bincount(self.weights.indices))
        vectors, weights = self.vectors[used], self.weights[:, used].astype(X.dtype)
        scores = np.empty((weights.shape[0], len(X)), X.dtype)

        def score(rows: slice) -> None:
            scores[:, rows] = weights @ rbf(X[rows] - self.origin, vectors, self.gamma).T

        parallel_map(score, blocks(len(X), 128))
        return scores.T
