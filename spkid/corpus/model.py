"""A corpus: who spoke each utterance, when, and where its sound is. It holds no audio."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from spkid.compute import Array
from spkid.corpus.sound import Sound

Split: TypeAlias = Literal["train", "test"]


@dataclass(frozen=True, slots=True)
class Utterance:
    """One sample of one speaker. `sound` is None in a corpus of embeddings."""

    id: str  #: where it is listed, for messages
    speaker: str
    session: str | None = None
    split: Split | None = None
    sound: Sound | None = None
    name: str | None = None  #: what a trial list calls it, if that is not its path
    text: str | Path | None = None  #: its words, or the Kaldi file that lists them by `name`


@dataclass(frozen=True)
class Corpus:
    """Utterances, with one row of `embeddings` each if the corpus holds no audio."""

    name: str
    layout: str
    utterances: list[Utterance]
    embeddings: Array | None = None

    @property
    def synthetic(self) -> bool:
        return self.layout == "synthetic voices"
