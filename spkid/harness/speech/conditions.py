"""Changed speech: tests cut short or in noise, and augmented copies for training."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from spkid.compute import derive_seed
from spkid.corpus import Corpus
from spkid.corpus.augment import Augmented
from spkid.corpus.degrade import Cut, Noise, Noisy, open_noise
from spkid.corpus.sound import Sound
from spkid.errors import SpkidError
from spkid.harness.running.rows import Row
from spkid.harness.settings.study import Settings, Study
from spkid.harness.speech.extraction import extract
from spkid.harness.speech.material import Material
from spkid.harness.speech.sets import Copies, Rows, Speech

SNRS = (20.0, 10.0, 0.0)  # dB, for a noise that is given none


class Condition(NamedTuple):
    columns: Row
    title: str
    degrade: Callable[[Sound], Sound]


class Degraded(NamedTuple):
    columns: Row
    test: Rows


def plan_conditions(study: Study, corpus: Corpus) -> list[Condition]:
    if corpus.embeddings is not None and (
        study.durations or study.noise or study.snrs or study.augment
    ):
        raise SpkidError(
            f"{corpus.name} holds no audio, which augment, durations, noise and snrs need"
        )
    conditions = [
        Condition(
            {"experiment": "duration", "duration": s}, f"Cut to {s:g} s", partial(Cut, seconds=s)
        )
        for s in sorted(set(study.durations))
    ]
    return conditions + noise_conditions(study, open_noises(study))


def open_noises(study: Settings) -> list[Noise]:
    noises = [*map(open_noise, dict.fromkeys(study.noise or ["white"] * bool(study.snrs)))]
    if len({noise.name for noise in noises}) < len(noises):
        raise SpkidError("noise: two of them have the same name; rename one")
    return noises


def noise_conditions(study: Settings, noises: Iterable[Noise]) -> list[Condition]:
    return [
        Condition(
            {"experiment": "noise", "noise": noise.name, "snr": snr},
            f"In noise at {snr:g} dB",
            partial(Noisy, noise=noise, snr=snr, seed=study.seed),
        )
        for noise in noises
        for snr in sorted(set(study.snrs or SNRS))
    ]


def degraded(
    conditions: Sequence[Condition], material: Material, test: Rows
) -> tuple[Degraded, ...]:
    """The test speech under each condition."""
    every = np.arange(len(test))
    return tuple(
        Degraded(columns, Rows(changed(material, test, degrade, title), every))
        for columns, title, degrade in conditions
    )


def augmented(material: Material, train: Rows, count: int, seed: int) -> Copies | None:
    """So many copies of this speech and of the background."""
    rows = Rows(material.speech, np.union1d(train.index, material.background().index))
    changes = (partial(Augmented, seed=derive_seed(seed, copy)) for copy in range(count))
    versions = tuple(changed(material, rows, change, "Augmenting") for change in changes)
    return Copies(rows, versions) if count else None


def changed(material: Material, rows: Rows, change: Callable[[Sound], Sound], title: str) -> Speech:
    """What had no speech has none there."""
    clean = (material.utterances[row] for row in rows.index)
    utterances = [replace(u, sound=change(u.sound)) for u in clean if u.sound]
    done = extract(utterances, None, list(material.extraction.stores), material.shop, title)
    is_readable = np.array([not isinstance(found, str) for found in done.surveys])
    if (rows.labels.has_speech & ~is_readable).any():
        done.require_readable()
    return Speech.save(done, rows.labels, material.shop)
