"""Name the speaker of a recording."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, parallel_map, serial_blas
from spkid.corpus.audio import Clip
from spkid.corpus.folders import audio_files
from spkid.corpus.source import RATES
from spkid.errors import SpkidError
from spkid.features.signal import RATE, at_rate, is_narrowband
from spkid.harness.recogniser.model import OTHER_BAND
from spkid.harness.recogniser.model_file import open_model
from spkid.harness.recogniser.pieces import find_pieces

NO_SPEECH = "no speech"
Audio: TypeAlias = str | Path | Iterable[str | Path]  #: files and folders


class Candidate(NamedTuple):
    speaker: str
    score: float


class Identity(NamedTuple):
    """Who speaks in a recording."""

    path: str | None
    speaker: str | None  #: None for a stranger, and if there is no speech
    score: float | None  #: the first candidate's natural-log likelihood ratio against a stranger
    candidates: list[Candidate]  #: the best first
    status: str  #: "identified", "stranger" or "no speech"
    warning: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"candidates": [one._asdict() for one in self.candidates]}


class Recognizer:
    """A model that `spkid.enroll` wrote, opened once for any number of recordings.

    Parameters
    ----------
    model : str or Path
    top : int
        How many candidates to list.
    threshold : float
        The least score at which the first is accepted. At 0, a false reject and a false accept
        count alike.
    closed_set : bool
        Whether to accept the first candidate whatever its score.
    """

    def __init__(
        self, model: str | Path, *, top: int = 3, threshold: float = 0.0, closed_set: bool = False
    ) -> None:
        if top < 1 or math.isnan(threshold):
            raise SpkidError("top must be 1 or more, and the threshold a number")
        with open_model(Path(model)) as file:
            self._model, self._top = file.model(), top
        self._threshold = -math.inf if closed_set else threshold
        self._named = np.flatnonzero([bool(name) for name in self._model.people])

    @property
    def speakers(self) -> list[str]:
        return [self._model.people[index] for index in self._named]

    def identify_file(self, path: str | Path, channel: int | None = None) -> Identity:
        """A recording of any length. Channels count from 0; by default it is the talker's."""
        return self._identify(Clip(Path(path), channel=channel).pieces(), str(path))

    def identify_files(
        self, audio: Audio, channel: int | None = None
    ) -> Iterator[Identity | SpkidError]:
        """In order, on all cores. A folder stands for the audio files below it.

        An unreadable file gives its error, and stops no other.
        """

        def one(path: str | Path) -> Identity | SpkidError:
            try:
                return self.identify_file(path, channel)
            except SpkidError as error:
                return error

        paths = [audio] if isinstance(audio, str | Path) else audio
        listed = [file for path in paths for file in _files(path)]
        for some in blocks(len(listed), 64):
            yield from parallel_map(one, listed[some])

    def identify(self, samples: ArrayLike, rate: int) -> Identity:
        """Mono samples: floats in [−1, 1], or integers of any width. The rate is in Hz."""
        if not RATES[0] <= rate <= RATES[1]:
            raise SpkidError(f"the rate must be {RATES[0]:,} to {RATES[1]:,} Hz, not {rate:g}")
        array = np.asarray(samples)
        if array.dtype.kind in "iu" and array.size:
            array = array - array.mean()
            array /= 2.0 ** np.ceil(np.log2(np.abs(array).max() + 1))
        return self._identify([(array, rate)], None)

    def _identify(self, sound: Iterable[tuple[Array, int]], path: str | None) -> Identity:
        """Scores are the mean over pieces as long as the enrolled ones, by their speech."""
        ratios, weights, narrow = [], [], []
        with serial_blas():
            for samples, rate in sound:
                signal = at_rate(samples, rate, RATE)
                for piece, frames in find_pieces(signal, RATE):
                    ratios.append(self._ratios(signal[piece]))
                    weights.append(frames)
                    narrow.append(is_narrowband(signal[piece], RATE))
        if not ratios:
            return Identity(path, None, None, [], NO_SPEECH)
        scores, names = np.average(ratios, axis=0, weights=weights), self.speakers
        order = np.argsort(-scores, kind="stable")[: self._top]
        ranked = [Candidate(names[index], round(float(scores[index]), 4)) for index in order]
        (speaker, score), mismatch = ranked[0], np.mean(narrow) - self._model.narrowband
        warning = None
        if abs(mismatch) > OTHER_BAND:
            own, other = ("telephone", "wide")[:: 1 if mismatch > 0 else -1]
            warning = (
                f"this is {own}-band audio, but the model is {other}-band: do not trust the scores"
            )
        if score < self._threshold:
            return Identity(path, None, score, ranked, "stranger", warning)
        return Identity(path, speaker, score, ranked, "identified", warning)

    def _ratios(self, piece: Array) -> Array:
        extracted = []
        for feature in (stream.stages[0] for stream in self._model.streams):
            values = np.array(feature.extract(piece.copy(), RATE), np.float32, ndmin=1)
            extracted.append([values] if getattr(feature, "frames", None) is True else values[None])
        ratios = self._model.ratios(extracted)[0, self._named]
        if not np.isfinite(ratios).all():
            raise SpkidError("the model gives scores that are NaN or infinite; enrol anew")
        return np.asarray(ratios)


def _files(path: str | Path) -> Sequence[str | Path]:
    if not os.path.isdir(path):  # noqa: PTH112  (which takes a name too long to be one)
        return [path]
    if not (found := audio_files(Path(path))):
        raise SpkidError(f"{path}: there is no audio file in this folder")
    return found


def identify(
    model: str | Path, audio: Audio, *, channel: int | None = None, **settings: Any
) -> list[Identity]:
    """Identify a file, a folder or several of them. The settings are those of `Recognizer`.

    Raises
    ------
    SpkidError
        If the model or a file cannot be read.
    """
    found = []
    for identity in Recognizer(model, **settings).identify_files(audio, channel):
        if isinstance(identity, SpkidError):
            raise identity
        found.append(identity)
    return found
