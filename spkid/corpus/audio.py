"""Read a stretch of an audio file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from spkid.compute import Array
from spkid.corpus.sound import Piece, Sound, in_pieces
from spkid.errors import SpkidError

#: What counts as audio in a folder. A format that we cannot decode is an error, never skipped.
SUFFIXES = frozenset(
    f".{name}"
    for name in (
        *("wav", "wave", "rf64", "w64", "flac", "ogg", "oga", "opus", "mp3", "sph", "nist"),
        *("aif", "aiff", "aifc", "au", "caf", "m4a", "mp4", "aac", "webm", "wma", "amr", "3gp"),
    )
)
END_SLACK = 0.5  # seconds by which a segment may overrun its file, as in Kaldi


@dataclass(frozen=True, slots=True)
class Clip(Sound):
    """Seconds `start` to `end` of a file. Channels count from 0."""

    path: Path
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    def identity(self) -> object:
        return "clip", self.start, self.end, self.channel

    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def decode(self) -> Iterator[Piece]:
        try:
            self.path.open("rb").close()
        except OSError as error:
            raise SpkidError(f"{self.path}: {error.strerror}") from error
        try:
            samples, rate = self._read_with_libsndfile()
        except soundfile.SoundFileError:
            samples, rate = self._read_with_ffmpeg()
        if not len(samples):
            return in_pieces(np.zeros(0, np.float32), rate, "")
        if not np.isfinite(samples).all():
            raise SpkidError(f"{self.path}: holds samples that are NaN or infinite")
        return in_pieces(self._one_channel(samples, rate), rate, "")

    def _span(self, frames: int, rate: int) -> tuple[int, int]:
        seconds = frames / rate
        if (self.start > 0 and self.start >= seconds) or (self.end or 0) > seconds + END_SLACK:
            raise SpkidError(
                f"{self.path}: the segment from {self.start:g} to {self.end or seconds:g} s lies "
                f"past the file's end at {seconds:g} s; times are in seconds"
            )
        last = frames if self.end is None else min(frames, round(self.end * rate))
        return round(self.start * rate), last

    def _read_with_libsndfile(self) -> tuple[Array, int]:
        with soundfile.SoundFile(self.path) as file:
            first, last = self._span(file.frames, file.samplerate)
            if first:
                file.seek(first)
            return file.read(last - first, dtype="float32", always_2d=True), file.samplerate

    def _read_with_ffmpeg(self) -> tuple[Array, int]:
        import av

        try:
            # FFmpeg gets an open file and no protocols: a playlist can then reach nothing else.
            options = {"protocol_whitelist": "none"}
            with self.path.open("rb") as file, av.open(file, "r", options=options) as container:
                stream, convert = container.streams.audio[0], av.AudioResampler("fltp")
                frames = (
                    out for frame in container.decode(stream) for out in convert.resample(frame)
                )
                samples = np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T
                rate = stream.rate
        except (av.FFmpegError, OSError, IndexError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "it holds no audio"
            raise SpkidError(
                f"{self.path}: cannot be read as audio ({reason}); convert it to WAV or FLAC"
            ) from error
        first, last = self._span(len(samples), rate)
        return samples[first:last], rate

    def _one_channel(self, samples: Array, rate: int) -> Array:
        channels = samples.shape[1]
        if (self.channel or 0) >= channels:
            wanted = chr(ord("A") + (self.channel or 0))
            raise SpkidError(f"{self.path}: has {channels} channel(s), so no channel {wanted}")
        if channels == 1 or self.channel is not None:
            return np.ascontiguousarray(samples[:, self.channel or 0])
        # The loudest channel, not the mean: spaced or inverted microphones cancel when summed.
        power = np.square(samples).mean(axis=0)
        loudest = int(power.argmax())
        for other in np.flatnonzero(power > 1e-3 * power[loudest]):
            if not _rise_together(samples[:, loudest], samples[:, other], rate):
                raise SpkidError(
                    f"{self.path}: its channels hold different sounds, perhaps two talkers; "
                    "name one in a manifest's channel column"
                )
        return np.ascontiguousarray(samples[:, loudest])


def _rise_together(one: Array, other: Array, rate: int) -> bool:
    """Whether two channels are loud at the same times, as with one talker and two microphones."""
    frame = rate // 20
    count = len(one) // frame
    if count < 4:
        return True
    levels = np.array([x[: count * frame].reshape(count, frame).std(axis=1) for x in (one, other)])
    levels -= levels.mean(axis=1, keepdims=True)
    return bool(levels[0] @ levels[1] >= 0.7 * np.prod(np.linalg.norm(levels, axis=1)))
