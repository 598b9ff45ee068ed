"""Kaldi data directories: wav.scp, utt2spk and, if present, segments."""

from pathlib import Path

from spkid.corpus.audio import Clip
from spkid.corpus.fields import locate, parse_span
from spkid.corpus.model import Corpus, Utterance
from spkid.errors import SpkidError, first_few
from spkid.text import read_text


def read_kaldi(folder: Path, labelled: bool = True, run_commands: bool = False) -> Corpus:
    """Read a data directory. With segments, each recording is a session."""
    files = {}
    for recording, (where, (entry,)) in _read_list(folder / "wav.scp", "recording path").items():
        if entry.endswith("|"):
            raise SpkidError(f"{where}: spkid runs no commands; name the audio file itself")
        files[recording] = locate(entry.strip('"'), folder, Path())

    sounds: dict[str, tuple[Clip, str | None]] = {}
    listing = folder / "segments"
    if listing.exists():
        segments = _read_list(listing, "utterance recording start end")
        for name, (where, (recording, start, end)) in segments.items():
            if recording not in files:
                raise SpkidError(f"{where}: the recording '{recording}' is not in wav.scp")
            sounds[name] = Clip(files[recording], *parse_span(start, end, where)), recording
    else:
        listing = folder / "wav.scp"
        sounds = {name: (Clip(file), None) for name, file in files.items()}

    speakers = {name: ("", [""]) for name in sounds}
    if labelled or (folder / "utt2spk").exists():
        speakers = _read_list(folder / "utt2spk", "utterance speaker")
    if lacking := sounds.keys() - speakers.keys():
        raise SpkidError(f"{folder / 'utt2spk'}: no speaker for {first_few(sorted(lacking))}")
    if lacking := speakers.keys() - sounds.keys():
        raise SpkidError(f"{listing}: no audio for {first_few(sorted(lacking))}")
    utterances = [
        Utterance(f"{folder}: {name}", speakers[name][1][0], session, sound=clip, name=name)
        for name, (clip, session) in sounds.items()
    ]
    return Corpus(folder.absolute().name, "Kaldi data directory", utterances)


def _read_list(path: Path, form: str) -> dict[str, tuple[str, list[str]]]:
    """Each line's place and fields, by its first field. Only a path may hold spaces."""
    count = len(form.split())
    entries: dict[str, tuple[str, list[str]]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        fields = line.strip().split(maxsplit=count - 1 if form.endswith("path") else -1)
        if not fields:
            continue
        if len(fields) != count:
            raise SpkidError(f"{where}: expected '{form}', found '{line.strip()[:80]}'")
        if fields[0] in entries:
            raise SpkidError(f"{where}: '{fields[0]}' is listed twice")
        entries[fields[0]] = where, fields[1:]
    return entries
