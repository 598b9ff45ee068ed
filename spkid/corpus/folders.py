"""Folders of audio, whose paths say who is speaking."""

import os
import re
import unicodedata
from pathlib import Path

from spkid.corpus.audio import Clip
from spkid.corpus.fields import DIGITS, SPLITS
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.source import SUFFIXES
from spkid.errors import SpkidError, first_few

# Public corpora whose speaker is not the first folder, by the ends of their paths.
_LAYOUTS = {
    "LibriSpeech": r"(?P<speaker>\d+)/(?P<session>\d+)/(?P=speaker)[-_](?P=session)[-_][\d_]+",
    "VoxCeleb": r"(?P<speaker>id\d{5})/(?P<session>[\w-]{11})/\d+",
    "TIMIT": r"(?i:dr\d/(?P<speaker>[fm][a-z]{3}\d)/s[aix]\d+)",
    "Speech Commands": r"(?P<speaker>[0-9a-f]{8})_nohash_\d+",
    "Aurora-2": r"(?P<speaker>[FM][A-Z]{2})_(?P<digits>[1-9OZ]{1,7})[AB]",
}
_SPOKEN = dict(zip("OZ123456789", ("oh", *DIGITS), strict=True))
_PLAIN = re.compile(r"(?P<speaker>[^/]+)/(?:(?P<session>[^/]+)/)?.+", re.DOTALL)
# Not "dev" or "val", which are people's names too.
_SUBSET = re.compile(
    r"(?i)(train|test|eval|enroll?)(ing|ment|uation)?([-_][a-z].*)?|dev[-_](clean|other)"
)
_NOT_SPEECH = {"__MACOSX", "_background_noise_", "@eaDir", "$RECYCLE.BIN", "lost+found"}
# Audio with no header. It is listed, and then named as unreadable.
_RAW = {".pcm", ".raw", ".ul", ".al", ".ulaw", ".alaw", ".gsm"}
_MAGIC = re.compile(
    rb"(RIF[FX]|RF64)....WAVE|riff\x2e\x91|fLaC|OggS|NIST_1A|ajkg|FORM....AIF|\.snd\0|caff\0"
    rb"|ID3[\x02-\x04]|\xff[\xe2\xe3\xf0-\xf3\xf9-\xfb]|....ftyp(M4A|mp4|iso|3gp|dash)|#!AMR"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75",
    re.DOTALL,
)


def read_folders(root: Path, labelled: bool) -> Corpus:
    """Read `speaker/audio`, `speaker/session/.../audio`, or a known public layout."""
    files = audio_files(root)
    if not files:
        raise SpkidError(
            f"{root}: no audio files, manifest.csv, wav.scp or xvector.scp; "
            "expected speaker/…/audio.wav"
        )
    inner = [file.relative_to(root).as_posix() for file in files]
    # With labels, `load_corpus` has already read a train and a test folder apart.
    subsets = [path.partition("/")[0] if "/" in path and not labelled else "" for path in inner]
    subsets = [name if _SUBSET.fullmatch(name) else "" for name in subsets]
    layout, matches = _public_layout(root, files, labelled) or (
        "speaker folders",
        [_PLAIN.fullmatch(p[len(s) :].lstrip("/")) for p, s in zip(inner, subsets, strict=True)],
    )
    if labelled and not all(matches):
        loose = first_few(path for path in inner if "/" not in path)
        raise SpkidError(f"{root}: put each file in a folder named for its speaker: {loose}")
    utterances = []
    for file, match, subset in zip(files, matches, subsets, strict=True):
        found = match.groupdict() if match else {}
        speaker = unicodedata.normalize("NFC", found.get("speaker", ""))
        if labelled and _SUBSET.fullmatch(speaker):
            raise SpkidError(
                f"{root}: the folder '{speaker}' looks like a subset and not a speaker; "
                "name a split's folders train and test, or write a manifest"
            )
        split = None if layout == "TIMIT" else SPLITS.get(subset.lower())
        sound = Clip(file.absolute())
        text = " ".join(_SPOKEN[digit] for digit in found.get("digits", "")) or None
        session = found.get("session")
        utterances.append(Utterance(str(file), speaker, session, split, sound, text=text))
    return Corpus(root.resolve().name, layout if any(matches) else "audio files", utterances)


def _public_layout(
    root: Path, files: list[Path], labelled: bool
) -> tuple[str, list[re.Match[str] | None]] | None:
    paths = [os.path.abspath(file).replace(os.sep, "/") for file in files]  # noqa: PTH100
    for layout, pattern in _LAYOUTS.items():
        matches = list(map(re.compile(rf"/{pattern}(\.\w+)?$").search, paths))
        if 4 * sum(map(bool, matches)) < len(files):
            continue
        # Read as plain folders, its subsets or words would become the speakers.
        if labelled and not all(matches):
            odd = (file.relative_to(root) for file, m in zip(files, matches, strict=True) if not m)
            raise SpkidError(
                f"{root}: looks like {layout}, but these files do not fit it: {first_few(odd)}; "
                "move them, or write a manifest"
            )
        return layout, matches
    return None


def is_timit(root: Path) -> bool:
    """Whether this holds TIMIT, whose TRAIN and TEST are different speakers and so no split."""
    return any(root.glob("[Tt][Rr][Aa][Ii][Nn]/[Dd][Rr][1-8]"))


def is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _NOT_SPEECH


def audio_files(root: Path) -> list[Path]:
    """In a fixed order, without hidden files. A folder is read once, by its own name first."""

    def refuse(error: OSError) -> None:
        raise SpkidError(f"{error.filename}: {error.strerror}")

    files, seen, tops = [], {root.resolve()}, [root]
    for top in tops:  # grows: links wait until every real folder has been seen
        real = top.resolve()
        is_loop = any(inner.resolve().is_relative_to(real) for inner in (root, top.parent))
        if top is not root and (real in seen or is_loop):
            continue
        seen.add(real)
        for name, folders, names in os.walk(top, onerror=refuse):
            folder, wanted = Path(name), []
            for child in sorted(child for child in folders if not is_passed_over(child)):
                if (folder / child).is_symlink():
                    tops.append(folder / child)
                elif (inner := real / (folder / child).relative_to(top)) not in seen:
                    seen.add(inner)
                    wanted.append(child)
            folders[:] = wanted
            files += [folder / n for n in names if not is_passed_over(n) and is_audio(folder / n)]
    return sorted(files)


def is_audio(path: Path) -> bool:
    """By its extension or, since one may be wrong or absent, by its first bytes."""
    if path.suffix.lower() in SUFFIXES or path.suffix.lower() in _RAW:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb", buffering=0) as file:
            return bool(_MAGIC.match(file.read(16)))
    except OSError:
        return False
