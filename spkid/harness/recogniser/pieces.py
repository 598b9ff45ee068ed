"""Cut recordings into the pieces that are enrolled and scored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from spkid.corpus import Clip, Utterance
from spkid.corpus.survey import Survey

SECONDS = 5.0


def count_pieces(seconds: float) -> int:
    return max(1, round(seconds / SECONDS))


def cut(utterances: Sequence[Utterance], surveys: Sequence[Survey]) -> Iterator[Utterance]:
    """The pieces of a file with no session get the file as theirs, so that they stay together."""
    for utterance, survey in zip(utterances, surveys, strict=True):
        whole, sound = (
            replace(utterance, session=utterance.session or utterance.id),
            utterance.sound,
        )
        count = count_pieces(survey.seconds)
        if count > 1 and isinstance(sound, Clip):
            ends = pairwise(survey.seconds * piece / count for piece in range(count + 1))
            yield from (replace(whole, sound=sound.part(*span)) for span in ends)
        else:
            yield whole
