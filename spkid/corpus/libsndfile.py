"""Decode with libsndfile, which is fast, seeks exactly, and forgives too much.

It reads a file that is cut short as if it were whole, so we check what it passes over.
"""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from spkid.compute import Array
from spkid.corpus.source import Source, check_limits, damaged, lacking
from spkid.errors import SpkidError

_CODECS = {
    **dict.fromkeys(("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"), "PCM"),
    **dict.fromkeys(("PCM_S8", "PCM_U8"), "8-bit PCM"),
    **dict.fromkeys(("ALAC_16", "ALAC_20", "ALAC_24", "ALAC_32"), "ALAC"),
    **{"ULAW": "mu-law", "ALAW": "A-law", "OPUS": "Opus", "VORBIS": "Vorbis"},
}
# In its log, of the audio's size in WAV, AIFF and AU, and of the whole file's in W64 and RF64.
_SIZES = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M)
_RIFF_SIZES = re.compile(r"^RIF[FX] : (\d+) \(should be (\d+)\)", re.M)
_UNKNOWN_SIZES = (range(0x7F00_0000, 0x8000_0100), range(0xFFFF_0000, 2**32))  # as pipes write them
_SLACK = 64  # bytes: some writers count the header as audio
_MALFORMED = 3  # its error code
_PAGE = 65_307  # bytes, at most, in Ogg


class _Onward(soundfile.SoundFile):
    """After each read, soundfile would seek to where it is, and so decode some Opus twice."""

    def seekable(self) -> bool:
        return False


class Libsndfile:
    """`second` opens the file with another decoder."""

    def __init__(self, sound: soundfile.SoundFile, second: Callable[[], Source]) -> None:
        self._sound, self._second = sound, second
        self.rate, self.channels, self.frames = sound.samplerate, sound.channels, sound.frames
        self.codec = _CODECS.get(sound.subtype, sound.subtype.replace("_", " "))
        if (sound.format, self.codec) == ("FLAC", "PCM"):
            self.codec = "FLAC"

    def read(self, first: int, lengths: Sequence[int]) -> Iterator[Array]:
        done = 0
        try:
            if first:
                self._sound.seek(first)
            for length in lengths:
                samples = self._sound.read(length, "float32", always_2d=True)
                is_ogg = self.codec in ("Opus", "Vorbis")
                if len(samples) < length or (is_ogg and "reports a hole" in self._sound.extra_info):
                    raise damaged("some of its audio is missing")
                yield samples
                done += 1
        except soundfile.LibsndfileError as error:
            if self.codec != "Opus":
                raise damaged(error.error_string.removeprefix("Error : ").rstrip(".")) from error
            yield from self._read_again(first + sum(lengths[:done]), lengths[done:])

    def _read_again(self, first: int, lengths: Sequence[int]) -> Iterator[Array]:
        """libsndfile gives up on Opus whose times are a little off, as in joined files."""
        with closing(self._second()) as source:
            step = source.rate // self.rate
            ends = np.minimum(step * np.cumsum([first, *lengths]), source.frames)
            blocks = source.read(int(ends[0]), np.diff(ends).tolist())
            for length, block in zip(lengths, blocks, strict=True):
                samples = soxr.resample(block, source.rate, self.rate)
                yield np.pad(samples, [(0, length - len(samples)), (0, 0)])

    def close(self) -> None:
        self._sound.close()


def open_libsndfile(file: BinaryIO, head: bytes, second: Callable[[], Source]) -> Libsndfile | None:
    """None for what FFmpeg reads better."""
    # Of MP3 it guesses the length and stops there, and it seeks by reading from the start.
    if head.startswith(b"\xff") or _is_tagged_mp3(file, head):
        return None
    if head.startswith(b"OggS") and not _is_one_ogg_stream(file, head):
        return None
    file.seek(0)
    try:
        # With no name to go by, it cannot take an unknown file for headerless audio.
        sound = _Onward(os.dup(file.fileno()) if isinstance(file, io.FileIO) else file)
    except soundfile.LibsndfileError as error:
        if head.startswith(b"caff") and error.code == _MALFORMED:  # FFmpeg would not notice
            raise damaged("its header does not fit it") from error
        return None
    try:
        _check_size(sound.extra_info)
        can_seek = soundfile.SoundFile.seekable(sound)
        if can_seek and 0 < sound.frames < 2**62 and "MPEG" not in sound.subtype:
            check_limits(sound.frames, sound.samplerate)
            return Libsndfile(sound, second)
    except SpkidError:
        sound.close()
        raise
    sound.close()
    return None


def open_aurora(file: BinaryIO) -> Libsndfile:
    """Aurora-2's files have no header: they are big-endian 16-bit samples at 8 kHz."""
    if file.read(4) in (b"RIFF", b"NIST", b"fLaC"):
        raise SpkidError("is named as Aurora-2's raw audio, but has a header; change its extension")
    file.seek(0)
    sound = _Onward(os.dup(file.fileno()), "r", 8000, 1, "PCM_16", "BIG", "RAW")
    return Libsndfile(sound, lambda: open_aurora(file))


def _check_size(log: str) -> None:
    """The log has a limit, so many tags can push the audio's own size out of it."""
    if sizes := _SIZES.search(log) or ("\ndata : " not in log and _RIFF_SIZES.search(log)):
        stated, found = map(int, sizes.groups())
        is_known = stated < 2**62 and not any(stated in sizes for sizes in _UNKNOWN_SIZES)
        if is_known and stated > found + _SLACK:
            raise lacking(found, stated)


def _is_tagged_mp3(file: BinaryIO, head: bytes) -> bool:
    if not head.startswith(b"ID3"):
        return False
    file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])))
    return file.read(4) != b"fLaC"


def _is_one_ogg_stream(file: BinaryIO, head: bytes) -> bool:
    """Of several, libsndfile would read the first. The last page shows that, and any cut."""
    file.seek(max(file.seek(0, os.SEEK_END) - _PAGE, 0))
    tail = file.read(_PAGE)
    page = tail[max(tail.rfind(b"OggS\0"), 0) :]
    if not page.startswith(b"OggS") or len(page) < 27:
        raise damaged("its last page is missing")
    spare = len(page) - 27 - page[26] - sum(page[27 : 27 + page[26]])
    is_marked_last = page[5] & 4  # recorders often leave this out
    if spare < 0 or (spare and not is_marked_last):
        raise damaged("its last page is not whole")
    return page[14:18] == head[14:18]  # the streams' serial numbers
