"""Train a model from speech that has been read, or add that speech to one."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.harness.recogniser.model import Design, Linear, Model
from spkid.harness.recogniser.model_file import open_model, save
from spkid.harness.recogniser.threshold import USUAL, find_threshold
from spkid.harness.recogniser.voices import Voices
from spkid.harness.speech.sets import Rows, joined_features
from spkid.harness.systems.front_end import Stream
from spkid.harness.systems.norms import decide
from spkid.harness.systems.system import System
from spkid.harness.systems.training import train


@dataclass(frozen=True)
class Enrolment:
    """The arrays are by row of `speech`, as in `Voices`."""

    system: System
    design: Design
    people: list[str]
    speech: Rows
    person: Array
    recording: Array
    digest: Array
    probed: Array
    probes: Rows
    speeds: dict[float, Rows]  #: all of the speech at each
    copies: list[Rows]
    narrowband: float

    def write(self, path: Path, add: bool) -> list[str]:
        """Train, write the model, and give the warnings that training raised."""
        with warnings.catch_warnings(record=True) as caught:
            if add:
                with open_model(path) as file:
                    streams, known = file.model().streams, file.voices()
                voices = known.joined(self._voices(streams))
            else:
                streams = self._fit_streams()
                voices = self._voices(streams)
            X, y = voices.vectors.astype(np.float32), voices.classes()
            classifier = self._train(X, y)
        with warnings.catch_warnings(action="ignore"):
            threshold = find_threshold(
                voices, self._scorer, USUAL if self.design.is_default else None
            )
        standards = self.system.norm.standards(classifier, X, y, self.design.seed)
        classifier = Linear.of(classifier, X) or classifier
        model = Model(
            self.design, self.people, streams, classifier, standards, threshold, self.narrowband
        )
        save(path, model, voices)
        return [str(warning.message) for warning in caught]

    def _fit_streams(self) -> list[Stream]:
        """An augmented copy is its speaker's; speech at another speed is another speaker's."""
        versions = [self.speech, *self.copies, *self.speeds.values()]
        voices = [0] * (1 + len(self.copies)) + [*range(1, len(self.speeds) + 1)]
        y = np.concatenate([self.person + voice * len(self.people) for voice in voices])
        reducers, seed = self.system.front_end.reducers, self.design.seed
        return [
            Stream.fit((feature, *reducers), joined_features(feature, versions), y, seed)[0]
            for feature in self.system.front_end.features
        ]

    def _voices(self, streams: list[Stream]) -> Voices:
        def vectors(*versions: Rows) -> Array:
            extracted = (joined_features(f, versions) for f in self.system.front_end.features)
            return self.design.vectors(streams, extracted).astype(np.float16)

        speeds = [1.0, *self.speeds]
        return Voices(
            vectors(self.speech, *self.speeds.values()),
            np.tile(self.person, len(speeds)),
            np.repeat(speeds, len(self.person)),
            np.tile(self.recording, len(speeds)),
            np.tile(self.digest, len(speeds)),
            np.pad(self.probed, (0, len(self.person) * len(self.speeds))),
            vectors(self.probes),
        )

    def _train(self, X: Array, y: Array) -> Any:
        names = np.array(self.people + [""] * max(0, y.max() + 1 - len(self.people)))[: y.max() + 1]
        seed = derive_seed(self.design.seed, "solver")
        *_, point = train(self.system.solver, X, y, names, seed, curve=False)
        return point.model

    def _scorer(self, X: Array, y: Array) -> Callable[[Array], Array]:
        classifier, norm = self._train(X, y), self.system.norm
        standards = norm.standards(classifier, X, y, self.design.seed)
        return lambda tests: norm.apply(decide(classifier, tests), standards)
