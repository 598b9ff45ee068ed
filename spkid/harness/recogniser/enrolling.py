"""Carry out an enrolment: settle the system, read and cut the speech, vary it, and train."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkid.compute import derive_seed
from spkid.corpus.augment import Augmented, Sped
from spkid.corpus.sound import Sound
from spkid.errors import SpkidError
from spkid.features.signal import is_narrowband
from spkid.harness.identification.subsets import ranks_within
from spkid.harness.plugins import resolve_apart
from spkid.harness.recogniser.intake import open_corpora, take_in
from spkid.harness.recogniser.model import Design, Model, load_voices
from spkid.harness.recogniser.training import Enrolment, check_storable
from spkid.harness.running.code import file_digest, named_files
from spkid.harness.running.worker import CallFailed
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.presets import PRESETS
from spkid.harness.settings.study import Study
from spkid.harness.speech.conditions import changed
from spkid.harness.speech.sets import Rows
from spkid.harness.systems.grid import features_of, make_grid
from spkid.harness.systems.norms import Norm
from spkid.harness.systems.recipe import Recipe

#: A gallery of fewer people than this gets a made-up voice of each at these speeds.
SPEEDS = {8: (0.84, 0.92, 1.09, 1.19), 20: (0.84, 1.19)}
PROBES = 12  # a person
BEST = PRESETS["best"]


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
    old, known, owners = None, [], {}
    if add:
        old, voices = Model.load(path), load_voices(path)
        known = old.people
        owners = dict(zip(voices.digest.tolist(), (known[k] for k in voices.person), strict=True))
    recipe, design = _system(study, old, shop)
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
    if old and abs(narrowband - old.narrowband) > 0.75:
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
        {speed: varied(speech, "Making other voices", at_speed(speed)) for speed in speeds},
        [varied(speech, "Augmenting", augment(n)) for n in range(0 if old else study.augment)],
        old.narrowband if old else float(narrowband),
    )
    bar = shop.progress.add_task("Training and calibrating", total=1)
    notes += _apart(shop, enrolment.write, path, add) + intake.notes
    shop.progress.advance(bar)
    named, new = (list(filter(None, some)) for some in (people, people[len(known) :]))
    return Enrolled(path, design.name, named, new, sum(bool(people[k]) for k in person), notes)


def _apart(shop: Workshop, function: Callable[..., Any], *args: Any) -> Any:
    try:
        return shop.worker.call(function, *args)
    except CallFailed as failure:
        raise SpkidError(str(failure)) from failure


def _system(study: Study, old: Model | None, shop: Workshop) -> tuple[Recipe, Design]:
    """What the flags leave open is the best system's, but for its norm, which rejects no better."""
    usual = BEST["features"], BEST["reducers"], BEST["solvers"]
    if old:
        design, norm = old.design, Norm(old.design.norm, old.design.top)
        usual = ["+".join(design.features)], ["+".join(design.reducers)], [design.solver]
        if any(":" in text.partition("[")[0] for text in usual[2]):
            raise SpkidError(f"{design.name}: its solver is not installed, so enrol anew")
        study = Study(norm=[norm.label])
    resolve = partial(resolve_apart, shop.worker)
    recipe, *others = make_grid(study, usual, resolve)[1]
    if others or recipe.systems[1:]:
        raise SpkidError(
            "enroll trains one system, but these settings name several; bench compares them"
        )
    if old:
        return recipe, old.design
    (system,) = recipe.systems
    is_default = system == make_grid(Study(), usual, resolve)[1][0].systems[0]
    for plugin in () if is_default else system.plugins:
        _apart(shop, check_storable, plugin)
    files = (file for plugin in system.plugins for file in named_files(plugin.params))
    return recipe, Design(
        recipe.name,
        [plugin.spec for plugin in system.front_end.features],
        [plugin.spec for plugin in system.front_end.reducers],
        system.solver.spec,
        system.norm.name,
        system.norm.top,
        _apart(shop, getattr, system, "centred"),
        is_default,
        study.seed,
        {file: file_digest(file) for file in files},
    )
