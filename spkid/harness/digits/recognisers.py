"""Train the recognisers and score speech with them. Neighbouring cells share each step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from spkid.compute import Array, derive_seed, parallel_map
from spkid.features.bands import cepstra, estimate_snr
from spkid.harness.digits.systems import Sparse
from spkid.harness.plugins import Plugin
from spkid.harness.running.stored import Stored
from spkid.harness.speech.sets import Rows
from spkid.sparse.activation import Method
from spkid.sparse.evidence import Balance, balance_at, state_scores
from spkid.sparse.exemplars import Dictionary, Separation, cut, draw_windows
from spkid.sparse.hmm import StateMixtures, label_states
from spkid.sparse.viterbi import SILENT, state_count

SPOKEN = 0.2  # the least share of a speech exemplar's frames that lie within words
Value = TypeVar("Value")


@dataclass(frozen=True)
class Spoken:
    rows: Rows
    frames: Plugin
    words: Stored

    def magnitudes(self) -> list[Array]:
        return list(self.rows.features(self.frames))

    def transcripts(self) -> list[list[int]]:
        words, counts = self.words.load()
        return [part.tolist() for part in np.split(words, np.cumsum(counts)[:-1])]


@dataclass(frozen=True)
class Training:
    clean: Spoken
    copies: tuple[Rows, ...]  #: of the same speech, in noise
    noise: Rows
    words: int
    seed: int


class Timed(NamedTuple, Generic[Value]):
    value: Value
    seconds: float


def timed(work: Callable[[], Value]) -> Timed[Value]:
    began = perf_counter()
    return Timed(work(), perf_counter() - began)


@lru_cache(maxsize=1)
def state_labels(training: Training) -> Timed[list[Array]]:
    frames, texts = training.clean.magnitudes(), training.clean.transcripts()
    label_states([cepstra(frames[0][:30])], [[0]], 1)  # compile before the clock
    return timed(lambda: label_states(parallel_map(cepstra, frames), texts, training.words))


@lru_cache(maxsize=2)
def mixtures(training: Training, is_multi: bool) -> Timed[StateMixtures]:
    """A noisy copy has the clean speech's frames, and so its labels."""
    sets = [training.clean.rows, *training.copies * is_multi]
    labels = np.concatenate(state_labels(training).value * len(sets))

    def fit() -> StateMixtures:
        heard = [frames for rows in sets for frames in rows.features(training.clean.frames)]
        frames = np.concatenate(parallel_map(cepstra, heard))
        return StateMixtures.fit(frames, labels, state_count(training.words))

    return timed(fit)


@lru_cache(maxsize=2)
def dictionary(training: Training, sparse: Sparse, window: int) -> Timed[Dictionary]:
    labels = state_labels(training).value
    speech, noise = training.clean.magnitudes(), training.noise.features(training.clean.frames)
    is_real = sparse.dictionary in ("real", "combined")

    def build() -> Dictionary:
        seeds = [derive_seed(training.seed, kind) for kind in ("speech", "noise")]
        is_spoken = [own >= SILENT for own in labels]
        places = draw_windows(is_spoken, window, sparse.exemplars, seeds[0], SPOKEN)
        is_heard = [own.any(axis=1) for own in noise]
        noises = draw_windows(is_heard, window, sparse.noise_exemplars * is_real, seeds[1], 1.0)
        return Dictionary.build(
            cut(speech, places, window).astype(sparse.precision),
            cut(labels, places, window, 0),
            cut(noise, noises, window).astype(sparse.precision),
            state_count(training.words),
            artificial=sparse.dictionary in ("artificial", "combined"),
        )

    return timed(build)


class Separated(NamedTuple):
    """A test's utterances, by their place in it."""

    parts: dict[int, Separation]
    scores: dict[int, Array]
    dictionaries: list[Timed[Dictionary]]


@lru_cache(maxsize=1)
def separations(training: Training, sparse: Sparse, test: Spoken) -> Timed[Separated]:
    heard, method = test.magnitudes(), Method(sparse.iterations, sparse.device)
    fixed = sparse.model_dump(include=set(Balance._fields), exclude_none=True)
    groups: dict[Balance, list[int]] = {}
    for place, frames in enumerate(heard):
        groups.setdefault(balance_at(estimate_snr(frames))._replace(**fixed), []).append(place)
    built = {window: dictionary(training, sparse, window) for window in {b.window for b in groups}}

    def separate() -> Separated:
        done = Separated({}, {}, list(built.values()))
        for (_, window, speech, noise, silence), places in groups.items():
            exemplars, own = built[window].value, [heard[place] for place in places]
            found = exemplars.separate(own, speech, noise, method, sparse.hop)
            for place, one in zip(places, found, strict=True):
                done.parts[place] = one
                done.scores[place] = state_scores(one, exemplars.labels, silence)
        return done

    built[min(built)].value.separate([heard[0][:1]], 1.0, 1.0, method, 1)  # compile first
    return timed(separate)
