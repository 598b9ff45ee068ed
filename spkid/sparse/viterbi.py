"""Whole-word hidden Markov models' states, and the best path through them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spkid.compute import Array, kernel

SILENT = 3  # states of silence, which come first
STATES = 16  # of a word
SKIP = -3.0  # log weight of passing over a state, so that a word may be as short as 9 frames


class Graph(NamedTuple):
    """Nodes that each emit a state, and arcs between them."""

    states: Array
    sources: Array
    targets: Array
    weights: Array
    starts: Array  #: a log weight for each node
    ends: Array

    def best_path(self, scores: Array) -> Array:
        """The nodes for (frames, states) log likelihoods; none, if the frames are too few."""
        return _viterbi(self, np.ascontiguousarray(scores, np.float32))


def state_count(words: int) -> int:
    return SILENT + STATES * words


def states_of(word: int) -> Array:
    """Silence is the word −1."""
    return np.arange(SILENT) if word < 0 else state_count(word) + np.arange(STATES)


def _graph(
    words: Sequence[int],
    links: Sequence[tuple[int, int]],
    first: Sequence[int],
    last: Sequence[int],
    penalty: float = 0.0,
) -> Graph:
    """Left-to-right models of `words`. The other lists hold places among them."""
    models = [states_of(word) for word in words]
    edges = np.cumsum([0, *map(len, models)])
    entry = [-penalty * (word >= 0) for word in words]
    arcs = [(edges[a + 1] - 1, edges[b], entry[b]) for a, b in links]
    for word, start, stop in zip(words, edges, edges[1:], strict=False):
        for step, weight in enumerate((0.0, 0.0, SKIP)):
            arcs += [(node, node + step, weight) for node in range(start, stop - step)]
        arcs += [(stop - 1, start, 0.0)] * (word < 0)  # a pause may hold any sequence of sounds
    starts, ends = np.full((2, edges[-1]), -np.inf)
    starts[edges[list(first)]] = [entry[place] for place in first]
    ends[edges[1:][list(last)] - 1] = 0
    sources, targets, weights = map(np.array, zip(*arcs, strict=True))
    return Graph(np.concatenate(models), sources, targets, weights, starts, ends)


def align(scores: Array, words: Sequence[int]) -> Array:
    """Each frame's state, given the words, with or without pauses. Empty if they do not fit."""
    chain = [-1, *(model for word in words for model in (word, -1))]
    links = [(place, place + 1) for place in range(len(chain) - 1)]
    links += [(place, place + 2) for place in range(1, len(chain) - 2, 2)]
    ends = range(len(chain))
    graph = _graph(chain, links, ends[:2], ends[-2:])
    return np.asarray(graph.states[graph.best_path(scores)])


class Decoder:
    """Any string of `words` words. Each word costs `penalty`, in log likelihood."""

    def __init__(self, words: int, penalty: float) -> None:
        self.words, self.penalty = words, penalty

    @cached_property
    def _loop(self) -> Graph:
        places = range(self.words + 1)
        links = [(a, b) for a in places for b in places if a or b]
        return _graph(range(-1, self.words), links, places, places, self.penalty)

    def decode(self, scores: Array) -> list[int]:
        path = self._loop.best_path(scores)  # its nodes are the states themselves
        word, place = np.divmod(path - SILENT, STATES)
        is_entry = (word >= 0) & (place == 0) & (np.diff(path, prepend=-1) != 0)
        return list(word[is_entry].tolist())


@kernel
def _viterbi(graph: Graph, scores: Array) -> Array:
    frames, nodes = len(scores), len(graph.states)
    before = np.zeros((frames, nodes), np.int32)
    best = graph.starts.copy()
    for frame in range(frames):
        if frame:
            earlier, best = best, np.full(nodes, -np.inf)
            for arc, target in enumerate(graph.targets):
                value = earlier[graph.sources[arc]] + graph.weights[arc]
                if value > best[target]:
                    best[target], before[frame, target] = value, graph.sources[arc]
        for node in range(nodes):
            best[node] += scores[frame, graph.states[node]]
    best += graph.ends
    node = int(best.argmax())
    path = np.empty(frames if best[node] > -np.inf else 0, np.int64)
    for frame in range(len(path) - 1, -1, -1):
        path[frame], node = node, before[frame, node]
    return path
