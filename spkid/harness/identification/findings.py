"""Gather and word what an inspection finds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import numpy as np

from spkid.compute import Array
from spkid.corpus import Corpus, Utterance
from spkid.errors import SpkidError, first_few
from spkid.harness.identification.plan import Plan, open_corpora
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import BenchStudy
from spkid.harness.speech.material import Material
from spkid.harness.speech.sets import Rows
from spkid.harness.speech.split import DESCRIPTIONS, Split, split_corpus
from spkid.text import counted


@dataclass(frozen=True)
class Inspection:
    """What was understood of a corpus, and its problems."""

    summary: dict[str, str]  #: by title, as printed
    speech_seconds: dict[str, float]  #: by speaker; empty for embeddings
    unreadable: list[str]  #: each file or segment, with the reason
    leaks: list[tuple[str, str]]  #: a tested utterance, and a fitted one that shares its speech
    repeats: list[list[str]]  #: other groups of utterances that share speech
    silent: list[str]
    warnings: list[str]
    errors: list[str]  #: why `bench` would refuse the corpus

    def __str__(self) -> str:
        width = max(map(len, self.summary)) + 2
        parts = [[f"{title:{width}}{text}" for title, text in self.summary.items()]]
        sections = {
            "Unreadable": self.unreadable,
            "Leaks": [f"{tested} shares speech with {fitted}" for tested, fitted in self.leaks],
            "Repeated or overlapping speech": [first_few(group, 10) for group in self.repeats],
            "No speech": self.silent,
            "Warnings": self.warnings,
            "Errors": self.errors,
        }
        parts += [
            [f"{title} ({len(lines):,})", *(f"  {line}" for line in lines)]
            for title, lines in sections.items()
            if lines
        ]
        parts.append([f"spkid bench would {'refuse' if self.errors else 'accept'} this corpus."])
        return "\n\n".join("\n".join(lines) for lines in parts)


def examine(study: BenchStudy, shop: Workshop, run_commands: bool) -> Inspection:
    """Take the steps that `bench` takes, but go on past each refusal."""
    errors = []
    try:
        corpora = open_corpora(study, run_commands)[1]
    except SpkidError as error:
        if study.background is None:
            raise
        corpora = open_corpora(study.model_copy(update={"background": None}), run_commands)[1]
        errors.append(str(error))
    corpus, material = corpora["gallery"], Material.read(corpora, [], shop)
    unreadable = material.extraction.unreadable
    if unreadable and not study.skip_unreadable:
        errors.append(
            f"{counted(len(unreadable), 'file or segment', 'files or segments')} cannot be read; "
            "--skip-unreadable leaves such files out"
        )
    rows = Rows(material.speech, material.readable("gallery"))
    split, warnings = None, material.warnings(rows.index)
    with suppress(SpkidError):  # the plan gives the same reason
        utterances = [material.utterances[row] for row in rows.index]
        split = split_corpus(corpus.name, utterances, rows.labels, study.seed)
    leaks = _leaks(material, rows.index, split)
    try:
        plan = Plan.of(corpus, material, study.seed)
        split, warnings = plan.split, plan.facts()["warnings"]
    except SpkidError as error:
        errors.append(str(error))
        warnings = (split.warnings if split else []) + warnings

    if unreadable and not study.skip_unreadable:  # so they are not "left out"
        warnings = [warning for warning in warnings if unreadable[0] not in warning]

    def name(row: int) -> str:
        return _name(material.utterances[row])

    seconds = _speech_seconds(material, rows.index) if corpus.embeddings is None else {}
    is_silent = material.is_readable & ~material.labels.has_speech
    return Inspection(
        summary=dict(_summary(corpora, material, seconds, split)),
        speech_seconds=seconds,
        unreadable=unreadable,
        leaks=[(name(tested), name(fitted)) for tested, fitted in sorted(leaks.items())],
        repeats=[list(map(name, group)) for group in _repeats(material.labels.groups, leaks)],
        silent=list(map(name, np.flatnonzero(is_silent).tolist())),
        warnings=warnings,
        errors=errors,
    )


def _name(utterance: Utterance) -> str:
    """With its file, if it is known by its place in a list."""
    files = utterance.sound.files() if utterance.sound else ()
    return " ".join([utterance.id, *(f"({f.name})" for f in files if f.name not in utterance.id)])


def _leaks(material: Material, gallery: Array, split: Split | None) -> dict[int, int]:
    outside = [material.readable(role) for role in ("unenrolled", "strangers")]
    between = material.overlaps.between
    leaks = between(material.readable("background"), np.concatenate([gallery, *outside]))
    if split:
        tested = np.concatenate([gallery[split.is_test], *outside])
        leaks |= between(gallery[split.is_train], tested)
    return leaks


def _repeats(groups: Array, leaks: dict[int, int]) -> list[list[int]]:
    members = defaultdict(list)
    for row in np.flatnonzero(np.bincount(groups)[groups] > 1).tolist():
        if row not in leaks:
            members[groups[row]].append(row)
    return [rows for rows in members.values() if len(rows) > 1]


def _speech_seconds(material: Material, rows: Array) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for row in rows.tolist():
        seconds[material.utterances[row].speaker] += material.surveys[row].speech_seconds
    return dict(sorted(seconds.items()))


def _summary(
    corpora: dict[str, Corpus], material: Material, seconds: dict[str, float], split: Split | None
) -> Iterator[tuple[str, str]]:
    corpus = corpora["gallery"]
    counts = Counter(utterance.speaker for utterance in corpus.utterances)
    sessions = Counter(
        who for who, _ in {(u.speaker, u.session) for u in corpus.utterances if u.session}
    )
    yield "Corpus", corpus.name
    yield "Layout", corpus.layout
    yield "Speakers", f"{len(counts):,}"
    yield "Utterances", f"{counts.total():,}; {_spread(counts.values())} a speaker"
    each = f"{sessions.total():,}; {_spread(sessions[who] for who in counts)} a speaker"
    yield "Sessions", each if sessions else "none named"
    if corpus.embeddings is not None:
        yield "Embeddings", " × ".join(map(str, corpus.embeddings.shape[1:])) + " values each"
    if seconds:
        surveys = [material.surveys[row] for row in material.readable("gallery")]
        lengths = [found.seconds for found in surveys]
        yield "Audio", f"{_duration(sum(lengths))}; {_spread(lengths, ' s')} an utterance"
        yield (
            "Speech",
            f"{_duration(sum(seconds.values()))}; {_spread(seconds.values(), ' s')} a speaker",
        )
        fewest = sorted(seconds, key=seconds.__getitem__)[:3]
        yield "Least speech", ", ".join(f"{who} ({_number(seconds[who])} s)" for who in fewest)
        yield "Sample rates", _tally(f"{found.rate} Hz" for found in surveys)
        yield "Codecs", _tally(found.codec for found in surveys)
    if split:
        tested = len(np.unique(split.labels[split.is_test]))
        sides = (
            f"{split.is_train.sum():,} utterances enrol; {split.is_test.sum():,} test {tested:,}"
        )
        yield "Split", f"{sides} speakers. {DESCRIPTIONS[split.kind]}"
    for role, other in corpora.items():
        if role != "gallery" and other.utterances:
            named = len({utterance.speaker for utterance in other.utterances} - {""})
            size = f"{len(other.utterances):,} utterances of {f'{named:,}' if named else 'unknown'}"
            yield role.capitalize(), f"{other.name} ({other.layout}): {size} speakers"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:,.2f} hours" + f" ({_number(seconds)} s)" * (seconds < 3600)


def _spread(values: Iterable[float], unit: str = "") -> str:
    ranked = sorted(values)
    least, usual, most = map(_number, (ranked[0], median(ranked), ranked[-1]))
    return f"{most}{unit}" if least == most else f"{least} to {most}{unit} (median {usual})"


def _tally(values: Iterable[str]) -> str:
    return ", ".join(f"{value} ({count:,})" for value, count in Counter(values).most_common())
