"""A system: features, a chain of reducers, a solver and a score normalisation."""

from dataclasses import dataclass
from functools import cached_property

from spkid.compute import derive_seed
from spkid.harness.plugins import Plugin
from spkid.harness.systems.front_end import FrontEnd
from spkid.harness.systems.norms import Norm


@dataclass(frozen=True)
class System:
    """One thing that can be trained and scored."""

    front_end: FrontEnd
    solver: Plugin
    norm: Norm

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return *self.front_end.features, *self.front_end.reducers, self.solver

    @cached_property
    def centred(self) -> bool:
        """Whether its solver wants centred vectors. Plain cosine scoring does not."""
        return bool(getattr(self.solver.build(), "centred", True))

    def seed(self, *identity: object) -> int:
        """The norm is left out, so that norms are compared on the same model."""
        return derive_seed(*self.front_end.labels, self.solver.label, *identity)

    def unavailable(self) -> str | None:
        reason: str | None = getattr(self.solver.build(), "unavailable", lambda: None)()
        return reason
