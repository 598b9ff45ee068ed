"""A list of trials, each of one model against one test utterance."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spkid.compute import Array
from spkid.errors import first_few


class Model(NamedTuple):
    """What the files beside a list say of one of its models; "" is unknown."""

    utterances: tuple[str, ...] = ()
    speaker: str = ""
    sex: str = ""


@dataclass(frozen=True, eq=False)
class Trials:
    """The arrays have one entry a trial, in the list's order."""

    path: Path
    form: str  #: "Kaldi", "VoxCeleb", "SRE10" or "CSV"
    models: list[str]
    tests: list[str]
    model: Array  #: indices in `models`
    test: Array  #: indices in `tests`
    is_target: Array | None  #: None for a list with no key
    conditions: dict[str, Array] = field(default_factory=dict)  #: whether a trial is in each
    warnings: list[str] = field(default_factory=list)
    definitions: dict[str, Model] = field(default_factory=dict)  #: of SRE10's models
    unscored: int = 0  #: how many of the file's trials NIST does not score, and are left out

    def __len__(self) -> int:
        return len(self.model)

    @property
    def is_named(self) -> bool:
        """False for a file of nothing but scores and labels."""
        return self.models != [""]

    def name(self, trials: Array) -> str:
        """The first few of these trials, for a message."""
        shown = [f"'{self.models[self.model[i]]} {self.tests[self.test[i]]}'" for i in trials[:5]]
        return first_few(shown) + (f" and {len(trials) - 5:,} more" if len(trials) > 5 else "")
