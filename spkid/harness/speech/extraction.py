"""Bring surveys and features, from the cache or the audio, into files that cells map."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from spkid.compute import Array, blocks
from spkid.corpus import Utterance
from spkid.corpus.survey import Survey, survey_vector
from spkid.errors import SpkidError
from spkid.harness.plugins import Plugin
from spkid.harness.running.code import array_digest, digest, own_digest
from spkid.harness.running.workshop import Workshop
from spkid.harness.speech.content import sound_keys
from spkid.harness.speech.decoding import UNEVEN, Chunk, decode
from spkid.harness.speech.store import Store

CHUNK = 128  # utterances a job
LISTED = 20  # unreadable files named in an error
COPIES = 5  # of a feature's arrays that a cell holds at its peak


@dataclass
class Extraction:
    """By row. An unreadable utterance has a reason in the place of its survey."""

    folder: Path
    surveys: list[Survey | str]
    keys: list[str | None]  #: of the content
    stores: dict[Plugin, Store] = field(default_factory=dict)

    @property
    def unreadable(self) -> list[str]:
        """Each reason once, so that a broken recording is not named for each of its segments."""
        return list(dict.fromkeys(found for found in self.surveys if isinstance(found, str)))

    def require_readable(self) -> None:
        if not (reasons := self.unreadable):
            return
        lines = reasons[:LISTED]
        if len(reasons) > LISTED:
            lines.append(f"and {len(reasons) - LISTED:,} more, which spkid inspect lists")
        heading = [f"{len(reasons):,} files or segments cannot be read:"] * (len(reasons) > 1)
        raise SpkidError("\n  ".join([*heading, *lines, "--skip-unreadable leaves such files out"]))


def extract(
    utterances: Sequence[Utterance],
    embeddings: Array | None,
    features: Sequence[Plugin],
    shop: Workshop,
    title: str = "Extracting features",
) -> Extraction:
    """A feature that fails costs only itself."""
    with shop.cache.writing():
        folder = Path(tempfile.mkdtemp(dir=shop.scratch))
    done = Extraction(folder, [""] * len(utterances), [])
    done.stores = {
        p: Store(folder / f"{n}.f32", len(utterances), p.frames) for n, p in enumerate(features)
    }
    if embeddings is None:
        _Extractor(utterances, done, shop).run(title)
        return done
    done.surveys = [survey_vector(row) for row in embeddings]
    done.keys = [array_digest(embeddings)] * len(embeddings)
    for plugin, store in done.stores.items():
        _begin(plugin, store, embeddings.shape[1:], shop)
        with shop.cache.writing():
            store.write(0, embeddings)
    return done


def _begin(plugin: Plugin, store: Store, shape: tuple[int, ...], shop: Workshop) -> None:
    each, memory = 4 * int(np.prod(shape)), shop.launcher.memory
    if COPIES * each * store.rows > memory:
        raise SpkidError(
            f"{plugin.label} has {each // 4:,} values for each of {store.rows:,} utterances, so a "
            f"cell needs {COPIES * each * store.rows / 1e9:,.1f} GB of memory; this machine's "
            f"{memory / 1e9:,.1f} GB fit {memory // (COPIES * each):,.0f} utterances"
        )
    store.shape = shape
    with shop.cache.writing(), store.path.open("wb") as file:
        file.truncate(0 if plugin.frames else each * store.rows)


class _Extractor:
    def __init__(self, utterances: Sequence[Utterance], done: Extraction, shop: Workshop) -> None:
        self._utterances, self._done, self._shop = utterances, done, shop
        self._kinds = {plugin: digest(plugin.spec, plugin.code) for plugin in done.stores}

    def run(self, title: str) -> None:
        done, shop = self._done, self._shop
        self._bar = shop.progress.add_task(title, total=len(self._utterances))
        done.keys = sound_keys([u.sound for u in self._utterances if u.sound], shop.cache)
        for chunk, decoded in shop.launcher.map(decode, self._chunks()):
            entries = {}
            for row, (found, arrays) in zip(chunk.rows, decoded, strict=True):
                done.surveys[row] = found
                if isinstance(found, Survey):
                    entries[self._key(row, None)] = found.to_bytes()
                for plugin, values in arrays.items():
                    self._keep(plugin, row, values)
                    if not isinstance(values, str):
                        entries[self._key(row, plugin)] = _to_bytes(values)
            entries.pop("", None)
            shop.cache.put(entries)
            shop.progress.advance(self._bar, len(chunk.rows))

    def _key(self, row: int, plugin: Plugin | None) -> str:
        """Of a feature's array, or of the survey. Empty if the sound cannot be cached."""
        sound = self._done.keys[row]
        return sound + (self._kinds[plugin] if plugin else own_digest()) if sound else ""

    def _chunks(self) -> Iterator[Chunk]:
        """What the cache lacks. The first utterance goes alone, to learn the features' sizes."""
        parts = blocks(len(self._utterances) - 1, CHUNK)
        for rows in [range(1), *(range(part.start + 1, part.stop + 1) for part in parts)]:
            wanted = [plugin for plugin, store in self._done.stores.items() if not store.failure]
            kinds = [None, *wanted]
            known = self._shop.cache.get({self._key(row, kind) for row in rows for kind in kinds})
            lacking: dict[int, None] = {}
            needed: dict[Plugin | None, None] = {}
            for row in rows:
                for kind in kinds:
                    if (entry := known.get(self._key(row, kind))) is None:
                        lacking[row] = needed[kind] = None
                    elif kind is None:
                        self._done.surveys[row] = Survey.from_bytes(entry)
                    else:
                        self._keep(kind, row, _from_bytes(entry))
            self._shop.progress.advance(self._bar, len(rows) - len(lacking))
            if lacking:
                utterances = [self._utterances[row] for row in lacking]
                yield Chunk(list(lacking), utterances, [kind for kind in needed if kind])

    def _keep(self, plugin: Plugin, row: int, values: Array | str) -> None:
        store = self._done.stores[plugin]
        if not isinstance(values, str) and store.shape is None:
            _begin(plugin, store, values.shape[plugin.frames :], self._shop)
        if isinstance(values, str) or values.shape[plugin.frames :] != store.shape:
            reason = values if isinstance(values, str) else UNEVEN
            store.failure = store.failure or f"{plugin.label}: {reason}"
        else:
            with self._shop.cache.writing():
                store.write(row, values)


def _to_bytes(values: Array) -> bytes:
    return json.dumps(values.shape).encode() + b"\n" + values.astype("<f4").tobytes()


def _from_bytes(entry: bytes) -> Array:
    shape, _, values = entry.partition(b"\n")
    return np.frombuffer(values, "<f4").reshape(json.loads(shape))
