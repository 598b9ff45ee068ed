"""Decode with FFmpeg's libraries: M4A, MP3, WebM, shorten and the like.

These formats state neither their length nor their times exactly. So a recording is decoded once
from end to end, which finds any damage and notes where each second's packets lie in the file.
Its segments are then reached directly, and exactly to the sample.
"""

import os
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, BinaryIO

import av
import numpy as np

from spkid.compute import Array
from spkid.corpus.sound import PIECE
from spkid.corpus.source import check_limits, damaged, lacking
from spkid.errors import SpkidError

# No protocols and no playlists, so that a file can make FFmpeg open nothing else.
_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,matroska,mov,mp3,"
    "nistsphere,ogg,shn,w64,wav,wv",
}
_BARE = ("aac", "ac3", "amr", "mp3")  # packets end to end, with no index and no sure duration
_CODECS = {
    **{"opus": "Opus", "vorbis": "Vorbis", "shorten": "shorten", "wavpack": "WavPack"},
    **{"pcm_mulaw": "mu-law", "pcm_alaw": "A-law", "pcm_u8": "8-bit PCM", "gsm_ms": "GSM"},
}
_WARM_UP = 0.5  # seconds that a decoder needs after a jump
_SLACK = 0.15  # seconds by which padding and rounding may put a stated time ahead
_TAGS = (b"ID3", b"TAG", b"APETAG")
_LOCKS = [threading.Lock() for _ in range(64)]


@dataclass
class _Index:
    """What the first decoding found."""

    failure: str | None = None
    form: tuple[int, int, int, str] | None = None  #: rate, channels, frames, codec
    marks: Array | None = None  #: a packet's first sample, its place in the file, and its time


@lru_cache(maxsize=4096)
def _index_of(stamp: Hashable) -> _Index:
    return _Index()


class FFmpeg:
    """`stamp` is equal only for files with the same content."""

    def __init__(self, file: BinaryIO, stamp: Hashable) -> None:
        self._file, self._whole = file, list[Array]()
        with _LOCKS[hash(stamp) % len(_LOCKS)]:
            index = _index_of(stamp)
            if index.form is None and index.failure is None:
                try:
                    self._scan(index)
                except SpkidError as error:
                    index.failure = str(error)
        if index.form is None or index.marks is None:
            raise SpkidError(index.failure)
        self.rate, self.channels, self.frames, self.codec = index.form
        self._marks = index.marks

    def read(self, first: int, lengths: Sequence[int]) -> Iterator[Array]:
        is_held = self._whole and first < _WARM_UP * self.rate
        blocks = _after(iter(self._whole), first) if is_held else self._decode_from(first)
        rest = np.zeros((0, self.channels), np.float32)
        for length in lengths:
            samples, filled = np.empty((length, self.channels), np.float32), 0
            while filled < length:
                if (block := rest if len(rest) else next(blocks, None)) is None:
                    raise damaged("some of its audio is missing")
                taken, rest = block[: length - filled], block[length - filled :]
                samples[filled : filled + len(taken)] = taken
                filled += len(taken)
            yield samples

    def close(self) -> None:
        self._whole.clear()

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        self._file.seek(0)
        try:
            with av.open(self._file, "r", options=_OPTIONS) as container:
                streams = container.streams.audio
                if not streams or streams[0].codec_context is None:
                    raise _unreadable("it holds none in a known codec")
                if len(streams) > 1:
                    raise SpkidError(f"has {len(streams)} audio tracks; keep only one")
                streams[0].codec_context.options = {"err_detect": "crccheck+explode"}
                streams[0].codec_context.thread_count = 1
                yield container, streams[0]
        except (av.FFmpegError, OSError) as error:
            raise _unreadable("its format is unknown, or it is cut short or damaged") from error

    def _scan(self, index: _Index) -> None:
        """A short recording's samples are kept, so that it is not decoded twice."""
        with self._opened() as (container, stream):
            context = stream.codec_context
            rate, channels = context.sample_rate, context.layout.nb_channels
            marks, frames, due, previous, size = [], 0, 1, None, 0
            for packet, decoded in _checked(container, stream):
                if frames >= due and packet.pos not in (None, previous) and packet.pts is not None:
                    marks.append((frames, packet.pos, packet.pts))
                    due = frames + rate // 2
                    check_limits(frames, rate)
                previous, size = packet.pos, size + packet.size
                for frame in decoded:
                    form = frame.sample_rate, frame.layout.nb_channels
                    if frames and form != (rate, channels):
                        raise SpkidError(
                            f"its rate or channels change at {frames / rate:.1f} s; divide it there"
                        )
                    rate, channels = form
                    frames += frame.samples
                    if frames <= PIECE * rate:
                        self._whole.append(_samples(frame))
                    else:
                        self._whole.clear()
            name, layout = context.codec.canonical_name, container.format.name
        if layout == "aac":
            _check_all_used(self._file, size)
        if not frames and layout in _BARE:  # any bytes can pass for one of these
            raise _unreadable("none of it can be decoded")
        check_limits(frames, rate)
        codec = _CODECS.get(name, "PCM" if name.startswith("pcm_") else name.upper())
        index.marks = np.array(marks, np.int64).reshape(-1, 3)
        index.form = rate, channels, frames, codec

    def _decode_from(self, first: int) -> Iterator[Array]:
        """A jump can land late, so we try ever earlier ones, and at last the start."""
        usable = int(np.searchsorted(self._marks[:, 0], first - _WARM_UP * self.rate, "right"))
        for back in (2, 8, 64):
            if back > usable or self.codec == "shorten":  # which can only be read in order
                break
            sample, place, _ = self._marks[usable - 1].tolist()
            with self._opened() as (container, stream):
                if packets := _jump(container, stream, self._marks[usable - back], place):
                    yield from _after(self._decoded(packets), first - sample)
                    return
        with self._opened() as (container, stream):
            yield from _after(self._decoded(container.demux(stream)), first)

    def _decoded(self, packets: Iterator[Any]) -> Iterator[Array]:
        for packet in packets:
            with suppress(av.FFmpegError):  # the scan has judged these
                yield from map(_samples, packet.decode())


