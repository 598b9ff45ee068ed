"""Write a model as JSON and arrays in one archive, and read the parts that are wanted."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.harness.plugins import Kind, load_class
from spkid.harness.recogniser.model import Design, Linear, Model
from spkid.harness.recogniser.state import decode, encode, restore, state_of
from spkid.harness.recogniser.threshold import Threshold
from spkid.harness.recogniser.voices import Voices
from spkid.harness.running.code import file_digest
from spkid.harness.settings import spec
from spkid.harness.systems.front_end import Stream
from spkid.metrics.normalisation import Standard

FORMAT = 1


def save(path: Path, model: Model, voices: Voices) -> None:
    """The file is replaced whole, or not at all."""
    classifier, arrays = model.classifier, dict[str, Array]()
    is_linear = isinstance(classifier, Linear)
    content = {
        "streams": [[[*map(state_of, stages)], centre] for stages, centre in model.streams],
        **({"weights": tuple(classifier)} if is_linear else {"solver": state_of(classifier)}),
        "standards": model.standards and tuple(model.standards),
    }
    header = {
        "format": FORMAT,
        "design": asdict(model.design),
        "people": model.people,
        "threshold": model.threshold._asdict(),
        "narrowband": model.narrowband,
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


class Roster(NamedTuple):
    """What must be known of a model before speech is added to it."""

    design: Design
    people: list[str]
    narrowband: float
    owners: dict[str, str]  #: the speaker of each piece, by its digest


class ModelFile:
    """An open one. Each array is read when it is first asked for."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._header, self._arrays = json.loads(archive.read("model.json")), _Arrays(archive)
        if (found := self._header["format"]) > FORMAT:
            raise SpkidError(f"has format {found}, from a newer spkid; upgrade spkid")
        self._design, self._people = Design(**self._header["design"]), self._header["people"]
        self._narrowband = float(self._header["narrowband"])
        for file, pin in self._design.pins.items():
            if not Path(file).is_file() or file_digest(file) != pin:
                raise SpkidError(f"it needs {file} as it was at enrolment; restore that file")

    def roster(self) -> Roster:
        """It runs no plugin, and reads no vectors."""
        speakers = (self._people[person] for person in self._arrays["person"])
        owners = dict(zip(self._arrays["digest"].tolist(), speakers, strict=True))
        return Roster(self._design, self._people, self._narrowband, owners)

    def voices(self) -> Voices:
        return Voices(*(self._arrays[name] for name in Voices._fields))

    def model(self) -> Model:
        design, content = self._design, decode(self._header["content"], self._arrays)
        streams = []
        for feature, (states, centre) in zip(design.features, content["streams"], strict=True):
            stages = [_build("feature", feature), *(_build("reducer", r) for r in design.reducers)]
            streams.append(Stream([restore(*p) for p in zip(stages, states, strict=True)], centre))
        if "weights" in content:
            classifier = Linear(*content["weights"])
        else:
            classifier = restore(_build("solver", design.solver), content["solver"])
        standards = content["standards"] and Standard(*content["standards"])
        threshold = Threshold(**self._header["threshold"])
        return Model(
            design, self._people, streams, classifier, standards, threshold, self._narrowband
        )


@contextmanager
def open_model(path: Path) -> Iterator[ModelFile]:
    """Any error that arises while it is open is put down to the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield ModelFile(archive)
    except SpkidError as error:
        raise SpkidError(f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SpkidError(f"{path}: {error.strerror}") from error
    except Exception as error:
        raise SpkidError(f"{path}: is damaged, or is no spkid model ({error})") from error


def names_code(text: str) -> bool:
    """Whether a plugin is named by a file or a module, which a model never loads."""
    return ":" in spec.parse(text)[0]


def _build(kind: Kind, text: str) -> Any:
    name, (params,) = spec.parse(text)
    if names_code(text):
        raise SpkidError(f"the {kind} {name} is not installed under an entry point")
    return load_class(kind, name)(**params)


class _Arrays(dict[str, Array]):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __missing__(self, name: str) -> Array:
        with self._archive.open(f"{name}.npy") as file:
            self[name] = np.lib.format.read_array(file, allow_pickle=False)
        return self[name]
