"""Carry out an enrolment: settle the system, read and cut the speech, vary it, and train."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkid.compute import derive_seed
from spkid.corpus.augment import Augmented, Sped
from spkid.corpus.sound import Sound
from spkid.features.signal import is_narrowband
from spkid.harness.identification.subsets import ranks_within
from spkid.harness.recogniser.choosing import new_system, stored_system
from spkid.harness.recogniser.intake import open_corpora, take_in
from spkid.harness.recogniser.model import OTHER_BAND
from spkid.harness.recogniser.model_file import open_model
from spkid.harness.recogniser.training import Enrolment
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import Study
from spkid.harness.speech.conditions import changed
from spkid.harness.speech.sets import Rows
from spkid.harness.systems.grid import features_of

#: A gallery of fewer people than this gets a made-up voice of each at these speeds.
SPEEDS = {8: (0.84, 0.92, 1.09, 1.19), 20: (0.84, 1.19)}
PROBES = 12  # a person


class Enrolled(NamedTuple):
    """What `enroll` wrote."""

    model: Path
    system: str
    speakers: list[str]  #: all that the model knows
    new_speakers: list[str]
    utterances: int  #: of theirs that were added now, once cut
    warnings: list[str]


def run_enrolment(
    study: Study, path: Path, add: bool, speaker: str | None, shop: Workshop, run_commands: bool
) -> Enrolled:
    old = None
    if add:
        with open_model(path) as file:
            old = file.roster()
    known, owners = (old.people, old.owners) if old else ([], {})
    recipe, design = (
        stored_system(old.design, shop.worker) if old else new_system(study, shop.worker)
    )
    corpora, notes = open_corpora(study, known, speaker, run_commands)
    features = features_of([recipe], corpora["gallery"])
    intake = take_in(corpora, features, known, owners, study.skip_unreadable, shop)
    material, speech, people, person, digests, _ = intake

    def varied(rows: Rows, title: str, change: Callable[[Sound], Sound]) -> Rows:
        return Rows(changed(material, rows, change, title), np.arange(len(rows)))

    def augment(*identity: object) -> Callable[[Sound], Sound]:
        return partial(Augmented, seed=derive_seed(design.seed, *identity))

    def at_speed(speed: float) -> Callable[[Sound], Sound]:
        """Augmented voices reject strangers better, but only `USUAL` makes up for their bias."""
        sped = partial(Sped, speed=speed)
        return (lambda sound: augment(speed)(sped(sound))) if design.is_default else sped

    utterances = [material.utterances[row] for row in speech.index]
    probed = ranks_within(person, np.random.default_rng(design.seed)) < PROBES
    speeds = next((speeds for few, speeds in SPEEDS.items() if len(people) < few), ())
    some = utterances[:: -(-len(utterances) // 24)]
    narrowband = np.mean([is_narrowband(*next(u.sound.pieces())) for u in some if u.sound])
    if old and abs(narrowband - old.narrowband) > OTHER_BAND:
        notes.append("Of the old and the new speech, one is telephone-band: scores will suffer.")
    enrolment = Enrolment(
        recipe.systems[0],
        design,
        people,
        speech,
        person,
        np.array([derive_seed(u.session) for u in utterances]),
        digests,
        probed,
        varied(speech[probed], "Making tests", augment("probe")),
        {
            speed: varied(speech, f"Voices at {speed:g} × speed", at_speed(speed))
            for speed in speeds
        },
        [varied(speech, "Augmenting", augment(n)) for n in range(0 if old else study.augment)],
        old.narrowband if old else float(narrowband),
    )
    bar = shop.progress.add_task("Training and calibrating", total=1)
    notes += shop.worker.call(enrolment.write, path, add) + intake.notes
    shop.progress.advance(bar)
    named, new = (list(filter(None, some)) for some in (people, people[len(known) :]))
    return Enrolled(path, design.name, named, new, sum(bool(people[k]) for k in person), notes)