def _checked(container: Any, stream: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Each packet with its frames. FFmpeg steps over damage, which leaves a gap."""
    is_bare, tick = container.format.name in _BARE, float(stream.time_base)
    stated, origin = _stated_seconds(container, stream), stream.start_time or 0
    context = stream.codec_context
    check_limits(stated * context.sample_rate, context.sample_rate)
    time, is_broken, is_cut = 0.0, False, False
    for packet in container.demux(stream):
        try:
            decoded = packet.decode()
        except av.FFmpegError as error:
            if not is_bare:
                raise damaged(f"at {time:.1f} s") from error
            # Tags lie between joined files, and anything may come before or after the audio.
            is_broken |= time > 0 and not bytes(packet).startswith(_TAGS)
            is_cut, decoded = time > 0 and bytes(packet).startswith(b"\xff"), []  # a frame's mark
        start = time if is_bare or packet.pts is None else (packet.pts - origin) * tick
        if decoded and time and (is_broken or start > time + _SLACK):
            raise damaged(f"at {time:.1f} s")
        time = max(time, start + sum(frame.samples / frame.sample_rate for frame in decoded))
        yield packet, decoded
    if time < stated - _SLACK:
        raise lacking(time, stated)
    if is_cut and not stated:
        raise damaged("its last frame is not whole")


def _check_all_used(file: BinaryIO, used: int) -> None:
    """In raw AAC, FFmpeg passes over damage as it does over tags, and leaves no gap."""
    size = file.seek(0, os.SEEK_END)
    for place in (0, max(size - 128, 0)):
        file.seek(place)
        if any(map(file.read(128).__contains__, _TAGS)):
            return
    if used < size:
        raise damaged(f"{size - used:,} of its bytes are no audio")


def _jump(container: Any, stream: Any, mark: Array, place: int) -> Iterator[Any] | None:
    """The packets from the one at `place`, with the decoder already running."""
    try:
        if container.format.name in _BARE:
            container.seek(int(mark[1]), unsupported_byte_offset=True)
        else:
            container.seek(int(mark[2]), stream=stream)
        packets, is_running = container.demux(stream), False
        for packet in packets:
            if packet.pos is not None and packet.pos >= place:
                return chain([packet], packets) if is_running and packet.pos == place else None
            with suppress(av.FFmpegError):
                is_running |= bool(packet.decode())
    except av.FFmpegError:
        pass
    return None


def _stated_seconds(container: Any, stream: Any) -> float:
    """0 if the file does not say. An MP3 does if it has the header that also sets its start."""
    if container.format.name in _BARE and not stream.start_time:
        return 0.0
    if stream.duration is not None:
        return float(stream.duration * stream.time_base)
    is_alone = len(container.streams) == 1
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base * is_alone


def _samples(frame: Any) -> Array:
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    if values.dtype.kind == "f":
        return np.asarray(values, np.float32)
    scale = 2.0 ** (frame.format.bits - 1)
    return np.asarray(values / scale - (values.dtype.kind == "u"), np.float32)


def _after(blocks: Iterator[Array], count: int) -> Iterator[Array]:
    for block in blocks:
        if count < len(block):
            yield block[max(count, 0) :]
        count -= len(block)


def _unreadable(reason: str) -> SpkidError:
    return SpkidError(f"cannot be read as audio ({reason}); convert it to WAV or FLAC")
