"""Who speaks on each side of a list's trials, so that intervals can resample speakers."""

import posixpath
import re
from collections.abc import Iterator, Sequence

import numpy as np

from spkid.compute import Array
from spkid.corpus.trials.columns import merge
from spkid.corpus.trials.model import Model, Trials

_VOXCELEB = re.compile(r"(?:^|[/\\])(id\d{5})(?:[-/\\]|$)")


def trial_speakers(trials: Trials) -> tuple[Array, Array, list[str]]:
    """Each model's and each test's speaker, as indices in a list of names, and that list.

    Speakers come from the SRE10 model key, or from the names where these bear the key out.
    Otherwise a speaker is whatever a chain of target trials connects.
    """
    names = trials.models + trials.tests
    for labels in _guesses(trials, names):
        if all(labels) and not any(map(len, contradictions(trials, labels))):
            speakers = sorted(set(labels))
            numbers = {speaker: number for number, speaker in enumerate(speakers)}
            speaker = np.array([numbers[label] for label in labels])
            return speaker[: len(trials.models)], speaker[len(trials.models) :], speakers
    labels = [trials.definitions.get(name, Model()).speaker for name in trials.models]
    labels += [""] * len(trials.tests)
    together = connect(trials, labels, names)
    if confusions := _confusions(trials, together):
        # Models 1, 2, 3 and tests 1, 2, 3 need not be the same utterances.
        apart = connect(trials, labels)
        return apart if _confusions(trials, apart) < confusions else together
    return together


def _guesses(trials: Trials, names: list[str]) -> Iterator[list[str]]:
    if any(model.speaker for model in trials.definitions.values()):
        return
    yield [match[1] if (match := _VOXCELEB.search(name)) else "" for name in names]
    if trials.is_target is not None:
        together = _inner(names)
        apart = _inner(trials.models) + _inner(trials.tests)  # as in enrol/… and test/…
        for paths in [together] + [apart] * (apart != together):
            for end in ("/", "[-/]", "[-_/]"):
                split = re.compile(end).split
                yield [split(path, 1)[0] for path in paths]


def _inner(names: list[str]) -> list[str]:
    """Without the folders that they all share."""
    paths = [name.replace("\\", "/") for name in names]
    shared = posixpath.commonprefix(paths).rfind("/") + 1
    return [path[shared:] for path in paths]


def contradictions(trials: Trials, labels: Sequence[str]) -> tuple[Array, Array]:
    """The targets between two of these speakers, and the non-targets within one.

    `labels` are the models' speakers and then the tests'; "" is unknown.
    """
    if trials.is_target is None:
        return np.zeros(0, int), np.zeros(0, int)
    _, index = merge(["", *labels], np.arange(1, len(labels) + 1, dtype=np.int32))
    one, other = index[trials.model], index[len(trials.models) :][trials.test]
    wrong = np.flatnonzero((one == other) != trials.is_target)
    wrong = wrong[(one[wrong] > 0) & (other[wrong] > 0)]
    return wrong[trials.is_target[wrong]], wrong[~trials.is_target[wrong]]


def _confusions(trials: Trials, speakers: tuple[Array, Array, list[str]]) -> int:
    if trials.is_target is None:
        return 0
    is_same = speakers[0][trials.model] == speakers[1][trials.test]
    return int(np.count_nonzero(is_same & ~trials.is_target))


def connect(
    trials: Trials, labels: Sequence[str], identities: Sequence[object] = ()
) -> tuple[Array, Array, list[str]]:
    """Make one speaker of the models and tests that share a label, an identity or a target trial.

    Speakers are numbered by name, so that the order of the trials does not change the resamples.
    """
    names, count = trials.models + trials.tests, len(trials.models)
    links = []
    for keys in (labels, identities):
        first: dict[object, int] = {}
        links += [(first.setdefault(key, at), at) for at, key in enumerate(keys) if key != ""]
    one, other = np.array(links, np.int64).reshape(-1, 2).T
    if trials.is_target is not None:
        one = np.concatenate([one, trials.model[trials.is_target]])
        other = np.concatenate([other, trials.test[trials.is_target] + count])
    # A speaker takes the first of its labels, else of its models' names, else of its tests'.
    titles = [
        f"0{label}" if label else f"{1 + (at >= count)}{name}"
        for at, (label, name) in enumerate(zip(labels, names, strict=True))
    ]
    order = sorted(range(len(names)), key=titles.__getitem__)
    rank = np.argsort(order)
    roots, speaker = np.unique(
        _roots(len(names), rank[one], rank[other])[rank], return_inverse=True
    )
    return speaker[:count], speaker[count:], [titles[order[root]][1:] for root in roots]


def _roots(nodes: int, one: Array, other: Array) -> Array:
    """The lowest node that each is connected to."""
    root = np.arange(nodes)
    while (is_open := root[one] != root[other]).any():
        one, other = root[one[is_open]], root[other[is_open]]
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while (root != (above := root[root])).any():
            root = above
    return root
