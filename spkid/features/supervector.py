"""GMM supervectors (Campbell, Sturim and Reynolds 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from spkid.compute import Array, blocks, parallel_map
from spkid.features.cepstral import Cepstral
from spkid.features.mixture import Mixture

FRAMES = 1500  # for each component, that the background model learns from


@dataclass(eq=False, repr=False, kw_only=True)
class Supervector(Cepstral):
    """How far an utterance moves each mean of a background model, as (components, values).

    See `Cepstral` for the parameters of the frames, of which every second is kept.

    Parameters
    ----------
    components : int
    aligned : int
        Frames are aligned by this many first cepstra: the sound, more than the voice.
    relevance : float
        The frames at which a mean moves half way.
    temperature : float
        Softens the alignment, so that a short utterance still informs every component.
    random_state : int or None

    Attributes
    ----------
    mixture_ : Mixture
        The background model, which aligns the frames.
    soft_ : Mixture
        Its weights, means and variances as the softened alignment sees them.
    """

    frames: ClassVar[bool] = True
    scale: str = "mel"
    bands: int = 40
    coefficients: int = 25
    deltas: int = 16
    accelerations: int = 0
    depth: float = 50.0
    components: int = 48
    aligned: int = 16
    relevance: float = 2.0
    temperature: float = 3.0
    random_state: int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Cepstral._parameter_constraints,
        "components": [Interval(Integral, 1, 2048, closed="both")],
        "aligned": [Interval(Integral, 1, None, closed="left")],
        "relevance": [Interval(Real, 0, None, closed="neither")],
        "temperature": [Interval(Real, 0, None, closed="neither")],
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
    }

    def extract(self, samples: Array, rate: int) -> Array:
        return self.speech(samples, rate)[::2]

    def fit(self, X: Sequence[Array], y: object = None) -> Self:  # type: ignore[override]
        """Learn the background model from each utterance's frames (n_frames, values)."""
        self._validate_params()
        random = np.random.default_rng(self.random_state)
        share = FRAMES * self.components / sum(map(len, X))
        sample = np.concatenate([one[random.random(len(one)) < share] for one in X], dtype="f")
        fitted = Mixture.fit(sample, self.components, self.aligned, random)
        self.mixture_, self.soft_ = fitted, fitted.updated(sample, self.temperature)
        return self

    def transform(self, X: Sequence[Array]) -> Array:  # type: ignore[override]
        check_is_fitted(self)
        soft = self.soft_
        scale = np.sqrt(soft.weights[:, None] / soft.variances)
        out = np.empty((len(X), *scale.shape), np.float32)

        def fill(rows: slice) -> None:
            frames = np.concatenate(X[rows], dtype=np.float32)
            shares, first = self.mixture_.posteriors(frames, self.temperature), 0
            for row in range(rows.start, rows.stop):
                own = slice(first, first := first + len(X[row]))
                counts = shares[:, own].sum(axis=1, keepdims=True)
                moved = shares[:, own] @ frames[own] - counts * soft.means
                out[row] = moved / (counts + self.relevance) * scale

        parallel_map(fill, blocks(len(X), 4096 * len(X) // max(1, sum(map(len, X)))))
        return out


@dataclass(eq=False, repr=False, kw_only=True)
class CentredSupervector(Supervector):
    """`supervector` of cepstra less their mean, so that no fixed filter changes it."""

    coefficients: int = 30
    deltas: int = 12
    depth: float = 60.0

    def extract(self, samples: Array, rate: int) -> Array:
        frames = super().extract(samples, rate)
        frames[:, : self.coefficients] -= frames[:, : self.coefficients].mean(axis=0)
        return frames


@dataclass(eq=False, repr=False, kw_only=True)
class FineSupervector(Supervector):
    """`supervector` of few components and fine cepstra, which hold harmonics and the room."""

    bands: int = 80
    coefficients: int = 61
    deltas: int = 0
    depth: float = 80.0
    components: int = 16
