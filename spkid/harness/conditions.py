"""Test speech as it is, cut short, and in noise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from spkid.corpus import Corpus
from spkid.corpus.degrade import Cut, Noisy, open_noise
from spkid.corpus.sound import Sound
from spkid.errors import SpkidError
from spkid.harness.extraction import extract
from spkid.harness.material import Material
from spkid.harness.rows import Row
from spkid.harness.speech import Rows, Speech
from spkid.harness.study import Study

SNRS = (20.0, 10.0, 0.0)  # dB, for a noise that is given none


class Condition(NamedTuple):
    columns: Row
    title: str
    degrade: Callable[[Sound], Sound]


class Degraded(NamedTuple):
    columns: Row
    test: Rows


def plan_conditions(study: Study, corpus: Corpus) -> list[Condition]:
    if corpus.embeddings is not None and (study.durations or study.noise or study.snrs):
        raise SpkidError(f"{corpus.name} holds no audio, which durations, noise and snrs need")
    conditions = [
        Condition(
            {"experiment": "duration", "duration": s}, f"Cut to {s:g} s", partial(Cut, seconds=s)
        )
        for s in sorted(set(study.durations))
    ]
    texts = dict.fromkeys(study.noise or ["white"] * bool(study.snrs))
    noises = {(noise := open_noise(text)).name: noise for text in texts}
    if len(noises) < len(texts):
        raise SpkidError("noise: two of them have the same name; rename one")
    for name, noise in noises.items():
        conditions += [
            Condition(
                {"experiment": "noise", "noise": name, "snr": snr},
                f"In noise at {snr:g} dB",
                partial(Noisy, noise=noise, snr=snr, seed=study.seed),
            )
            for snr in sorted(set(study.snrs or SNRS))
        ]
    return conditions


def degraded(
    conditions: Sequence[Condition], material: Material, test: Rows
) -> tuple[Degraded, ...]:
    """The test speech under each condition. What had no speech has none there."""
    made, shop = [], material.shop
    for condition in conditions:
        clean = (material.utterances[row] for row in test.index)
        utterances = [replace(u, sound=condition.degrade(u.sound)) for u in clean if u.sound]
        done = extract(utterances, None, list(material.extraction.stores), shop, condition.title)
        is_readable = np.array([not isinstance(found, str) for found in done.surveys])
        if (test.labels.has_speech & ~is_readable).any():
            done.require_readable()
        speech = Speech.save(done, test.labels, shop)
        made.append(Degraded(condition.columns, Rows(speech, np.arange(len(test)))))
    return tuple(made)
