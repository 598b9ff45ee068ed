"""Read a stretch of an audio file."""

import io
import os
import re
import stat
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import soxr

from spkid.corpus.channels import choose_channel
from spkid.corpus.libsndfile import open_aurora, open_libsndfile
from spkid.corpus.sound import Piece, Sound, Span, piece_lengths
from spkid.corpus.source import Source, lacking
from spkid.errors import SpkidError

END_SLACK = 0.5  # seconds by which a segment may overrun its file, as in Kaldi
_HEAD = 4096  # bytes
_MU_LAW_SHORTEN = re.compile(rb"NIST_1A(?s:.*)\nsample_coding .*(ulaw|mu-law).*shorten")


@dataclass(frozen=True, slots=True)
class Clip(Sound):
    """Seconds `start` to `end` of a file. Channels count from 0.

    Without a channel, the talker's is taken, and two talkers are an error.
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    rate: int | None = None  #: to resample to
    is_mixed: bool = False  #: whether to take the channels' mean in the place of the talker's
    may_end_early: bool = False  #: whether a file that is shorter than `end` is no error

    def identity(self) -> object:
        span = float(self.start), self.end and float(self.end), self.may_end_early
        return "clip", span, self.channel, self.rate, self.is_mixed

    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def span(self) -> Span:
        return Span(self.path, self.start, self.end, self.channel)

    def part(self, start: float, end: float | None, may_end_early: bool = False) -> Self:
        """Seconds `start` to `end` of this clip."""
        first = self.start + start
        if self.end is not None:
            if first >= self.end or (
                not may_end_early and self.start + (end or 0) > self.end + END_SLACK
            ):
                raise _past_the_end(start, end, self.end - self.start)
            if end is None or self.start + end > self.end:
                return replace(self, start=first)
        return replace(self, start=first, end=end and self.start + end, may_end_early=may_end_early)

    def decode(self) -> Iterator[Piece]:
        with open_audio(self.path) as source:
            yield from self.pieces_of(source)

    def pieces_of(self, source: Source) -> Iterator[Piece]:
        """This stretch of a recording that is already open."""
        if (self.channel or 0) >= source.channels:
            wanted = chr(ord("A") + (self.channel or 0))
            raise SpkidError(f"has {source.channels} channel(s), so no channel {wanted}")
        first, last = self._bounds(source.frames, source.rate)
        lengths, rate = piece_lengths(last - first, source.rate), self.rate or source.rate
        channel, is_open = self.channel, self.channel is None and source.channels > 1
        resampler = soxr.ResampleStream(source.rate, rate, 1) if rate != source.rate else None
        for number, block in enumerate(source.read(first, lengths), 1):
            if not np.isfinite(block).all():
                raise SpkidError("holds samples that are NaN or infinite")
            if is_open:
                channel = choose_channel(block, source.rate, channel)
            samples = block.mean(axis=1) if is_open and self.is_mixed else block[:, channel or 0]
            samples = np.ascontiguousarray(samples)
            if resampler:
                samples = resampler.resample_chunk(samples, last=number == len(lengths))
            yield Piece(samples, rate, source.codec, min(rate, source.rate))

    def _bounds(self, frames: int, rate: int) -> tuple[int, int]:
        seconds, end = frames / rate, self.end
        overruns = end is not None and end > seconds + END_SLACK and not self.may_end_early
        if overruns or (self.start > 0 and self.start >= seconds):
            raise _past_the_end(self.start, end, seconds)
        return round(self.start * rate), frames if end is None else round(min(end, seconds) * rate)


def _past_the_end(start: float, end: float | None, seconds: float) -> SpkidError:
    return SpkidError(
        f"the segment from {start:g} to {end or seconds:g} s lies past the file's end at "
        f"{seconds:g} s; times are in seconds"
    )


@contextmanager
def open_audio(path: Path) -> Iterator[Source]:
    """Errors that arise while it is open get its name."""
    with named(path):
        if "\0" in str(path) or not stat.S_ISREG((status := path.stat()).st_mode):
            raise SpkidError("is not a file")  # and a pipe would keep us waiting
        stamp = path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        # Opened by its number, so that the decoders see no extension.
        number = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        with io.FileIO(number) as file:
            opened = open_aurora(file) if path.suffix == ".08" else open_source(file, stamp)
            with closing(opened) as source:
                yield source


@contextmanager
def named(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpkidError(f"{name}: {error.strerror}") from error
    except (SpkidError, UnicodeEncodeError) as error:  # of a name that the locale cannot spell
        raise SpkidError(f"{name}: {error}") from error


def needs_sph2pipe(path: Path) -> bool:
    with suppress(OSError, ValueError):  # reading it will say what is wrong
        if path.is_file():
            with path.open("rb") as file:
                return bool(_MU_LAW_SHORTEN.match(file.read(_HEAD)))
    return False


def open_source(file: BinaryIO, stamp: Hashable) -> Source:
    """The content decides the decoder. `stamp` is equal only for files with the same content."""
    if not (head := file.read(_HEAD)):
        raise SpkidError("cannot be read as audio (it is empty)")
    sphere = head.partition(b"end_head")[0] if head.startswith(b"NIST_1A") else b""
    if _MU_LAW_SHORTEN.match(head):
        raise SpkidError(
            "cannot be read as audio (it is SPHERE in mu-law shorten, which only sph2pipe "
            "decodes); convert it with 'sph2pipe -p -f wav IN.sph OUT.wav' or, if a wav.scp "
            "calls sph2pipe, pass --run-commands"
        )

    def with_ffmpeg() -> Source:
        from spkid.corpus.ffmpeg import FFmpeg  # slow to import, and seldom needed

        return FFmpeg(file, stamp)

    source = open_libsndfile(file, head, with_ffmpeg) or with_ffmpeg()
    if count := re.search(rb"\nsample_count -i (\d+)", sphere):
        stated = int(count[1])  # by some corpora, over all the channels
        if source.frames < stated != source.frames * source.channels:
            source.close()
            raise lacking(source.frames, stated)
    return source
