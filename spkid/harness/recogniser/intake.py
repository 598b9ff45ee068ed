"""The speech that an enrolment brings: whose it is, which of it is new, and its pieces."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.corpus import Clip, Corpus, Utterance
from spkid.errors import SpkidError, first_few
from spkid.harness.plugins import Plugin, resolve_apart
from spkid.harness.recogniser.pieces import Pieces, cut
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import Study
from spkid.harness.speech.material import Material, open_corpus, part_of, refuse_shared_speakers
from spkid.harness.speech.sets import Rows
from spkid.text import counted


def open_corpora(
    study: Study, known: Sequence[str], speaker: str | None, run_commands: bool
) -> tuple[dict[str, Corpus], list[str]]:
    """The gallery and any background, by role; and notes on them."""
    corpus = _named(study.corpus, speaker, bool(known), run_commands)
    if corpus.embeddings is not None:
        raise SpkidError(f"{corpus.name} holds no audio, so no model of it could identify audio")
    names = {utterance.speaker for utterance in corpus.utterances}
    spelt = {name.casefold(): name for name in known}
    for name in sorted(names - {*known}):
        if name.casefold() in spelt:
            raise SpkidError(
                f"the model knows '{spelt[name.casefold()]}'; write '{name}' so, or rename it"
            )
    is_test = np.array([utterance.split == "test" for utterance in corpus.utterances])
    is_test &= not is_test.all()
    notes = [f"What is marked as test is left out: {counted(is_test.sum(), 'utterance')}."] * bool(
        is_test.any()
    )
    corpora = {"gallery": part_of(corpus, np.flatnonzero(~is_test))}
    if study.background is not None:
        corpora["background"] = open_corpus(study.background, run_commands)[1]
        refuse_shared_speakers(
            corpora["background"], "background speakers", names | {*known}, "enrolled"
        )
    return corpora, notes


def _named(source: str, speaker: str | None, is_added: bool, run_commands: bool) -> Corpus:
    """All of one speaker; or as its layout says; or, in a flat folder, a speaker a file."""
    path = Path(source)
    if speaker is not None and path.is_file() and path.suffix.lower() != ".csv":
        corpus = Corpus(path.name, "audio files", [Utterance(source, "", sound=Clip(path))])
    else:
        corpus = open_corpus(source, run_commands, labelled=False)[1]
    if speaker is None and corpus.layout != "audio files":
        return open_corpus(source, run_commands)[1]
    if speaker is not None and not speaker.strip():
        raise SpkidError("--speaker needs a name")
    names = [unicodedata.normalize("NFC", speaker or Path(u.id).stem) for u in corpus.utterances]
    stems = Counter(name.rstrip("0123456789 _-()") for name in names)
    is_numbered = len(stems) > 1 and max(stems.values()) > 1
    if speaker is None and (is_numbered or (is_added and len(names) > 1)):
        raise SpkidError(
            f"{source}: it is unclear who speaks in {first_few(names)}; put each file in a folder "
            "named for its speaker or, if all are of one, give --speaker NAME"
        )
    pairs = zip(corpus.utterances, names, strict=True)
    return replace(corpus, utterances=[replace(u, speaker=name) for u, name in pairs])


class Intake(NamedTuple):
    """The arrays are by row of `speech`."""

    material: Material
    speech: Rows
    people: list[str]  #: the known ones and then the new; those of the background have no name
    person: Array
    digest: Array
    notes: list[str]


def take_in(
    corpora: dict[str, Corpus],
    features: Sequence[Plugin],
    known: list[str],
    owners: dict[str, str],
    skip_unreadable: bool,
    shop: Workshop,
) -> Intake:
    """`owners` has the speaker of each piece that the model holds, by its digest."""
    (cutter,) = resolve_apart(shop.worker, "feature", f"{Pieces.__module__}:Pieces")
    whole = Material.read(corpora, [cutter], shop)
    if not skip_unreadable:
        whole.extraction.require_readable()
    whole.refuse_leaks(
        whole.readable("background"), "background", whole.roles["gallery"], "enrolled"
    )
    parts = {}
    for role, corpus in corpora.items():
        rows = whole.readable(role)
        found = zip(rows, whole.speech.features(cutter, rows) if len(rows) else (), strict=True)
        pieces = [piece for row, own in found for piece in cut(whole.utterances[row], own)]
        parts[role] = replace(corpus, utterances=pieces)
    wanted, heard = ({u.speaker for u in own["gallery"].utterances} for own in (corpora, parts))
    if mute := sorted(wanted - heard):
        raise SpkidError(f"there is no speech of {first_few(mute)}; add some, or remove them")
    material = Material.read(parts, features, shop)
    material.extraction.require_readable()

    places = {(True, name): place for place, name in enumerate(known) if name}
    people, owners, kept, person = list(known), dict(owners), [], []
    digests = [survey.digest.hex() for survey in material.surveys]
    for row, (utterance, digest) in enumerate(zip(material.utterances, digests, strict=True)):
        key = is_named, _ = row < len(parts["gallery"].utterances), utterance.speaker
        name = utterance.speaker * is_named
        if digest not in owners:
            if key not in places:
                places[key] = len(people)
                people.append(name)
            owners[digest] = name
            kept.append(row)
            person.append(places[key])
        elif owners[digest] != name:
            other = f"'{owners[digest]}'" if owners[digest] else "the background"
            raise SpkidError(f"{utterance.id}: the same speech is given to '{name}' and to {other}")
    notes = whole.warnings(whole.readable("gallery"))
    if count := len(digests) - len(kept):
        notes.append(f"What was enrolled already is left out: {counted(count, 'utterance')}.")
    if not kept or sum(map(bool, people)) < 2:
        reason = "at least two speakers are needed" if kept else "all of it is enrolled already"
        raise SpkidError(f"{corpora['gallery'].name}: {reason}")
    speech = Rows(material.speech, np.array(kept))
    return Intake(material, speech, people, np.array(person), np.array(digests)[kept], notes)
