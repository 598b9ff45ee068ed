"""BMRM: cutting planes under the risk, and a small dual QP over them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, dot, exact_dot, update

THETA = 0.3  # after a line search, the plane touches this far on towards the QP's minimum
QP_GAP = 0.3  # the QP is solved to this share of the gap that is left
QP_STEPS = 200
FIRST_PLANES = 32
MEMORY = 1 << 29  # bytes, past which the bundles stop growing


@svm.with_parameters(max_planes=[svm.COUNT], line_search=["boolean"])
class BMRM(svm.ScreenedSolver):
    """Bundle method for regularised risk minimisation (Teo, Vishwanathan, Smola and Le 2010).

    An iteration adds a tangent plane of the risk to a bundle, and finds the minimum of the penalty
    plus the highest plane, which bounds the optimum from below. See `spkid.Solver` for the shared
    parameters and attributes.

    Parameters
    ----------
    max_planes : int
        The size to which a speaker's bundle may grow. When it is full, two planes are merged.
    line_search : bool
        Whether the model moves to the best point on the line to that minimum, and the next plane
        touches near it: the paper's variant with a line search. If False, the plane touches at the
        minimum itself, and the model is the best of those.
    """

    max_planes: int = 256
    line_search: bool = True

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        screening = self.begin_screening(problem)
        most = self.max_planes + 1
        bundle = _empty(screening.zeros(), screening.active, min(FIRST_PLANES, most))

        def cut(sets: Sets, speakers: Array, budget: int) -> None:
            change, slope = np.empty(len(sets.X)), np.empty(bundle.beta.shape[1])
            _cut(sets, speakers, budget, bundle, bool(self.line_search), change, slope)

        for model in screening.run(cut):
            yield model
            # Small bundles are quick, but a hard problem stalls without a large one.
            active, planes = screening.active, bundle.beta.shape[1]
            larger = min(2 * planes, most)
            is_slow = screening.sets.iterations[active].max(initial=0) > 2 * planes
            fits = len(active) * larger * (bundle.normals[0].nbytes + 8 * larger) <= MEMORY
            if is_slow and fits and larger > planes:
                bundle = _grown(bundle, active, larger)


class Bundle(NamedTuple):
    """The unfinished speakers' planes: the risk at w is at least offset − normal·w."""

    minimum: Array  # (speakers, width) of the penalty plus the highest plane
    slot: Array  # (speakers,) where a speaker's planes are
    normals: Array  # (slots × planes, width)
    offsets: Array  # (slots, planes)
    gram: Array  # (slots, planes, planes) the normals' products
    beta: Array  # (slots, planes) the QP's solution, which sums to 1
    used: Array  # (slots, planes) the last iteration in which a plane had weight


def _empty(minimum: Array, speakers: Array, planes: int) -> Bundle:
    """Every plane starts as "the risk is at least 0"."""
    shape, slot = (len(speakers), planes), np.searchsorted(speakers, np.arange(len(minimum)))
    normals = svm.padded_zeros(len(speakers) * planes, minimum.shape[1])
    offsets, beta = np.zeros((2, *shape))
    beta[:, 0] = 1.0
    gram, used = np.zeros((*shape, planes)), np.zeros(shape, np.int64)
    return Bundle(minimum, slot, normals, offsets, gram, beta, used)


def _grown(old: Bundle, speakers: Array, planes: int) -> Bundle:
    new, kept, had = _empty(old.minimum, speakers, planes), old.slot[speakers], old.beta.shape[1]
    normals = old.normals.reshape(len(old.beta), had, -1)[kept]
    new.normals.reshape(len(speakers), planes, -1)[:, :had] = normals
    new.offsets[:, :had], new.gram[:, :had, :had] = old.offsets[kept], old.gram[kept]
    new.beta[:, :had], new.used[:, :had] = old.beta[kept], old.used[kept]
    return new


