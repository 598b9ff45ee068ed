"""Understand the commands in a wav.scp that only decode, so that no shell need run them."""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from spkid.corpus.audio import Clip
from spkid.corpus.source import RATES

Change: TypeAlias = Callable[[Clip], Clip]
Step: TypeAlias = tuple[str, list[Change]]  #: what a program reads, and what it does to it

_WORD = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\|])+|\S""")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_QUIET = re.compile(r"\s(?:2>|<)\s*/dev/null(?=\s|\||$)")
_PROGRAM_IN_A_VARIABLE = re.compile(r"^\$\{?\w+\}?/")
_STREAMS = ("-", "/dev/stdin", "/dev/stdout", "pipe:", "pipe:0", "pipe:1")
_LOSSLESS = ("wav", "rif", "sph", "nist", "flac", "aif", "aiff", "au")


class NotUnderstood(Exception):
    """The argument is the word at fault."""


def understand(command: str, locate: Callable[[str], Path]) -> Clip:
    """The clip that a pipeline would give. It has no final bar."""
    stages: list[list[str]] = [[]]
    for word in _WORD.findall(_QUIET.sub("", command)):
        if word == "|":
            stages.append([])
        else:
            stages[-1].append(
                _literal(word if stages[-1] else _PROGRAM_IN_A_VARIABLE.sub("", word))
            )
    clip = None
    for words in stages:
        program = words[0].rpartition("/")[2] if words else "|"
        _require(program in _PROGRAMS, program)
        try:
            source, changes = _PROGRAMS[program](words[1:])
        except (IndexError, OverflowError, ValueError):  # a value is missing, or is no number
            raise NotUnderstood(" ".join(words)) from None
        _require((source in _STREAMS) == (clip is not None), source)
        clip = clip or Clip(locate(source))
        for change in changes:
            clip = change(clip)
    assert clip is not None
    return clip


def _literal(word: str) -> str:
    """A word without its quotes, unless a shell would make something else of it."""
    _require(not re.search(r"""[$`&;<>()*?[{'"\\]|^#""", _QUOTED.sub("_", word)), word)
    return shlex.split(word)[0] if _QUOTED.search(word) else word


def _require(condition: object, word: str) -> None:
    if not condition:
        raise NotUnderstood(word)


def _seconds(text: str) -> float:
    """From 75.5, 1:15.5 or 0:01:15.5."""
    _require(re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text), text)
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


def _trim(start: float, end: float | None) -> Change:
    _require(end is None or end > start, f"{start:g} to {end} s")
    return lambda clip: clip.part(start, end, may_end_early=True)


def _channel(number: int) -> Change:
    def change(clip: Clip) -> Clip:
        is_mono = clip.channel is not None or clip.is_mixed
        _require(number == 0 if is_mono else number >= 0, f"channel {number + 1}")
        return clip if is_mono else replace(clip, channel=number)

    return change


def _channels(text: str) -> Change:
    _require(text == "1", f"{text} channels")
    return lambda clip: replace(clip, is_mixed=clip.channel is None)


def _rate(text: str) -> Change:
    rate = round(float(text.removesuffix("k")) * (1000 if text.endswith("k") else 1))
    _require(RATES[0] <= rate <= RATES[1], text)

    def change(clip: Clip) -> Clip:
        _require(rate <= (clip.rate or rate), text)  # down and then up is a filter
        return replace(clip, rate=rate)

    return change


def _one(files: list[str]) -> str:
    """The input, if the output is the pipe."""
    _require(len(files) == 1 or (len(files) == 2 and files[1] in _STREAMS), " ".join(files))
    return files[0]


def _cat(words: list[str]) -> Step:
    (source,) = words or ["-"]
    _require(source == "-" or not source.startswith("-"), source)
    return source, []


def _sph2pipe(words: list[str]) -> Step:
    files, changes = [], []
    while words:
        word = words.pop(0)
        if word[:2] in ("-f", "-c", "-t"):
            value = word[2:] or words.pop(0)
            if word[1] == "f":
                _require(value in _LOSSLESS, value)
            elif word[1] == "c":
                changes.append(_channel(int(value) - 1))
            else:
                start, end = value.split(":")
                changes.append(_trim(_seconds(start or "0"), _seconds(end) if end else None))
        elif word != "-p":
            _require(word == "-" or not word.startswith("-"), word)
            files.append(word)
    return _one(files), changes


def _flac(words: list[str]) -> Step:
    files, times = [], {}
    while words:
        word = words.pop(0)
        if match := re.fullmatch(r"--(skip|until)=(\d+:[\d.]+)", word):
            times[match[1]] = _seconds(match[2])
        elif word == "-o":
            _require(words.pop(0) == "-", word)
        elif not re.fullmatch(r"-[cdsf]+|--(decode|stdout|(totally-)?silent|force)", word):
            _require(word == "-" or not word.startswith("-"), word)
            files.append(word)
    (source,) = files
    return source, [_trim(times.get("skip", 0.0), times.get("until"))] if times else []


_SOX_OPTIONS = {"type": "t", "rate": "r", "channels": "c", "bits": "b", "encoding": "e"}


def _sox(words: list[str]) -> Step:
    """`sox [options] INPUT [options] OUTPUT [effects]`. The output's options act last."""
    files, options = list[str](), list[dict[str, str]]([{}, {}])
    while len(files) < 2:
        word = words.pop(0)
        name, _, value = word.removeprefix("--").partition("=")
        if word.startswith("--") and name in _SOX_OPTIONS:
            options[len(files)][_SOX_OPTIONS[name]] = value or words.pop(0)
        elif re.match("-[trcbe]", word):
            options[len(files)][word[1]] = word[2:] or words.pop(0)
        elif word in ("-p", "--sox-pipe"):
            files.append("-")
        elif not re.fullmatch(r"-([qDRs2]|V\d?)|--(no-dither|ignore-length)", word):
            _require(word == "-" or not word.startswith("-"), word)
            files.append(word)
    given, wanted = options
    # Given for the input, these override its header or stand in for one.
    _require(not given.keys() & {"r", "c", "b", "e"}, "-" + " -".join(given))
    _require(given.get("t", "wav") in (*_LOSSLESS, "mp3", "ogg", "opus", "sox"), given.get("t", ""))
    _require(wanted.get("t", "wav") in _LOSSLESS, wanted.get("t", ""))
    _require(wanted.get("b", "16") in ("16", "24", "32"), f"-b {wanted.get('b')}")
    _require(wanted.get("e", "s").startswith(("s", "f")), wanted.get("e", ""))
    changes = _sox_effects(words)
    changes += [
        make(wanted[key]) for key, make in (("c", _channels), ("r", _rate)) if key in wanted
    ]
    return _one(files), changes


def _sox_effects(words: list[str]) -> list[Change]:
    changes = []
    while words:
        effect, values = words.pop(0), []
        while words and not words[0][:1].isalpha():
            values.append(words.pop(0))
        if effect == "remix" and values == ["-"]:
            changes.append(_channels("1"))
        elif effect == "remix" and len(values) == 1:
            changes.append(_channel(int(values[0]) - 1))
        elif effect == "channels" and len(values) == 1:
            changes.append(_channels(values[0]))
        elif effect == "rate" and set(values[:-1]) <= {"-m", "-h", "-v"}:
            changes += map(_rate, values[-1:])
        elif effect == "trim" and len(values) in (1, 2):
            start, end = _seconds(values[0].removeprefix("=")), None
            for text in values[1:]:  # a length, or after = a time
                end = _seconds(text[1:]) if text.startswith("=") else start + _seconds(text)
            changes.append(_trim(start, end))
        else:
            _require(effect == "dither" and not values, effect)
    return changes


_FFMPEG_SWITCHES = ("-nostdin", "-hide_banner", "-nostats", "-y", "-vn", "-sn", "-bitexact")
_FFMPEG_HARMLESS = ("-v", "-loglevel", "-threads", "-ab", "-b:a", "-map_metadata")


def _ffmpeg(words: list[str]) -> Step:
    """Options before -i are the input's. The times of those after it count from their result."""
    files, changes, times = [], list[Change](), dict[str, float]()
    while words:
        word = words.pop(0)
        if word in _FFMPEG_SWITCHES:
            continue
        if word == "-i" or word in _STREAMS:
            files.append(words.pop(0) if word == "-i" else word)
            start = times.get("-ss", 0.0)
            end = start + times["-t"] if "-t" in times else times.get("-to")
            changes += [_trim(start, end)] * bool(times)
            times = {}
            continue
        _require(word.startswith("-") and len(files) < 2, word)
        value = words.pop(0)
        if word in ("-ss", "-t", "-to"):
            times[word] = _seconds(value)
        elif word not in _FFMPEG_HARMLESS:
            _require(files or word == "-f", word)
            found = _ffmpeg_option(word, value)
            changes = changes + found if word in ("-ac", "-ar") else found + changes
    _require(len(files) == 2 and "://" not in files[0], "-i")
    return _one(files), changes


def _ffmpeg_option(name: str, value: str) -> list[Change]:
    if name == "-ar":
        return [_rate(value)]
    if name == "-ac":
        return [_channels(value)]
    pattern = {"-map_channel": r"0\.0\.(\d+)", "-af": r"pan=(?:mono|1c)\| ?c0 ?= ?c(\d+)"}.get(name)
    if pattern and (match := re.fullmatch(pattern, value)):
        return [_channel(int(match[1]))]
    is_codec = name in ("-acodec", "-c:a", "-codec:a") and re.fullmatch(
        r"pcm_[sf](16|24|32)le", value
    )
    _require(is_codec or (name == "-f" and value in _LOSSLESS), f"{name} {value}")
    return []


_PROGRAMS: dict[str, Callable[[list[str]], Step]] = {
    "cat": _cat,
    "ffmpeg": _ffmpeg,
    "flac": _flac,
    "sox": _sox,
    "sph2pipe": _sph2pipe,
    "wav-copy": lambda words: _cat([_one(words)]),
}
