"""The vectors that a model's solver is trained on. With them, speakers can be added later."""

from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array


class Voices(NamedTuple):
    """Arrays by row, but for `probes`. Vectors are float16."""

    vectors: Array
    person: Array  #: who spoke, from 0
    speed: Array  #: 1, or that at which a recording was played to make another voice of it
    recording: Array  #: a number that the rows of one session, or else of one file, share
    digest: Array  #: of the samples, as text
    probed: Array  #: whether the row has a probe
    probes: Array  #: augmented copies, which nothing was fitted on

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))

    def classes(self) -> Array:
        """Each row's class. The first ones are the people themselves, in their order."""
        speeds = np.unique(np.where(self.speed == 1, 0, self.speed), return_inverse=True)[1]
        return np.unique(speeds * (self.person.max() + 1) + self.person, return_inverse=True)[1]
