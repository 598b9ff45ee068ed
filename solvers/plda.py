"""Two-covariance PLDA, scored by its log-likelihood ratio."""

from typing import Any, ClassVar, Self

import numpy as np

from spkid import SpkidError
from spkid.svm import (
    SHRINKAGE,
    Array,
    Backend,
    one_of,
    principal_axes,
    product,
    speaker_means,
    within_speakers,
)

COUNTS = np.geomspace(1, 1e9, 120)  # of enrolment utterances; those between follow smoothly


class PLDA(Backend):
    """Probabilistic LDA with two covariances, scored by its log-likelihood ratio.

    A speaker is drawn from N(mean, B), and their utterances from N(speaker, W) (Ioffe 2006). Both
    covariances are estimated in closed form, for any counts of utterances.

    Parameters
    ----------
    shrinkage : float in [0, 1] or "auto"
        How far W moves towards a multiple of the identity.
    between_shrinkage : float in [0, 1] or "auto"
        How far B moves towards a multiple of W, so that new speakers may differ in ways that the
        background speakers do not.
    enrollment : "exact" or "average"
        A model's utterances count as independent draws, or their mean counts as one utterance.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    whitening_ : its `apply` maps centred vectors to a space where W is the identity
    axes_ : ndarray of shape (n_axes, n_whitened)
        B's eigenvectors in that space.
    variances_ : ndarray of shape (n_axes + 1,)
        B's variance along each axis and, last, in every other direction.
    shrinkage_, between_shrinkage_ : float
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "shrinkage": SHRINKAGE,
        "between_shrinkage": SHRINKAGE,
        "enrollment": [one_of("exact", "average")],
    }

    def __init__(
        self,
        *,
        shrinkage: float | str = "auto",
        between_shrinkage: float | str = "auto",
        enrollment: str = "exact",
    ) -> None:
        self.shrinkage = shrinkage
        self.between_shrinkage = between_shrinkage
        self.enrollment = enrollment

    def learn(self, X: Array, y: Array) -> Self:
        self._validate_params()
        if len(np.unique(y)) < 2:
            raise SpkidError("PLDA needs at least two speakers, but y holds only one class")
        means, counts, self.whitening_, self.shrinkage_ = within_speakers(
            X, y, self.shrinkage, "PLDA"
        )
        # A speaker's mean has covariance B + W / count. It weighs by its precision where B = W.
        weights = counts / (counts + 1)
        self.mean_ = np.average(means, axis=0, weights=weights)
        freedom = weights * (1 - weights / weights.sum())
        spread = (means - self.mean_) * np.sqrt(weights / freedom.sum())[:, None]
        spread = self.whitening_.apply(spread.astype(X.dtype)).astype(np.float64)
        values, axes = principal_axes(spread, len(counts) - 1)
        values = values - np.average(1 / counts, weights=freedom)
        values, self.axes_ = values[values > 0], axes[values > 0]

        size, share = spread.shape[1], self.between_shrinkage
        share = size / (size + len(counts) - 1) if share == "auto" else float(share)
        self.variances_ = (1 - share) * np.append(values, 0.0) + share * values.sum() / size
        self.between_shrinkage_ = share
        # The weights of a test's squares depend on the model's count, but over all counts they
        # span only a few directions. So a test needs those few sums, and not every square.
        curves = self._curvature(COUNTS[:, None])
        energies, basis = principal_axes(curves, len(COUNTS))
        self.basis_ = basis[energies > 1e-14 * energies.max(initial=0.0)].T
        return self

    def _doubt(self, counts: Array) -> Array:
        """A speaker's variance along each axis, once this many utterances have been heard."""
        return np.asarray(self.variances_ / (counts * self.variances_ + 1))

    def _curvature(self, counts: Array) -> Array:
        return np.asarray(0.5 / (1 + self.variances_) - 0.5 / (1 + self._doubt(counts)))

    def _coordinates(self, X: Array) -> tuple[Array, Array, Array]:
        """Whitened rows, their places on the axes, and the squares that match `variances_`."""
        white = self.whitening_.apply(X - self.mean_.astype(X.dtype))
        along = product(white, self.axes_.T)
        squares = np.square(along)
        rest = np.einsum("ij,ij->i", white, white) - squares.sum(axis=1)
        return white, along, np.column_stack([squares, rest])

    def model_vectors(self, X: Array, y: Array) -> Array:
        means, counts = speaker_means(X, y)
        counts = (counts if self.enrollment == "exact" else np.ones_like(counts))[:, None]
        white, along, squares = self._coordinates(means.astype(X.dtype))
        # log N(test; pull × mean, 1 + doubt) − log N(test; 0, 1 + variance), by powers of the test
        doubt = self._doubt(counts)
        pull = counts * doubt
        gain = pull / (1 + doubt)
        linear = gain[:, -1:] * white + product((gain[:, :-1] - gain[:, -1:]) * along, self.axes_)
        logs = np.log1p(self.variances_) - np.log1p(doubt)
        logs[:, -1] *= white.shape[1] - along.shape[1]
        constant = 0.5 * (logs - gain * pull * squares).sum(axis=1)
        quadratic = product(self._curvature(counts), self.basis_)
        return np.column_stack([linear, quadratic, constant]).astype(X.dtype)

    def test_vectors(self, X: Array) -> Array:
        white, _, squares = self._coordinates(X)
        return np.column_stack([white, product(squares, self.basis_), np.ones(len(X), X.dtype)])
