"""The objective that all solvers share, in float64."""

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.svm.problem import Problem
from spkid.svm.scan import exact_losses, speaker_blocks


def penalty(name: str, W: Array) -> Array:
    """Each speaker's penalty. The l1/l2 penalty belongs to all of them, and is shared equally."""
    W = W.astype(np.float64)
    if name == "l1":
        return np.asarray(np.abs(W).sum(axis=1))
    if name == "l1/l2":
        return np.full(len(W), np.linalg.norm(W, axis=0).mean() * W.shape[1] / len(W))
    return np.asarray(0.5 * np.einsum("kj,kj->k", W, W))


def objective(problem: Problem, W: Array, b: Array) -> Array:
    """Each speaker's objective at weights `W` (n_speakers, n_features) and biases `b`."""
    X, packed = problem.padded, problem.pack(W, b)
    pool, squared = X[: problem.background], problem.loss == "squared_hinge"
    parts = parallel_map(
        lambda block: exact_losses(X, pool, problem.labels, packed[block], block.start, squared),
        speaker_blocks(len(packed), X.size),
    )
    own, rest = np.concatenate(parts).T
    loss = problem.own_cost * own + problem.rest_cost * rest
    return np.asarray(penalty(problem.penalty, packed) + loss)


def constant_objective(problem: Problem) -> Array:
    """Each speaker's objective at the best model with a bias and no weights."""
    own, rest = problem.side_costs
    if problem.loss == "squared_hinge":
        power, bias = 2, 2 * (own - rest) / (1 + 2 * (own + rest))
    else:
        power, bias = 1, np.clip(own - rest, -1, 1)
    loss = own * (1 - bias) ** power + rest * (1 + bias) ** power
    return np.asarray(penalty(problem.penalty, bias[:, None]) + loss)
