"""Carry out an enrolment: settle the system, read and cut the speech, vary it, and train."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.corpus import Corpus
from spkid.corpus.augment import Augmented, Sped
from spkid.corpus.sound import Sound
from spkid.errors import SpkidError, first_few
from spkid.features.signal import is_narrowband
from spkid.harness.code import file_digest, named_files
from spkid.harness.conditions import changed
from spkid.harness.grid import make_grid
from spkid.harness.material import (
    Material,
    features_of,
    open_corpus,
    part_of,
    refuse_shared_speakers,
)
from spkid.harness.norms import Norm
from spkid.harness.plugins import resolve_apart
from spkid.harness.presets import PRESETS
from spkid.harness.recipe import Recipe
from spkid.harness.recogniser.model import Design, Model, load_voices
from spkid.harness.recogniser.pieces import cut
from spkid.harness.recogniser.training import Enrolment, check_storable
from spkid.harness.speech import Rows
from spkid.harness.study import Study
from spkid.harness.subsets import ranks_within
from spkid.harness.worker import CallFailed
from spkid.harness.workshop import Workshop

#: A gallery of fewer people than this gets a made-up voice of each at these speeds.
SPEEDS = {8: (0.84, 0.92, 1.09, 1.19), 20: (0.84, 1.19)}
PROBES = 12  # a person
BEST = PRESETS["best"]


class Enrolled(NamedTuple):
    """What `enroll` wrote."""

    model: Path
    system: str
    speakers: list[str]  #: all that the model knows
    utterances: int  #: added now, once cut
    warnings: list[str]


def run_enrolment(
    study: Study, path: Path, add: bool, shop: Workshop, run_commands: bool
) -> Enrolled:
    old = Model.load(path) if add else None
    recipe, design = _system(study, old, shop)
    corpora, notes = _corpora(study, old, run_commands)
    features = features_of([recipe], corpora["gallery"])
    whole = Material.read(corpora, [], shop)
    if not study.skip_unreadable:
        whole.extraction.require_readable()
    whole.refuse_leaks(
        whole.readable("background"), "background", whole.roles["gallery"], "enrolled"
    )
    for role, corpus in corpora.items():
        rows = whole.readable(role)
        pieces = cut([whole.utterances[r] for r in rows], [whole.surveys[r] for r in rows])
        corpora[role] = replace(corpus, utterances=list(pieces))
    _refuse_misnamed(whole)
    material = Material.read(corpora, features, shop)
    material.extraction.require_readable()

    digests = np.array([survey.digest.hex() for survey in material.surveys], str)
    is_new = np.isin(np.arange(len(digests)), np.unique(digests, return_index=True)[1])
    is_new &= ~np.isin(digests, load_voices(path).digest if old else [])
    if count := np.count_nonzero(~is_new & material.labels.has_speech):
        notes.append(f"{count:,} utterances were enrolled already, and are left out.")
    speech = Rows(material.speech, np.flatnonzero(is_new & material.labels.has_speech))
    people, person = _people(material, speech, old.people if old else [])
    heard = {whole.utterances[row].speaker for row in whole.roles["gallery"]}
    if mute := sorted(heard - set(people)):
        raise SpkidError(f"there is no new speech of {first_few(mute)}; add some, or remove them")
    if not len(speech) or sum(map(bool, people)) < 2:
        reason = (
            "all of its speech is enrolled already" if old else "at least two speakers are needed"
        )
        raise SpkidError(f"{corpora['gallery'].name}: {reason}")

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
        digests[speech.index],
        probed,
        varied(speech[probed], "Making tests", augment("probe")),
        {speed: varied(speech, "Making other voices", at_speed(speed)) for speed in speeds},
        [varied(speech, "Augmenting", augment(n)) for n in range(0 if old else study.augment)],
        old.narrowband if old else float(narrowband),
    )
    bar = shop.progress.add_task("Training and calibrating", total=1)
    notes += _apart(shop, enrolment.write, path, add) + whole.warnings(whole.readable("gallery"))
    shop.progress.advance(bar)
    return Enrolled(path, design.name, list(filter(None, people)), len(speech), notes)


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


def _corpora(
    study: Study, old: Model | None, run_commands: bool
) -> tuple[dict[str, Corpus], list[str]]:
    corpus = open_corpus(study.corpus, run_commands)[1]
    if corpus.embeddings is not None:
        raise SpkidError(f"{corpus.name} holds no audio, so no model of it could identify audio")
    is_test = np.array([utterance.split == "test" for utterance in corpus.utterances])
    is_test &= not is_test.all()
    notes = [f"The {is_test.sum():,} utterances marked as test are left out."] * bool(is_test.any())
    corpora = {"gallery": part_of(corpus, np.flatnonzero(~is_test))}
    if study.background is not None:
        corpora["background"] = open_corpus(study.background, run_commands)[1]
        names = {u.speaker for u in corpus.utterances}.union(old.people if old else ())
        refuse_shared_speakers(corpora["background"], "background speakers", names, "enrolled")
    return corpora, notes


def _refuse_misnamed(material: Material) -> None:
    first: dict[bytes, int] = {}
    rows, speakers = np.flatnonzero(material.labels.has_speech).tolist(), material.labels.speakers
    like = {row: first.setdefault(material.surveys[row].digest, row) for row in rows}
    same = {row: other for row, other in like.items() if speakers[row] != speakers[other]}
    if same:
        raise SpkidError(f"the same speech is given to two speakers: {material.name_leaks(same)}")


def _people(material: Material, speech: Rows, known: list[str]) -> tuple[list[str], Array]:
    """The known people and then the new ones, with no name for the background's; and each row's."""
    is_named = np.isin(speech.index, material.roles["gallery"])
    places = {(True, name): place for place, name in enumerate(known) if name}
    people, person = list(known), []
    for row, named in zip(speech.index.tolist(), is_named.tolist(), strict=True):
        key = named, material.utterances[row].speaker
        if key not in places:
            places[key] = len(people)
            people.append(key[1] * named)
        person.append(places[key])
    return people, np.array(person, np.int64)
