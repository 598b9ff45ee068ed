"""Find a corpus's phone labels, and give each utterance its own."""

import math
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from spkid.corpus.audio import open_audio
from spkid.corpus.folders import is_passed_over
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.names import Names
from spkid.corpus.phones.formats import SUFFIXES, read_ctm, read_labels
from spkid.corpus.phones.model import Alignment, Phones
from spkid.corpus.sound import Span
from spkid.corpus.synthetic import SyntheticUtterance
from spkid.errors import SpkidError, first_few

_CHANNELS = {"a": 0, "1": 0, "b": 1, "2": 1}


@dataclass
class Labelling:
    """The labels of some of a corpus's utterances."""

    source: str  #: in words
    #: By utterance id, with whether the times count from its recording's start and not its own.
    alignments: dict[str, tuple[Alignment, bool]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  #: labelled names that the corpus lacks

    def has(self, utterance: Utterance) -> bool:
        return isinstance(utterance.sound, SyntheticUtterance) or utterance.id in self.alignments

    def add(self, utterance: Utterance, alignment: Alignment, of_recording: bool) -> None:
        first, _ = self.alignments.setdefault(utterance.id, (alignment, of_recording))
        if first is not alignment:
            raise SpkidError(
                f"{alignment.path}, line {alignment.lines[0]}: {utterance.id} is already labelled "
                f"by {first.path}, line {first.lines[0]}; remove one of the two"
            )

    def phones(self, utterance: Utterance, seconds: float, rate: int) -> Phones:
        """The segments of an utterance that is so long, if they fit its audio."""
        if isinstance(utterance.sound, SyntheticUtterance):
            return Phones(*utterance.sound.phones())
        (alignment, of_recording), span = self.alignments[utterance.id], _span(utterance)
        start, whole = 0.0, seconds
        if of_recording:
            start = span.start
            whole = start + seconds if span.end is None else _length(span.recording)
        times, labels = alignment.in_seconds(whole, rate, str(span.recording))
        is_inside = np.abs(times.mean(axis=1) - start - seconds / 2) < seconds / 2
        return Phones(np.clip(times[is_inside] - start, 0, seconds), labels[is_inside])


def _span(utterance: Utterance) -> Span:
    span = utterance.sound.span() if utterance.sound else None
    return span or Span(utterance.id, 0.0, None, None)


def _length(recording: Path | str) -> float:
    if not isinstance(recording, Path):  # a command
        return math.inf
    with open_audio(recording) as source:
        return source.frames / source.rate


def find_labels(corpus: Corpus, home: Path, given: Path | None, tier: str | None) -> Labelling:
    """Those in `given`, a file or a folder; or else those beside the audio or in `home`."""
    if corpus.synthetic and not given:
        return Labelling("the synthesiser's own")
    if given:
        if not given.exists():
            raise SpkidError(f"{given}: no such file or folder")
        found = _in_folder(corpus, given, tier) if given.is_dir() else _in_files(corpus, [given])
    else:
        lists = _lists(home if home.is_dir() else home.parent)
        is_named = any("phon" in path.name.lower() for path in lists)
        found = _in_files(corpus, lists) if is_named else _beside(corpus, tier)
        found = found if found.alignments or not lists else _in_files(corpus, lists)
    if found.strays and not found.alignments:
        raise SpkidError(
            f"{found.source}: {corpus.name} has no audio for {first_few(found.strays, 3)}; "
            "name labels as their audio files are named, without the extension, or as Kaldi does"
        )
    if not found.alignments:
        raise SpkidError(
            f"{given or home}: found no phone labels; put a .PHN, .TextGrid or .lab file beside "
            "each recording or phones.ctm in the corpus's folder, or name them with --labels"
        )
    return found


def _lists(folder: Path) -> list[Path]:
    """A folder's CTM file of phones; or else its subfolders', such as train's and test's."""
    files = [f for f in sorted(folder.iterdir()) if not is_passed_over(f.name)]
    lists = [file for file in files if file.suffix.lower() == ".ctm"]
    phones = [file for file in lists if "phon" in file.name.lower()]
    lists = phones or [file for file in lists if "word" not in file.name.lower()]
    if len(lists) > 1:
        names = first_few(file.name for file in lists)
        raise SpkidError(f"{folder}: any of {names} could hold the phones; name one with --labels")
    return lists or [f / "phones.ctm" for f in files if os.path.isfile(f / "phones.ctm")]  # noqa: PTH113


def _beside(corpus: Corpus, tier: str | None) -> Labelling:
    @cache
    def listing(folder: Path) -> dict[tuple[str, str], Path]:
        files = sorted(folder.iterdir()) if os.path.isdir(folder) else []  # noqa: PTH112
        return {(file.stem, file.suffix.lower()): file for file in files}

    found, read = Labelling("the files beside the audio"), cache(read_labels)
    for utterance in corpus.utterances:
        if isinstance(audio := _span(utterance).recording, Path):
            keys = [(stem, suffix) for suffix in SUFFIXES for stem in (audio.stem, audio.name)]
            for file in [*filter(None, map(listing(audio.parent).get, keys))][:1]:
                found.add(utterance, read(file, tier), of_recording=True)
    return found


class _Index:
    """Utterances by what a label file may call them or their recording."""

    def __init__(self, corpus: Corpus) -> None:
        self._utterances = corpus.utterances
        self._names = Names([u.name or "" for u in corpus.utterances])
        self._paths = Names([str(_span(u).recording) for u in corpus.utterances])
        # Kaldi's name for a recording that it has cut into segments.
        self._recordings = Names([u.session or "" if u.name else "" for u in corpus.utterances])

    def find(self, name: str, where: str) -> tuple[list[Utterance], bool]:
        """The utterances, and whether the name is their recording's."""
        if rows := self._names.exact(name):
            return [self._utterances[row] for row in rows], False
        rows = self._recordings.exact(name) or self._paths.find(name)
        if not rows and "_" in name:  # Kaldi's recipe calls TIMIT's MDAB0/SI1039.WAV MDAB0_SI1039
            rows = self._paths.find(name.replace("_", "/"))
        found = [self._utterances[row] for row in rows]
        if len(files := dict.fromkeys(_span(utterance).recording for utterance in found)) > 1:
            raise SpkidError(
                f"{where}: '{name}' could be any of {first_few(files, 3)}; add its folder's name"
            )
        return found, True


def _in_files(corpus: Corpus, paths: list[Path]) -> Labelling:
    found, index = Labelling(first_few(dict.fromkeys(p.name for p in paths))), _Index(corpus)
    for path in paths:
        if path.suffix.lower() in SUFFIXES:
            raise SpkidError(f"{path}: labels only one recording; give --labels its folder")
        alignments, channels = read_ctm(path), defaultdict(list)
        for name, channel in alignments:
            channels[name].append(channel)
        for (name, channel), alignment in alignments.items():
            utterances, of_recording = index.find(name, f"{path}, line {alignment.lines[0]}")
            found.strays += [name] * (not utterances)
            if len({_span(u).channel for u in utterances}) > 1 or channels[name][1:]:
                side = _CHANNELS.get(channel.lower())
                if side is None or None in (_span(u).channel for u in utterances):
                    raise SpkidError(
                        f"{path}, line {alignment.lines[0]}: cannot tell which speech is channel "
                        f"'{channel}' of {name}; name channels A and B, here and in the corpus"
                    )
                utterances = [u for u in utterances if _span(u).channel == side]
            for utterance in utterances:
                found.add(utterance, alignment, of_recording)
    return found


def _in_folder(corpus: Corpus, folder: Path, tier: str | None) -> Labelling:
    """Files are matched with audio by the longest end of their paths that matches any."""
    found, index = Labelling(f"the folder {folder.name}"), _Index(corpus)
    listed = sorted(folder.rglob("*"))
    files = {
        parts: file
        for suffix in reversed(SUFFIXES)
        for file in listed
        if file.suffix.lower() == suffix
        and not any(map(is_passed_over, parts := file.relative_to(folder).with_suffix("").parts))
    }
    stems = Counter(parts[-1] for parts in files)
    for parts, file in files.items():
        # A name alone could give one speaker's labels to another who has a file of that name.
        names = ["/".join(parts[first:]) for first in range(max(len(parts) - 1, 1))]
        for name in names + [parts[-1]] * (stems[parts[-1]] == 1):
            utterances, of_recording = index.find(name, str(file))
            if utterances:
                alignment = read_labels(file, tier)
                break
        else:
            found.strays.append(file.name)
        for utterance in utterances:
            found.add(utterance, alignment, of_recording)
    return found if files else _in_files(corpus, _lists(folder))
