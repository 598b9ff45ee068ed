"""Stream a corpus's audio through the features' stateless stage, into memory-mapped files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.progress import Progress

from spkid.compute import Array, blocks, parallel_map
from spkid.corpus import Corpus, Utterance
from spkid.errors import SpkidError
from spkid.harness.audit import fingerprint
from spkid.harness.plugins import Plugin
from spkid.harness.worker import CallFailed, Worker, describe

CHUNK = 128  # utterances a call
LISTED = 20  # unreadable files named in the error
_UNEVEN = "extract must give the same shape for every utterance"


@dataclass(frozen=True)
class Extracted:
    """One feature's arrays for a whole corpus, or why there are none."""

    path: Path
    failure: str | None = None

    def load(self) -> Array:
        if self.failure is not None:
            raise SpkidError(self.failure)
        return np.asarray(np.load(self.path, mmap_mode="r"))


def extract(
    corpus: Corpus, features: Sequence[Plugin], folder: Path, worker: Worker, progress: Progress
) -> tuple[dict[Plugin, Extracted], list[bytes | None]]:
    """Decode each utterance once, for all features and for its fingerprint.

    Unreadable audio is an error that lists the files. A feature that fails costs only itself.
    """
    if corpus.embeddings is not None:
        np.save(folder / "embeddings.npy", corpus.embeddings)
        stored = dict.fromkeys(features, Extracted(folder / "embeddings.npy"))
        return stored, [fingerprint(row) for row in corpus.embeddings]
    paths = {plugin: folder / f"features-{index}.npy" for index, plugin in enumerate(features)}
    stores: dict[Plugin, Array] = {}
    failures: dict[Plugin, str] = {}
    unreadable: dict[str, None] = {}
    fingerprints = []
    total = len(corpus.utterances)
    bar = progress.add_task("Extracting features", total=total)
    for rows in blocks(total, CHUNK):
        # Once the run is lost, the rest is only decoded, to name every unreadable file at once.
        wanted = [plugin for plugin in features if plugin not in failures and not unreadable]
        chunk = _call(worker, corpus.utterances[rows], wanted)
        unreadable |= dict.fromkeys(chunk.unreadable)
        fingerprints += chunk.fingerprints
        for plugin, values in chunk.arrays.items() if not unreadable else ():
            if not isinstance(values, str) and plugin not in stores:
                shape = (total, *values.shape[1:])
                stores[plugin] = np.lib.format.open_memmap(paths[plugin], "w+", np.float32, shape)
            if isinstance(values, str):
                failures[plugin] = f"{plugin.label}: {values}"
            elif values.shape[1:] != stores[plugin].shape[1:]:
                failures[plugin] = f"{plugin.label}: {_UNEVEN}"
            else:
                stores[plugin][rows] = values
        progress.advance(bar, rows.stop - rows.start)
    if unreadable:
        lines = list(unreadable)[:LISTED]
        if len(unreadable) > LISTED:
            lines.append(f"and {len(unreadable) - LISTED:,} more")
        heading = [f"{len(unreadable):,} files or segments cannot be read:"] * (len(lines) > 1)
        raise SpkidError("\n  ".join(heading + lines))
    return {
        plugin: Extracted(paths[plugin], failures.get(plugin)) for plugin in features
    }, fingerprints


class _Chunk(NamedTuple):
    unreadable: list[str]
    fingerprints: list[bytes | None]
    arrays: dict[Plugin, Array | str]  #: each feature's stacked arrays, or why it failed


def _call(worker: Worker, utterances: list[Utterance], features: list[Plugin]) -> _Chunk:
    """If the process dies or hangs, find out whether the audio or one feature did it."""
    try:
        return worker.call(_extract_chunk, utterances, features)
    except CallFailed as failure:
        if not features:
            return _Chunk([f"one of {utterances[0].id} to {utterances[-1].id}: {failure}"], [], {})
    chunk = _call(worker, utterances, [])
    for plugin in features if not chunk.unreadable else ():
        try:
            chunk.arrays.update(worker.call(_extract_chunk, utterances, [plugin]).arrays)
        except CallFailed as failure:
            chunk.arrays[plugin] = str(failure)
    return chunk


def _extract_chunk(utterances: list[Utterance], features: list[Plugin]) -> _Chunk:
    extractors = [plugin.build() for plugin in features]

    def one(utterance: Utterance) -> tuple[Any, ...] | str:
        assert utterance.sound is not None
        try:
            samples, rate = utterance.sound.read()
        except SpkidError as error:
            return str(error)
        return fingerprint(samples), *(_describe(e, samples, rate, utterance) for e in extractors)

    outcomes = parallel_map(one, utterances)
    if unreadable := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return _Chunk(unreadable, [], {})
    fingerprints, *columns = zip(*outcomes, strict=True)
    arrays: dict[Plugin, Array | str] = {}
    for plugin, column in zip(features, columns, strict=True):
        failure = next((value for value in column if isinstance(value, str)), None)
        if failure is None and len({value.shape for value in column}) > 1:
            failure = _UNEVEN
        arrays[plugin] = failure or np.stack(column)
    return _Chunk([], list(fingerprints), arrays)


def _describe(extractor: Any, samples: Array, rate: int, utterance: Utterance) -> Array | str:
    """One feature's array for one utterance, or why there is none."""
    try:
        array = np.atleast_1d(np.array(extractor.extract(samples.copy(), rate), np.float32))
    except Exception as error:
        return f"{describe(error)} (for {utterance.id})"
    return array if np.isfinite(array).all() else f"NaN or infinity for {utterance.id}"