@svm.lean_kernel
def _cut(
    sets: Sets,
    speakers: Array,
    budget: int,
    bundle: Bundle,
    line_search: bool,
    change: Array,
    slope: Array,
) -> None:
    X, W, target, normals = sets.X, sets.W, bundle.minimum, bundle.normals
    for k in speakers:
        own, slot = slice(sets.start[k], sets.start[k + 1]), bundle.slot[k]
        row, y, cost, margin = sets.row[own], sets.y[own], sets.cost[own], sets.scratch[own]
        offsets, gram, base = bundle.offsets[slot], bundle.gram[slot], slot * len(slope)
        beta, used = bundle.beta[slot], bundle.used[slot]
        for j in range(len(row)):
            margin[j] = y[j] * dot(X, row[j], W, k)
        sets.visits[k] += len(row)
        for _ in range(budget):
            sets.iterations[k] += 1
            sets.visits[k] += len(row)
            for j in range(len(row)):
                change[j] = y[j] * dot(X, row[j], target, k) - margin[j]

            # On the line from the model to the minimum, the penalty is
            # start + rise·t + bend·t² / 2.
            start, cross = svm.half_square(W, k), exact_dot(W, k, target, k)
            rise, bend = cross - 2.0 * start, 2.0 * (start - cross + svm.half_square(target, k))
            step = _search(rise, bend, margin, change, cost) if line_search else 1.0
            touch = step + THETA * (1.0 - step)
            upper = start + step * (rise + 0.5 * step * bend) + _risk(step, margin, change, cost)
            if not line_search and upper > start + _risk(0.0, margin, change, cost):
                step, upper = 0.0, start + _risk(0.0, margin, change, cost)

            planes = min(len(beta), sets.iterations[k] + 1)
            new = _make_room(normals, base, offsets, gram, beta, used, planes)
            update(normals, base + new, -1.0, 0.0, W, k)
            offsets[new], used[new] = 0.0, sets.iterations[k]
            for j in range(len(row)):
                if margin[j] + touch * change[j] < 1.0:
                    update(normals, base + new, 0.0, cost[j] * y[j], X, row[j])
                    offsets[new] += cost[j]
                margin[j] += step * change[j]
            _renew(normals, base, gram, new, planes)
            update(W, k, -step, step, target, k)

            lower = _solve_qp(gram, offsets, beta, slope, planes, upper)
            update(target, k, -1.0, 0.0, W, k)
            for plane in range(planes):
                if beta[plane] > 0.0:
                    update(target, k, 0.0, beta[plane], normals, base + plane)
                    used[plane] = sets.iterations[k]
            if svm.settle(sets, k, upper, lower):
                break


@svm.lean_kernel
def _risk(step: float, margin: Array, change: Array, cost: Array) -> float:
    total = 0.0
    for j in range(len(margin)):
        total += cost[j] * max(0.0, 1.0 - margin[j] - step * change[j])
    return total


@svm.lean_kernel
def _search(rise: float, bend: float, margin: Array, change: Array, cost: Array) -> float:
    """The best step from 0 to 1, by bisection of its root, which resolves short steps finely."""
    low, high = 0.0, 1.0
    for _ in range(10):
        middle = 0.5 * (low + high)
        step = middle * middle
        slope = rise + step * bend
        for j in range(len(margin)):
            slope -= cost[j] * change[j] * (margin[j] + step * change[j] < 1.0)
        low, high = (middle, high) if slope < 0.0 else (low, middle)
    return low * low


@svm.lean_kernel
def _renew(normals: Array, base: int, gram: Array, plane: int, planes: int) -> None:
    for other in range(planes):
        product = exact_dot(normals, base + plane, normals, base + other)
        gram[plane, other] = gram[other, plane] = product


@svm.lean_kernel
def _make_room(
    normals: Array, base: int, offsets: Array, gram: Array, beta: Array, used: Array, planes: int
) -> int:
    """The place of the longest unused plane; failing one, of the lightest, merged into the next."""
    drop = planes - 1
    for plane in range(planes):
        if (beta[plane], used[plane]) < (beta[drop], used[drop]):
            drop = plane
    if beta[drop] > 0.0:
        into = int(drop == 0)
        for plane in range(planes):
            if plane != drop and beta[plane] < beta[into]:
                into = plane
        share = beta[drop] / (beta[drop] + beta[into])
        update(normals, base + into, -share, share, normals, base + drop)
        offsets[into] += share * (offsets[drop] - offsets[into])
        beta[into], beta[drop] = beta[into] + beta[drop], 0.0
        _renew(normals, base, gram, into, planes)
    return drop


@svm.lean_kernel
def _solve_qp(
    gram: Array, offsets: Array, beta: Array, slope: Array, planes: int, upper: float
) -> float:
    """Maximise offsets·beta − beta' gram beta / 2 on the simplex, from the last beta.

    Weight moves between two planes at a time, until the QP's own gap is small beside the
    solver's. Returns the value reached.
    """
    value = 0.0
    for p in range(planes):
        total = offsets[p]
        for q in range(planes):
            total -= gram[p, q] * beta[q]
        slope[p] = total
        value += 0.5 * beta[p] * (offsets[p] + total)
    for _ in range(QP_STEPS):
        up, top, mean = 0, -np.inf, 0.0
        for p in range(planes):
            mean += beta[p] * slope[p]
            if slope[p] > top:
                up, top = p, slope[p]
        if top - mean <= QP_GAP * (upper - value):
            break
        down, best, step = up, 0.0, 0.0
        for p in range(planes):
            rise = top - slope[p]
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
