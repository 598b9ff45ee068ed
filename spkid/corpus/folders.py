"""Folders of audio, whose paths say who is speaking."""

import os
import re
import unicodedata
from pathlib import Path

from spkid.corpus.audio import SUFFIXES, Clip
from spkid.corpus.model import Corpus, Utterance
from spkid.errors import SpkidError, first_few

# Public corpora whose speaker is not the first folder, by the ends of their paths.
_LAYOUTS = {
    "LibriSpeech": r"(?P<speaker>\d+)/(?P<session>\d+)/(?P=speaker)[-_](?P=session)[-_][\d_]+\.\w+",
    "VoxCeleb": r"(?P<speaker>id\d{5})/(?P<session>[\w-]{11})/\d+\.\w+",
    "TIMIT": r"(?i:dr\d/(?P<speaker>[fm][a-z]{3}\d)/s[aix]\d+\.wav)",
    "Speech Commands": r"(?P<speaker>[0-9a-f]{8})_nohash_\d+\.\w+",
}
_PLAIN = re.compile(r"(?P<speaker>[^/]+)/(?:(?P<session>[^/]+)/)?.+", re.DOTALL)
# Not "dev" or "val", which are people's names too.
_SUBSET = re.compile(
    r"(?i)(train|test|eval|enroll?)(ing|ment|uation)?([-_][a-z].*)?|dev[-_](clean|other)"
)
_NOT_SPEECH = {"__MACOSX", "_background_noise_"}


def read_folders(root: Path, labelled: bool) -> Corpus:
    """Read `speaker/audio`, `speaker/session/.../audio`, or a known public layout."""
    files = _audio_files(root)
    if not files:
        raise SpkidError(
            f"{root}: no audio files, manifest.csv or wav.scp; expected speaker/…/audio.wav"
        )
    for layout, pattern in _LAYOUTS.items():
        matches = [re.search(rf"/{pattern}$", file.absolute().as_posix()) for file in files]
        if all(matches):
            break
        # Read as plain folders, its subsets or words would become the speakers.
        if labelled and 4 * sum(map(bool, matches)) >= len(files):
            odd = (file.relative_to(root) for file, m in zip(files, matches, strict=True) if not m)
            raise SpkidError(
                f"{root}: looks like {layout}, but these files do not fit it: {first_few(odd)}; "
                "move them, or write a manifest"
            )
    else:
        layout = "speaker folders"
        matches = [_PLAIN.fullmatch(file.relative_to(root).as_posix()) for file in files]
    utterances = []
    for file, match in zip(files, matches, strict=True):
        if not labelled and (match is None or _SUBSET.fullmatch(match["speaker"])):
            utterances.append(Utterance(str(file), "", sound=Clip(file.absolute())))
            continue
        if match is None:
            loose = first_few(file.name for file in files if file.parent == root)
            raise SpkidError(f"{root}: put each file in a folder named for its speaker: {loose}")
        speaker = unicodedata.normalize("NFC", match["speaker"])
        if _SUBSET.fullmatch(speaker):
            raise SpkidError(
                f"{root}: the folder '{speaker}' looks like a subset and not a speaker; "
                "name a split's folders train and test, or write a manifest"
            )
        session = match.groupdict().get("session")
        utterances.append(Utterance(str(file), speaker, session, sound=Clip(file.absolute())))
    return Corpus(root.resolve().name, layout, utterances)


def is_timit(root: Path) -> bool:
    """Whether this holds TIMIT, whose TRAIN and TEST are different speakers and so no split."""
    return any(root.glob("[Tt][Rr][Aa][Ii][Nn]/[Dd][Rr][1-8]"))


def _audio_files(root: Path) -> list[Path]:
    """In a fixed order, without hidden files, and visiting a linked folder only once."""

    def refuse(error: OSError) -> None:
        raise SpkidError(f"{error.filename}: {error.strerror}")

    files, seen = [], {root.resolve()}
    for name, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        folder, wanted = Path(name), []
        for child in sorted(folders, key=lambda child: ((folder / child).is_symlink(), child)):
            real = (folder / child).resolve()
            is_loop = folder.resolve().is_relative_to(real)
            if not (child.startswith(".") or child in _NOT_SPEECH or real in seen or is_loop):
                seen.add(real)
                wanted.append(child)
        folders[:] = wanted
        files += [
            folder / name
            for name in names
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES
        ]
    return sorted(files)
