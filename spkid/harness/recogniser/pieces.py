"""Cut a recording into the pieces that are enrolled and scored, and leave out its long pauses."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from spkid.compute import Array
from spkid.corpus import Clip, Utterance
from spkid.corpus.activity import FRAMES, find_speech, is_steady
from spkid.corpus.shell import Command
from spkid.features import Feature

SECONDS = 5.0
SHORTEST = 0.025
PAUSE, MARGIN = int(1.5 * FRAMES), FRAMES // 4  # frames: that end a stretch, and that it keeps
CLICK = 4  # frames: a shorter sound keeps no pause from being one


def find_pieces(samples: Array, rate: int) -> Iterator[tuple[slice, int]]:
    """Each piece of speech, with its frames of speech. Pauses are judged against all the samples.

    Half a second at one level is hiss or a tone, however loud.
    """
    if len(samples) < SHORTEST * rate:
        return
    _, is_speech, hop = find_speech(samples, rate)
    lasting = np.flatnonzero(np.convolve(is_speech, np.ones(CLICK), "same") == CLICK)
    heard = lasting if len(lasting) else np.flatnonzero(is_speech)
    for stretch in (
        np.split(heard, np.flatnonzero(np.diff(heard) > PAUSE) + 1) if len(heard) else ()
    ):
        first = (stretch[0] - MARGIN) * hop if stretch[0] > PAUSE else 0
        is_last = stretch[-1] >= len(is_speech) - PAUSE
        last = len(samples) if is_last else (stretch[-1] + MARGIN) * hop
        count = max(1, round((last - first) / rate / SECONDS))
        for start, end in pairwise(np.linspace(first, last, count + 1).astype(int).tolist()):
            frames = int(np.count_nonzero(is_speech[start // hop : end // hop]))
            if frames and not (end - start >= rate / 2 and is_steady(samples[start:end], rate)):
                yield slice(start, end), frames


class Pieces(Feature):
    """A row for each pause and each piece in turn: its seconds, and whether it is a piece."""

    frames = True

    def extract(self, samples: Array, rate: int) -> Array:
        ends = [end for piece, _ in find_pieces(samples, rate) for end in (piece.start, piece.stop)]
        lengths = np.diff([0, *ends, len(samples)])
        return np.column_stack([lengths / rate, np.arange(len(lengths)) % 2])


def cut(utterance: Utterance, pieces: Array) -> list[Utterance]:
    """By what `Pieces` found. A file with no session becomes one, so that it stays together."""
    whole, sound = replace(utterance, session=utterance.session or utterance.id), utterance.sound
    ends, is_piece = np.cumsum(pieces[:, 0], dtype=np.float64), pieces[:, 1] > 0
    if not isinstance(sound, Clip | Command) or np.count_nonzero(pieces[:, 0]) == 1:
        return [whole] * bool(is_piece.any())
    spans = zip(ends[np.roll(is_piece, -1)].tolist(), ends[is_piece].tolist(), strict=True)
    return [replace(whole, sound=_part(sound, *span)) for span in spans]


def _part(sound: Clip | Command, start: float, end: float) -> Clip | Command:
    if isinstance(sound, Command):
        return replace(sound, clip=sound.clip.part(start, end))
    return sound.part(start, end)
