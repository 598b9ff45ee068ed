"""Kaldi data directories: wav.scp, utt2spk and, if present, segments and text."""

import os
import re
import uuid
from dataclasses import replace
from pathlib import Path

from spkid.corpus.audio import Clip, named, needs_sph2pipe
from spkid.corpus.fields import locate, parse_span
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.pipes import NotUnderstood, understand
from spkid.corpus.shell import Command
from spkid.errors import SpkidError, first_few
from spkid.text import read_lines

SEGMENTS = "utterance recording start end [channel]"
DEPTH = 4  # of a data directory below its recipe's root, at most, as in dump/raw/org/train


def read_kaldi(folder: Path, labelled: bool = True, run_commands: bool = False) -> Corpus:
    """Read a data directory. With segments, each recording is a session.

    Unless `labelled`, utt2spk may be absent. With `run_commands`, a shell runs those commands of
    wav.scp that we cannot carry out ourselves.
    """
    listing, reader = folder / "wav.scp", _Recordings(folder, run_commands)
    recordings = {
        name: reader.read(entry, where)
        for name, (where, (entry,)) in read_list(listing, "recording path").items()
    }
    sounds: dict[str, tuple[Clip | Command, str | None]] = {}
    if os.path.lexists(folder / "segments"):
        listing = folder / "segments"
        segments = read_list(listing, SEGMENTS)
        for name, (where, (recording, *fields)) in segments.items():
            if recording not in recordings:
                raise SpkidError(f"{where}: the recording '{recording}' is not in wav.scp")
            sounds[name] = _segment(recordings[recording], fields, where), recording
    else:
        sounds = {name: (sound, None) for name, sound in recordings.items()}

    speakers = dict.fromkeys(sounds, "")
    if labelled or (folder / "utt2spk").exists():
        entries = read_list(folder / "utt2spk", "utterance speaker")
        speakers = {name: speaker for name, (_, (speaker,)) in entries.items()}
    if lacking := sounds.keys() - speakers.keys():
        raise SpkidError(f"{folder / 'utt2spk'}: no speaker for {first_few(sorted(lacking))}")
    if lacking := speakers.keys() - sounds.keys():
        raise SpkidError(f"{listing}: no audio for {first_few(sorted(lacking))}")
    text = folder / "text" if os.path.lexists(folder / "text") else None
    utterances = [
        Utterance(f"{folder}: {name}", speakers[name], session, sound=sound, name=name, text=text)
        for name, (sound, session) in sorted(sounds.items())
    ]
    return Corpus(folder.absolute().name, "Kaldi data directory", utterances)


class _Recordings:
    """Paths count from the data directory, the working folder, or the recipe's root above."""

    def __init__(self, folder: Path, run_commands: bool) -> None:
        above = [*folder.absolute().parents[:DEPTH], *folder.resolve().parents[:DEPTH]]
        self._folders = list(dict.fromkeys([folder.absolute(), Path.cwd(), *above]))
        self._run_commands, self._reading = run_commands, uuid.uuid4().hex

    def read(self, entry: str, where: str) -> Clip | Command:
        if not entry.endswith("|"):
            return Clip(self._file(entry, where))
        command = entry.removesuffix("|").strip()
        try:
            with named(where):
                clip = understand(command, self._locate)
            if not (self._run_commands and "sph2pipe" in command and needs_sph2pipe(clip.path)):
                return clip
        except NotUnderstood as error:
            if not self._run_commands:
                raise SpkidError(
                    f"{where}: spkid reads plain decoding commands itself, but not '{error}'; "
                    "if you trust this file, --run-commands lets a shell run it"
                ) from None
        return Command(command, Clip(self._home(command)), self._reading)

    def _file(self, entry: str, where: str) -> Path:
        is_quoted = len(entry) > 2 and entry[0] == entry[-1] in "\"'"
        if re.match(r"(\S*/)?(sox|ffmpeg|flac|sph2pipe) .*(?<!\S)-(\w+ |$)", entry):
            raise SpkidError(f"{where}: a command must end with |")
        if re.search(r"\.ark:\d+$", entry):
            raise SpkidError(
                f"{where}: spkid reads no audio from inside an archive; list the audio files"
            )
        return self._locate(entry[1:-1] if is_quoted else entry)

    def _locate(self, text: str) -> Path:
        found = locate(text, self._folders[0])
        return found if os.path.isfile(found) else locate(text, *self._folders)  # noqa: PTH113

    def _home(self, command: str) -> Path:
        """Where a command runs: the working folder, unless another holds more of what it names."""
        words = [word.strip("\"'") for word in command.split() if "." in word or "/" in word]
        folders = [Path.cwd(), *self._folders]
        return max(folders, key=lambda f: sum(os.path.isfile(f / word) for word in words))  # noqa: PTH113


def _segment(recording: Clip | Command, fields: list[str], where: str) -> Clip | Command:
    """A fifth column names a channel, from 0, as Kaldi's extract-segments reads it."""
    clip = recording if isinstance(recording, Clip) else recording.clip
    span = parse_span(fields[0], fields[1], where)
    with named(where):
        clip = clip.part(*span)
        for text in fields[2:]:
            is_mono = clip.channel is not None or clip.is_mixed
            if not re.fullmatch("0" if is_mono else "[0-9]{1,2}", text):
                raise SpkidError(f"its recording has no channel '{text}'; they count from 0 here")
            clip = clip if is_mono else replace(clip, channel=int(text))
    return clip if isinstance(recording, Clip) else replace(recording, clip=clip)


def read_list(path: Path, form: str) -> dict[str, tuple[str, list[str]]]:
    """Each line's place and fields, by its first field.

    Only a path or words may hold spaces, and a field in brackets may be absent.
    """
    most, has_rest = len(form.split()), form.endswith(("path", "[words]"))
    counts = range(most - form.count("["), most + 1)
    entries: dict[str, tuple[str, list[str]]] = {}
    for number, line in read_lines(path):
        where = f"{path}, line {number}"
        fields = line.split(maxsplit=most - 1 if has_rest else -1)
        if len(fields) not in counts:
            expected = form.partition(" [")[0]
            raise SpkidError(f"{where}: expected '{expected}', found '{line[:80]}'")
        if fields[0] in entries:
            raise SpkidError(f"{where}: '{fields[0]}' is listed twice")
        entries[fields[0]] = where, fields[1:]
    return entries
