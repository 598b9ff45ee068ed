"""An enrolled model, and its file."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.harness.plugins import Kind, load_class
from spkid.harness.recogniser.state import decode, encode, restore, state_of
from spkid.harness.recogniser.threshold import Threshold
from spkid.harness.recogniser.voices import Voices
from spkid.harness.running.code import file_digest
from spkid.harness.settings import spec
from spkid.harness.systems.front_end import Stream, to_sphere
from spkid.harness.systems.norms import Norm, decide
from spkid.metrics.normalisation import Standard

FORMAT = 1


class Linear(NamedTuple):
    """All that is kept of a linear solver."""

    coef_: Array
    intercept_: Array

    def decision_function(self, X: Array) -> Array:
        return np.asarray(X @ self.coef_.T + self.intercept_)


@dataclass(frozen=True)
class Design:
    """What stays as it is when speakers are added. Plugins are given with all their parameters."""

    name: str
    features: list[str]
    reducers: list[str]
    solver: str
    norm: str
    top: int | None
    centred: bool
    is_default: bool
    seed: int
    pins: dict[str, str]  #: the digest of each file that a parameter names


@dataclass(frozen=True)
class Model:
    """`people` are the first classes of `classifier`. Those of the background have no name."""

    design: Design
    people: list[str]
    streams: list[Stream]
    classifier: Any
    standards: Standard | None
    threshold: Threshold
    narrowband: float  #: the share of the enrolment speech that is

    def vectors(self, extracted: list[Any]) -> Array:
        """From each feature's arrays."""
        reduced = (stream.reduce(X) for stream, X in zip(self.streams, extracted, strict=True))
        return to_sphere(self.streams, reduced, self.design.centred)

    def ratios(self, vectors: Array) -> Array:
        """Natural-log likelihood ratios, as (vectors, people)."""
        norm = Norm(self.design.norm, self.design.top)
        scores = norm.apply(decide(self.classifier, vectors), self.standards)
        return np.asarray(
            self.threshold.slope * (scores[:, : len(self.people)] - self.threshold.at)
        )

    def save(self, path: Path, voices: Voices) -> None:
        """The file is replaced whole, or not at all."""
        is_linear, arrays = isinstance(self.classifier, Linear), dict[str, Array]()
        content = {
            "streams": [[[*map(state_of, stages)], centre] for stages, centre in self.streams],
            "weights" if is_linear else "solver": (
                tuple(self.classifier) if is_linear else state_of(self.classifier)
            ),
            "standards": self.standards and tuple(self.standards),
        }
        header = {
            "format": FORMAT,
            "design": asdict(self.design),
            "people": self.people,
            "threshold": self.threshold._asdict(),
            "narrowband": self.narrowband,
            "content": encode(content, arrays),
        }
        arrays |= voices._asdict()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".spkid-", dir=path.parent) as folder:
                with Path(folder, "model").open("w+b") as file:
                    np.savez(file, allow_pickle=False, **arrays)
                    with zipfile.ZipFile(file, "a") as archive:
                        archive.writestr("model.json", json.dumps(header, indent=1))
                    os.fsync(file.fileno())
                if path.exists():
                    shutil.copymode(path, file.name)
                Path(folder, "model").replace(path)
        except OSError as error:
            raise SpkidError(f"cannot write {path}: {error.strerror}") from error

    @classmethod
    def load(cls, path: Path) -> Self:
        with _opened(path) as (header, arrays):
            design, content = Design(**header["design"]), decode(header["content"], arrays)
            for file, pin in design.pins.items():
                if not Path(file).is_file() or file_digest(file) != pin:
                    raise SpkidError(f"it needs {file} as it was at enrolment; restore that file")
            streams = []
            for feature, (states, centre) in zip(design.features, content["streams"], strict=True):
                stages = [
                    build("feature", feature),
                    *(build("reducer", r) for r in design.reducers),
                ]
                streams.append(
                    Stream([restore(*p) for p in zip(stages, states, strict=True)], centre)
                )
            if "weights" in content:
                classifier = Linear(*content["weights"])
            else:
                classifier = restore(build("solver", design.solver), content["solver"])
            standards = content["standards"] and Standard(*content["standards"])
            threshold, narrowband = Threshold(**header["threshold"]), float(header["narrowband"])
            return cls(
                design, header["people"], streams, classifier, standards, threshold, narrowband
            )


def load_voices(path: Path) -> Voices:
    with _opened(path) as (_, arrays):
        return Voices(*(arrays[name] for name in Voices._fields))


def build(kind: Kind, text: str) -> Any:
    """An installed plugin. A file or a module that a model names is never loaded."""
    name, (params,) = spec.parse(text)
    if ":" in name:
        raise SpkidError(f"the {kind} {name} is not installed under an entry point")
    return load_class(kind, name)(**params)


class _Arrays(dict[str, Array]):
    """Each is read when it is first asked for."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __missing__(self, name: str) -> Array:
        with self._archive.open(f"{name}.npy") as file:
            self[name] = np.lib.format.read_array(file, allow_pickle=False)
        return self[name]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], _Arrays]]:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("model.json"))
            if header["format"] > FORMAT:
                raise SpkidError(
                    f"has format {header['format']}, from a newer spkid; upgrade spkid"
                )
            yield header, _Arrays(archive)
    except SpkidError as error:
        raise SpkidError(f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SpkidError(f"{path}: {error.strerror}") from error
    except Exception as error:
        raise SpkidError(f"{path}: is damaged, or is no spkid model ({error})") from error
