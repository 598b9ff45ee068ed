"""Train a model from speech that has been read, or add that speech to one."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.harness.contract import toy_fit
from spkid.harness.plugins import Plugin
from spkid.harness.recogniser.model import Design, Linear, Model, load_voices
from spkid.harness.recogniser.state import decode, encode, restore, state_of
from spkid.harness.recogniser.threshold import USUAL, find_threshold
from spkid.harness.recogniser.voices import Voices
from spkid.harness.running.worker import describe
from spkid.harness.speech.sets import Rows, joined_features
from spkid.harness.systems.front_end import Stream, shaped_for, to_sphere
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
            streams = Model.load(path).streams if add else self._fit_streams()
            voices = self._voices(streams)
            voices = load_voices(path).joined(voices) if add else voices
            X, y = voices.vectors.astype(np.float32), voices.classes()
            classifier = self._train(X, y)
        with warnings.catch_warnings(action="ignore"):
            threshold = find_threshold(
                voices, self._scorer, USUAL if self.design.is_default else None
            )
        standards = self.system.norm.standards(classifier, X, y, self.design.seed)
        classifier = _as_linear(classifier, X) or classifier
        model = Model(
            self.design, self.people, streams, classifier, standards, threshold, self.narrowband
        )
        model.save(path, voices)
        return [str(warning.message) for warning in caught]

    def _fit_streams(self) -> list[Stream]:
        front_end, versions = (
            self.system.front_end,
            [self.speech, *self.copies, *self.speeds.values()],
        )
        voices = [0] * (1 + len(self.copies)) + [*range(1, len(self.speeds) + 1)]
        y = np.concatenate([self.person + voice * len(self.people) for voice in voices])
        return [
            Stream.fit((f, *front_end.reducers), joined_features(f, versions), y, self.design.seed)[
                0
            ]
            for f in front_end.features
        ]

    def _voices(self, streams: list[Stream]) -> Voices:
        def vectors(*versions: Rows) -> Array:
            pairs = zip(streams, self.system.front_end.features, strict=True)
            reduced = (stream.reduce(joined_features(f, versions)) for stream, f in pairs)
            return to_sphere(streams, reduced, self.design.centred).astype(np.float16)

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


def _as_linear(classifier: Any, X: Array) -> Linear | None:
    """Its weights, if they alone give its scores."""
    if not (hasattr(classifier, "coef_") and hasattr(classifier, "intercept_")):
        return None
    linear = Linear(*(np.asarray(a, np.float32) for a in (classifier.coef_, classifier.intercept_)))
    ours, its = linear.decision_function(X[:16]), decide(classifier, X[:16])
    return linear if ours.shape == its.shape and np.allclose(ours, its, atol=1e-3) else None


def check_storable(plugin: Plugin) -> None:
    """Refuse a plugin that does not come back from its state, as a toy fit shows."""
    try:
        fitted, X = toy_fit(plugin)
    except ValueError:  # its parameters ask more than a toy can give
        fitted = None
    if fitted is not None and plugin.kind == "solver" and _as_linear(fitted, X):
        return
    if ":" in plugin.spec.partition("[")[0]:
        raise SpkidError(
            f"a model never loads a file or a module, so {plugin.label} must be installed under an "
            "entry point" + ", or be linear" * (plugin.kind == "solver")
        )
    if fitted is None:
        return
    try:
        arrays: dict[str, Array] = {}
        again = restore(plugin.build(), decode(encode(state_of(fitted), arrays), arrays))
        one, other = (
            decide(m, X) if plugin.kind == "solver" else m.transform(shaped_for(m, X))
            for m in (fitted, again)
        )
        if not np.allclose(one, other, atol=1e-5):
            raise SpkidError("its attributes that end in an underscore are not all that it learns")
    except Exception as error:
        raise SpkidError(
            f"{plugin.label} cannot be stored in a model: {describe(error)}; give it get_state and "
            "set_state, or choose another"
        ) from error
