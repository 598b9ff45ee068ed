"""Which speakers are tested, and which labels are trained on and scored."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus import Utterance
from spkid.corpus.phones import timit
from spkid.errors import SpkidError, first_few

EVERY = 10  # of so many speakers, one is tested
MOST_LABELS = 500
_SILENCES = {"sil", "pau", "sp", "h#"}


class Split(NamedTuple):
    is_test: Array
    rule: str  #: in words


def split_speakers(utterances: Sequence[Utterance], own: str, seed: int, name: str) -> Split:
    """The corpus's split, which `own` names, if no speaker is on both of its sides."""
    sides = [{u.speaker for u in utterances if u.split == side} for side in ("train", "test")]
    speakers = sorted({utterance.speaker for utterance in utterances})
    if len(speakers) < 2:
        raise SpkidError(
            f"{name}: has phone labels for {len(speakers)} speaker, but test speakers are never "
            "training speakers; label two or more"
        )
    tested, rule = sides[1], own
    if not all(sides) or sides[0] & sides[1]:
        tested, rule = set(speakers[seed % min(EVERY, len(speakers)) :: EVERY]), "every tenth"
        if sides[0] & sides[1]:
            rule += ", since the corpus's own split has speakers on both sides"
    return Split(np.array([utterance.speaker in tested for utterance in utterances]), rule)


class Inventory(NamedTuple):
    """The classes that are trained, and the labels that they are scored as."""

    classes: dict[str, int]  #: for each label of the files; −1 if its segments are only context
    folds: Array  #: for each class, its place in `scored`; −1 if it is never right, nor tested
    scored: list[str]

    @classmethod
    def of(cls, labels: Iterable[str], preset: str, is_timit: bool) -> Self:
        """TIMIT's 61 labels are folded as its protocol has it. Others stay as they are."""
        trained = {label: _trained(label, preset, is_timit) for label in labels}
        names = sorted(set(filter(None, trained.values())))
        if len(names) > MOST_LABELS:
            raise SpkidError(
                f"the labels name {len(names):,} phones, such as {first_few(names[::50])}, and the "
                f"limit is {MOST_LABELS}; if they are words, give phones with --labels or --tier"
            )
        folded = [_scored(name) if is_timit else name for name in names]
        scored = sorted(set(filter(None, folded)))
        classes = {label: names.index(name) if name else -1 for label, name in trained.items()}
        return cls(classes, np.array([scored.index(f) if f else -1 for f in folded], int), scored)


def _trained(label: str, preset: str, is_timit: bool) -> str | None:
    if not is_timit:
        return None if preset == "conference" and label.lower() in _SILENCES else label
    label = label.lower()
    if preset == "conference":
        return None if label == timit.EDGE else label
    return None if label == timit.UNSCORED else timit.TO_48.get(label, label)


def _scored(name: str) -> str | None:
    name = timit.TO_48.get(name, name)
    return None if name == timit.UNSCORED else timit.TO_39.get(name, name)
