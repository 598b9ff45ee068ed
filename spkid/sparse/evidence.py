"""From a separation to the states' log likelihoods, alone or together with a GMM-HMM's."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from spkid.compute import Array
from spkid.sparse.exemplars import Separation
from spkid.sparse.viterbi import SILENT, STATES

LEAST = 3e-4  # a state's likelihood: most states have no active exemplar at all
WEIGHT = 1.5  # of the exemplars' log likelihoods beside the mixtures'


class Balance(NamedTuple):
    """What depends on an utterance's SNR.

    Long windows tell speech from noise best, and short ones fit a new speaker best. In loud noise,
    strong penalties would leave too little speech.
    """

    above: float  #: dB, as estimated
    window: int  #: frames
    speech_sparsity: float
    noise_sparsity: float
    silence: float  #: the share of the greatest speech activation that stands for silence


BALANCES = (
    Balance(22.0, 20, 2.0, 1.5, 0.008),
    Balance(5.0, 30, 1.0, 0.5, 0.012),
    Balance(-np.inf, 30, 0.65, 0.0, 0.012),
)


def balance_at(snr: float) -> Balance:
    return next(balance for balance in BALANCES if snr >= balance.above)


def state_scores(separation: Separation, labels: Array, silence: float) -> Array:
    """The (frames, states) log likelihoods. `labels` are the dictionary's.

    Silence activates nothing, so it gets a constant activation, which wins where speech is faint.
    """
    frames, states = separation.states.shape
    counts = np.maximum(np.bincount(labels.ravel(), minlength=states)[SILENT:], 1)
    spoken = separation.states[:, SILENT:] / np.sqrt(counts, dtype=np.float32)
    # An exemplar's labels are often a state early or late.
    spoken = uniform_filter1d(spoken.reshape(frames, -1, STATES), 3, axis=2, mode="nearest")
    spoken = np.maximum(spoken, 0).reshape(frames, -1)
    quiet = np.full((frames, SILENT), silence * spoken.sum(axis=1).max() or 1, spoken.dtype)
    shares = np.hstack([quiet, spoken])
    return np.asarray(np.log(shares / shares.sum(axis=1, keepdims=True) + LEAST))


def filtered(magnitudes: Array, separation: Separation) -> Array:
    """The magnitudes, each scaled by the share of its model that is speech."""
    whole = separation.speech + separation.noise
    return np.asarray(magnitudes * (separation.speech / np.where(whole > 0, whole, 1)))


def combined(sparse: Array, as_heard: Array, as_filtered: Array) -> Array:
    """The exemplars' scores with a GMM-HMM's, of the speech before the filter and after it."""
    return np.asarray(WEIGHT * sparse + (as_heard + as_filtered) / 2)
