"""BMRM: cutting planes under the risk, and a small dual QP over them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, dot, exact_dot, update

QP_GAP = 0.1  # the QP is solved to this share of the gap that is left
QP_STEPS = 1000


@svm.with_parameters(max_planes=[svm.COUNT])
class BMRM(svm.ScreenedSolver):
    """Bundle method for regularised risk minimisation (Teo, Vishwanathan, Smola and Le 2010).

    An iteration adds the risk's tangent plane at the iterate to a bundle, and moves to the
    minimum of the penalty plus the highest plane. That minimum bounds the optimum from below.
    The model is the best iterate. See `spkid.Solver` for the shared parameters and attributes.

    Parameters
    ----------
    max_planes : int
        The size of a speaker's bundle. When all its planes are in use, two are merged.
    """

    max_planes: int = 48

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        screening = self.begin_screening(problem)
        shape = (problem.n_speakers, self.max_planes + 1)
        bundle = Bundle(
            iterate=screening.zeros(),
            normals=screening.zeros(shape[1]),
            offsets=np.zeros(shape),
            gram=np.zeros((*shape, shape[1])),
            beta=np.zeros(shape),
            used=np.zeros(shape, np.int64),
        )
        bundle.beta[:, 0] = 1.0  # the first plane is "the risk is at least 0"
        yield from screening.run(_cut, bundle)


class Bundle(NamedTuple):
    """Each speaker's planes: the risk at w is at least offset − normal·w."""

    iterate: Array  # (speakers, width)
    normals: Array  # (speakers × planes, width)
    offsets: Array  # (speakers, planes)
    gram: Array  # (speakers, planes, planes) the normals' products
    beta: Array  # (speakers, planes) the QP's solution, which sums to 1
    used: Array  # (speakers, planes) the last iteration in which a plane had weight


@svm.kernel
def _cut(sets: Sets, speakers: Array, budget: int, bundle: Bundle) -> None:
    w, normals, planes = bundle.iterate, bundle.normals, bundle.beta.shape[1]
    slope = np.empty(planes)
    for k in speakers:
        offsets, gram, beta, used = (
            bundle.offsets[k],
            bundle.gram[k],
            bundle.beta[k],
            bundle.used[k],
        )
        base = k * planes
        for _ in range(budget):
            sets.iterations[k] += 1
            new = _make_room(normals, base, offsets, gram, beta, used)
            update(normals, base + new, -1.0, 0.0, w, k)
            offsets[new], value = 0.0, svm.half_square(w, k)
            for j in range(sets.start[k], sets.start[k + 1]):
                margin = sets.y[j] * dot(sets.X, sets.row[j], w, k)
                if margin < 1.0:
                    update(normals, base + new, 0.0, sets.cost[j] * sets.y[j], sets.X, sets.row[j])
                    offsets[new] += sets.cost[j]
                    value += sets.cost[j] * (1.0 - margin)
            sets.visits[k] += sets.start[k + 1] - sets.start[k]
            _renew(normals, base, gram, new)
            if value < sets.upper[k]:
                update(sets.W, k, -1.0, 1.0, w, k)
            upper = min(value, sets.upper[k])

            lower = _solve_qp(gram, offsets, beta, slope, upper)
            update(w, k, -1.0, 0.0, w, k)
            used[new] = sets.iterations[k]
            for plane in range(planes):
                if beta[plane] > 0.0:
                    update(w, k, 0.0, beta[plane], normals, base + plane)
                    used[plane] = sets.iterations[k]
            if svm.settle(sets, k, upper, lower):
                break


@svm.kernel
def _renew(normals: Array, base: int, gram: Array, plane: int) -> None:
    for other in range(len(gram)):
        product = exact_dot(normals, base + plane, normals, base + other)
        gram[plane, other] = gram[other, plane] = product


@svm.kernel
def _make_room(
    normals: Array, base: int, offsets: Array, gram: Array, beta: Array, used: Array
) -> int:
    """The place of the longest unused plane; failing one, of the lightest, merged into the next."""
    drop = 0
    for plane in range(len(beta)):
        if (beta[plane], used[plane]) < (beta[drop], used[drop]):
            drop = plane
    if beta[drop] > 0.0:
        into = int(drop == 0)
        for plane in range(len(beta)):
            if plane != drop and beta[plane] < beta[into]:
                into = plane
        share = beta[drop] / (beta[drop] + beta[into])
        update(normals, base + into, -share, share, normals, base + drop)
        offsets[into] += share * (offsets[drop] - offsets[into])
        beta[into], beta[drop] = beta[into] + beta[drop], 0.0
        _renew(normals, base, gram, into)
    return drop


@svm.kernel
def _solve_qp(gram: Array, offsets: Array, beta: Array, slope: Array, upper: float) -> float:
    """Maximise offsets·beta − beta' gram beta / 2 on the simplex, from the last beta.

    Weight moves between two planes at a time, until the QP's own gap is small beside the
    solver's. Returns the value reached.
    """
    planes, value = len(beta), 0.0
    for p in range(planes):
        total = offsets[p]
        for q in range(planes):
            total -= gram[p, q] * beta[q]
        slope[p] = total
        value += 0.5 * beta[p] * (offsets[p] + total)
    for _ in range(QP_STEPS):
        up, mean = 0, 0.0
        for p in range(planes):
            mean += beta[p] * slope[p]
            if slope[p] > slope[up]:
                up = p
        if slope[up] - mean <= QP_GAP * (upper - value):
            break
        down, best, step = up, 0.0, 0.0
        for p in range(planes):
            if beta[p] > 0.0:
                rise = slope[up] - slope[p]
                curvature = max(gram[up, up] + gram[p, p] - 2.0 * gram[up, p], 1e-12)
                move = min(beta[p], rise / curvature)
                gain = move * (rise - 0.5 * move * curvature)
                if gain > best:
                    down, best, step = p, gain, move
        if step == 0.0:
            break
        beta[up] += step
        beta[down] -= step
        value += best
        for p in range(planes):
            slope[p] -= step * (gram[up, p] - gram[down, p])
    return value
