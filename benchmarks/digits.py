"""The fast solver for activations beside the paper's updates and scikit-learn's."""

import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import kl_div
from sklearn.decomposition import non_negative_factorization
from timing import best_time, header, row, seconds

from spkid.corpus import load_corpus
from spkid.corpus.degrade import Noisy, open_noise
from spkid.corpus.spoken import spoken_digits, write_noises
from spkid.features import Magnitudes
from spkid.sparse import activations
from spkid.sparse.exemplars import Dictionary, cut, draw_windows

WINDOW, FRAMES = 30, 182  # the utterance that the paper timed: 153 windows


def magnitudes(sound):
    return Magnitudes().extract(*sound.read())


def exemplars(sounds, count):
    frames = [magnitudes(sound) for sound in sounds]
    places = draw_windows([own.any(axis=1) for own in frames], WINDOW, count, 0, 0)
    return cut(frames, places, WINDOW)


def compare(source, corpus, noises, size, snr):
    *train, test = (utterance.sound for utterance in corpus.utterances)
    known, later = open_noise(noises / "seen").halves()
    speech = exemplars(train, size // 2)
    noise = exemplars([own.clip() for own in known.recordings], size // 2)
    built = Dictionary.build(speech, np.zeros(speech.shape[:2], int), noise, 1, artificial=False)
    A = np.ascontiguousarray(built.exemplars.reshape(len(built.exemplars), -1).T)
    sparsity = np.float32(0.65) * (np.arange(A.shape[1]) < len(speech))
    heard = magnitudes(test if snr is None else Noisy(test, later, snr))[:FRAMES] * built.gains
    Y = np.array([heard[n : n + WINDOW].ravel() for n in range(len(heard) - WINDOW + 1)]).T

    def peer():
        """Without the penalty, which it cannot give to some exemplars alone."""
        settings = {"solver": "mu", "beta_loss": 1, "max_iter": 200, "tol": 0, "update_H": False}
        with warnings.catch_warnings(action="ignore"):
            non_negative_factorization(Y.T, H=A.T, **settings)

    def cost(X):
        return (kl_div(Y, A @ X).sum(axis=0, dtype=float) + sparsity @ X).sum()

    activations(A, Y[:, :1], sparsity)
    own, fast = best_time(lambda: activations(A, Y, sparsity))
    theirs, plain = best_time(lambda: activations(A, Y, sparsity, iterations=200))
    row(
        f"{source}, {'clean' if snr is None else f'{snr} dB'}",
        f"{A.shape[1]:,} × {Y.shape[1]}",
        *(seconds(own), seconds(theirs), seconds(best_time(peer)[0]), f"{theirs / own:.1f}×"),
        *(f"{cost(fast) / cost(plain):.4f}", f"{len(heard) / 100 / own:.1f}"),
    )


def run():
    header(
        *("speech", "exemplars × windows", "fast, s", "200 updates, s", "scikit-learn's 200, s"),
        *("updates / fast", "cost, fast / updates", "times real time"),
    )
    with TemporaryDirectory() as folder:
        if data := os.environ.get("SPKID_DATA"):
            inputs = "digit-strings", load_corpus(Path(data, "digit-strings")), Path(data, "noise")
        else:
            inputs = "synthetic", spoken_digits(), write_noises(Path(folder))
        for size, snr in ((8000, None), (8000, 5), (8000, -5), (1000, 5)):
            compare(*inputs, size, snr)
