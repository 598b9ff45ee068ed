"""Decode a chunk of utterances once, for their survey and for every feature's stateless stage."""

from typing import Any, NamedTuple

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.corpus import Utterance
from spkid.corpus.survey import Survey, survey
from spkid.errors import SpkidError
from spkid.harness.plugins import Plugin
from spkid.harness.running.worker import CallFailed, Worker, describe

UNEVEN = "extract must give the same shape for every utterance"


class Chunk(NamedTuple):
    rows: list[int]
    utterances: list[Utterance]
    features: list[Plugin]


class Decoded(NamedTuple):
    """An utterance's survey and arrays. Text in the place of one says why there is none."""

    survey: Survey | str
    arrays: dict[Plugin, Array | str]


def decode(worker: Worker, chunk: Chunk) -> list[Decoded]:
    """If the process dies or hangs, find out whether some audio or one feature did it."""
    utterances, features = chunk.utterances, chunk.features
    try:
        return worker.call(_decode, utterances, features)
    except CallFailed as failure:
        if not features and len(utterances) == 1:
            return [Decoded(f"{utterances[0].id}: {failure}", {})]
    if not features:
        halves = utterances[: len(utterances) // 2], utterances[len(utterances) // 2 :]
        return [one for half in halves for one in decode(worker, Chunk([], half, []))]
    decoded = decode(worker, Chunk([], utterances, []))
    readable = [
        (u, d) for u, d in zip(utterances, decoded, strict=True) if isinstance(d[0], Survey)
    ]
    for plugin in features:
        try:
            values = [
                d.arrays[plugin] for d in worker.call(_decode, [u for u, _ in readable], [plugin])
            ]
        except CallFailed as failure:
            values = [str(failure)] * len(readable)
        for (_, one), value in zip(readable, values, strict=True):
            one.arrays[plugin] = value
    return decoded


def _decode(utterances: list[Utterance], features: list[Plugin]) -> list[Decoded]:
    extractors = {plugin: plugin.build() for plugin in features}

    def one(utterance: Utterance) -> Decoded:
        assert utterance.sound is not None
        wholes = {
            plugin: _Whole(extractor, utterance.id) for plugin, extractor in extractors.items()
        }

        def visit(samples: Array, rate: int) -> None:
            for whole in wholes.values():
                whole.add(samples, rate)

        try:
            found = survey(utterance.sound, visit)
        except SpkidError as error:
            return Decoded(str(error), {})
        return Decoded(found, {plugin: whole.result() for plugin, whole in wholes.items()})

    return parallel_map(one, utterances)


class _Whole:
    """A feature of an utterance. That of a long one is its pieces' mean, or all their frames."""

    def __init__(self, extractor: Any, name: str) -> None:
        self._extractor, self._name = extractor, name
        self._arrays: list[Array] = []
        self._failure: str | None = None

    def add(self, samples: Array, rate: int) -> None:
        given = samples.copy() if len(samples) else np.zeros(rate // 100, np.float32)
        try:
            self._arrays.append(np.array(self._extractor.extract(given, rate), np.float32, ndmin=1))
        except Exception as error:
            self._failure = f"{describe(error)} (for {self._name})"

    def result(self) -> Array | str:
        if not self._arrays and not self._failure:
            self.add(np.zeros(0, np.float32), 16_000)
        frames = getattr(self._extractor, "frames", None) is True
        if self._failure or len({array.shape[frames:] for array in self._arrays}) > 1:
            return self._failure or UNEVEN
        whole = self._arrays[0]
        if self._arrays[1:]:
            whole = np.concatenate(self._arrays) if frames else np.mean(self._arrays, axis=0)
        return whole if np.isfinite(whole).all() else f"NaN or infinity for {self._name}"
