"""The recognisers by name, their parameters, and the paper's experiments."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from spkid.errors import SpkidError, unknown
from spkid.harness.running.rows import Row
from spkid.harness.running.runner import check_count
from spkid.harness.settings import spec
from spkid.sparse.evidence import BALANCES

NAMES = ["gmm-hmm", "gmm-hmm-multi", "sparse", "sparse-hybrid"]
_PENALTIES = "0,0.3,0.65,1,1.5,2,3"
#: Each is settings, which a study's own override.
PRESETS: dict[str, dict[str, Any]] = {
    "precision": {"systems": ["sparse[iterations=200,precision=float32,float64]"]},
    "device": {"systems": ["sparse[iterations=200,device=cpu,cuda]"]},
    "dictionary": {"systems": ["sparse[window=20,30,dictionary=real,artificial,combined]"]},
    "sparsity": {
        "systems": [f"sparse[window=20,speech_sparsity={_PENALTIES},noise_sparsity={_PENALTIES}]"],
        "snrs": [5.0],
        "held_out": True,
    },
    "exemplars": {"systems": ["sparse[window=30,exemplars=250,500,1000,2000,4000,8000,16000]"]},
    "iterations": {"systems": ["sparse[iterations=200,250,300,none]"]},
    "window": {"systems": ["sparse[window=20,30]", "sparse-hybrid[window=20,30]"]},
}

_Size = Annotated[int, Field(ge=1, le=50_000)]
_Penalty = Annotated[float, Field(ge=0, le=100)] | None


class Sparse(BaseModel):
    """A sparse system's parameters. Each utterance's SNR sets a window or sparsity of None."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    window: Annotated[int, Field(ge=1, le=60)] | None = None
    hop: Annotated[int, Field(ge=1)] = 3
    exemplars: _Size = 4000
    noise_exemplars: _Size = 4000
    dictionary: Literal["real", "artificial", "combined", "speech"] = "combined"
    speech_sparsity: _Penalty = None
    noise_sparsity: _Penalty = None
    iterations: Annotated[int, Field(ge=1, le=10_000)] | None = None
    precision: Literal["float32", "float64"] = "float32"
    device: Literal["cpu", "cuda"] = "cpu"


@dataclass(frozen=True)
class System:
    name: str
    params: str  #: those that the study gave
    sparse: Sparse | None

    def describe(self) -> Row:
        system = f"{self.name}[{self.params}]" if self.params else self.name
        own = self.sparse.model_dump() if self.sparse else {}
        return {"system": system, "recogniser": self.name, "params": self.params} | own


def resolve_systems(texts: list[str], device: str) -> list[System]:
    """One for each combination of parameters. Those that share a separation stand together."""
    found: dict[tuple[str, Sparse | None], System] = {}
    for text in texts:
        name, grid = spec.parse(text)
        if (name := name.lower()) not in NAMES:
            raise SpkidError(unknown("system", name, NAMES))
        check_count(len(found) + len(grid))
        for given in grid:
            if given and not name.startswith("sparse"):
                raise SpkidError(f"{text}: {name} has no parameters")
            sparse = _sparse(text, {"device": device} | given) if "sparse" in name else None
            found.setdefault((name, sparse), System(name, spec.write_params(given), sparse))
    order = {sparse: place for place, sparse in enumerate(dict.fromkeys(s for _, s in found))}
    return sorted(found.values(), key=lambda system: order[system.sparse])


def _sparse(text: str, given: dict[str, Any]) -> Sparse:
    for key in given.keys() - Sparse.model_fields.keys():
        raise SpkidError(f"{text}: {unknown('parameter', key, Sparse.model_fields)}")
    try:
        sparse = Sparse(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise SpkidError(
            f"{text}: {first['loc'][0]} cannot be {first['input']!r}: {first['msg']}"
        ) from error
    if sparse.hop > (sparse.window or min(balance.window for balance in BALANCES)):
        raise SpkidError(f"{text}: a hop of {sparse.hop} would leave frames out of every window")
    return sparse
