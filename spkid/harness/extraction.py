"""Stream a corpus's audio through the features' stateless stage, into memory-mapped files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import Progress

from spkid.compute import Array, blocks, parallel_map
from spkid.corpus import Corpus, Utterance
from spkid.errors import SpkidError
from spkid.harness.plugins import Plugin
from spkid.harness.worker import CallFailed, Worker, describe

CHUNK = 128  # utterances a call
LISTED = 20  # unreadable files named in the error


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
) -> dict[Plugin, Extracted]:
    """Decode each utterance once for all features.

    Unreadable audio is an error that lists the files. A feature that fails costs only itself.
    """
    if corpus.embeddings is not None:
        np.save(folder / "embeddings.npy", corpus.embeddings)
        return dict.fromkeys(features, Extracted(folder / "embeddings.npy"))
    paths = {plugin: folder / f"features-{index}.npy" for index, plugin in enumerate(features)}
    stores: dict[Plugin, Array] = {}
    failures: dict[Plugin, str] = {}
    unreadable: dict[str, None] = {}
    total = len(corpus.utterances)
    bar = progress.add_task("Extracting features", total=total)
    for rows in blocks(total, CHUNK):
        chunk = corpus.utterances[rows]
        # Once the run is lost, the rest is only decoded, to name every unreadable file at once.
        wanted = [plugin for plugin in features if plugin not in failures and not unreadable]
        problems, arrays = _call(worker, chunk, wanted)
        unreadable |= dict.fromkeys(problems)
        for plugin, values in arrays.items() if not unreadable else ():
            if not isinstance(values, str) and plugin not in stores:
                shape = (total, *values.shape[1:])
                stores[plugin] = np.lib.format.open_memmap(paths[plugin], "w+", np.float32, shape)
            if isinstance(values, str):
                failures[plugin] = f"{plugin.label}: {values}"
            elif values.shape[1:] != stores[plugin].shape[1:]:
                failures[plugin] = f"{plugin.label}: {_UNEVEN}"
            else:
                stores[plugin][rows] = values
        progress.advance(bar, len(chunk))
    if unreadable:
        lines = list(unreadable)[:LISTED]
        if len(unreadable) > LISTED:
            lines.append(f"and {len(unreadable) - LISTED:,} more")
        heading = [f"{len(unreadable):,} files or segments cannot be read:"] * (len(lines) > 1)
        raise SpkidError("\n  ".join(heading + lines))
    return {plugin: Extracted(paths[plugin], failures.get(plugin)) for plugin in features}


_UNEVEN = "extract must give the same shape for every utterance"


def _call(
    worker: Worker, chunk: list[Utterance], features: list[Plugin]
) -> tuple[list[str], dict[Plugin, Array | str]]:
    """If the process dies or hangs, find out whether the audio or one feature did it."""
    try:
        return worker.call(_extract_chunk, chunk, features)
    except CallFailed as failure:
        if not features:
            return [f"a file from {chunk[0].id} to {chunk[-1].id}: {failure}"], {}
    problems, arrays = _call(worker, chunk, [])
    for plugin in features if not problems else ():
        try:
            arrays |= worker.call(_extract_chunk, chunk, [plugin])[1]
        except CallFailed as failure:
            arrays[plugin] = str(failure)
    return problems, arrays


def _extract_chunk(
    chunk: list[Utterance], features: list[Plugin]
) -> tuple[list[str], dict[Plugin, Array | str]]:
    """What could not be read; and for each feature its stacked arrays, or why it failed."""
    extractors = [plugin.build() for plugin in features]

    def one(utterance: Utterance) -> list[Array | str] | str:
        assert utterance.sound is not None
        try:
            samples, rate = utterance.sound.read()
        except SpkidError as error:
            return str(error)
        values: list[Array | str] = []
        for extractor in extractors:
            try:
                array = np.atleast_1d(np.array(extractor.extract(samples.copy(), rate), np.float32))
                values.append(
                    array if np.isfinite(array).all() else f"NaN or infinity for {utterance.id}"
                )
            except Exception as error:
                values.append(f"{describe(error)} (for {utterance.id})")
        return values

    outcomes = parallel_map(one, chunk)
    if problems := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return problems, {}
    stacked: dict[Plugin, Array | str] = {}
    for plugin, column in zip(features, zip(*outcomes, strict=True), strict=True):
        failure = next((value for value in column if isinstance(value, str)), None)
        if failure is None and len({value.shape for value in column}) > 1:
            failure = _UNEVEN
        stacked[plugin] = failure or np.stack(column)
    return [], stacked
