"""CVM: the squared-hinge SVM as a minimum enclosing ball, found by core sets."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from spkid import svm
from spkid.svm import Array, Sets, dot, update

PASSES = 4  # over the core set, each time that it has grown
NEWCOMERS = 16  # points that may join the core set at once, beyond doubling it
SCORES = 1 << 25  # the most that the RBF kernel's search holds at once


@svm.with_parameters(
    kernel=[svm.one_of("linear", "rbf")], gamma=[svm.POSITIVE, svm.one_of("scale")]
)
class CVM(svm.ScreenedSolver):
    """Generalised core vector machine (Tsang, Kwok and Zurada 2006).

    The ball's centre is the mix a of the points, with a ≥ 0 and sum(a) = 1, that minimises
    a' K a for the kernel K_ij = y_i y_j (k(x_i, x_j) + 1) + delta_ij / (2C). An iteration adds
    the points furthest outside the ball to the core set, and moves the centre towards or away
    from each core point in turn. The model is the centre divided by its margin rho, which solves
    the squared-hinge SVM. See `spkid.Solver` for the shared parameters and attributes.

    Parameters
    ----------
    kernel : {"linear", "rbf"}
        With "rbf" there is no `coef_`; `model_` holds the support vectors and their weights.
    gamma : float or "scale"
        Of the kernel exp(−gamma |x − z|²). "scale" is 1 / (n_features × the variance of X).
    """

    loss = "squared_hinge"

    kernel: str = "linear"
    gamma: float | str = "scale"

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        if self.kernel == "linear":
            yield from self.begin_screening(problem).run(_enclose)
        else:
            yield from self._solve_rbf(problem)

    def _solve_rbf(self, problem: svm.Problem) -> Iterator[svm.Model]:
        """Each iteration measures all margins, grows the core sets, and solves their balls."""
        origin = problem.X.mean(axis=0)
        X, (n, dimensions), speakers = problem.X - origin, problem.X.shape, problem.n_speakers
        gamma = (
            1 / (dimensions * float(problem.X.var()) or 1) if self.gamma == "scale" else self.gamma
        )
        random = np.random.SeedSequence(problem.seed).generate_state(speakers, np.uint64)
        constant, (objective, lower) = svm.constant_objective(problem), np.zeros((2, speakers))
        cores = [np.flatnonzero(problem.labels == k)[:1] for k in range(speakers)]
        weights = [np.array([1 / (2 + 0.5 / cost)]) for cost in problem.own_cost]  # alpha times y
        problem.progress.lower_bound = lower

        def model(some: Sequence[int]) -> svm.RBFModel:
            entries = (np.concatenate([part[k] for k in some]) for part in (weights, cores))
            starts = np.cumsum([0, *(len(cores[k]) for k in some)])
            matrix = csr_array((*entries, starts), (len(some), n))
            return svm.RBFModel(X, matrix, origin, float(gamma))

        def advance(job: tuple[int, Array, bool]) -> bool:
            """Say whether speaker k has converged; if not, and if it may, take the next ball."""
            k, scores, may_go_on = job
            y, core, alpha = problem.signs(k), cores[k], np.abs(weights[k])
            cost, shortfall = (
                np.where(y > 0, problem.own_cost[k], problem.rest_cost[k]),
                1 - y * scores,
            )
            penalty = 0.5 * weights[k] @ scores[core]
            objective[k] = penalty + cost @ np.square(np.maximum(shortfall, 0))
            lower[k] = 0.5 * alpha.sum() ** 2 / (2 * penalty + alpha**2 @ (0.5 / cost[core]))
            allowed, gap = svm.allowance(self.tol, lower[k], constant[k]), objective[k] - lower[k]
            if gap > allowed and may_go_on:
                shortfall[core] = 0.0
                outside = np.flatnonzero(shortfall > 0)
                if len(outside) > (room := len(core) + 8 * NEWCOMERS):
                    outside = outside[np.argpartition(-shortfall[outside], room)[:room]]
                core, alpha = np.concatenate([core, outside]), np.pad(alpha, (0, len(outside)))
                gram = svm.rbf(X[core], X[core], float(gamma))
                aim = max(0.3 * allowed / lower[k], min(0.05, 0.003 * gap / lower[k]))
                _enclose_gram(gram, y[core], cost[core], alpha, aim, random, k)
                cores[k], weights[k] = core[alpha > 0], (alpha * y[core])[alpha > 0]
            return bool(gap <= allowed)

        active, passes = list(range(speakers)), 0.0
        for iteration in range(self.max_iter + 1):
            passes += len(active) / speakers
            unfinished = []
            for block in svm.blocks(len(active), SCORES // n):
                some = active[block]
                scores = model(some).decision_function(problem.X).T
                jobs = [
                    (k, own, iteration < self.max_iter) for k, own in zip(some, scores, strict=True)
                ]
                done = svm.parallel_map(advance, jobs)
                unfinished += [k for k, finished in zip(some, done, strict=True) if not finished]
            active, problem.progress.passes = unfinished, passes
            if not active or iteration == self.max_iter:
                problem.progress.finish(objective, converged=not active)
            yield model(range(speakers))
            if not active:
                return


@svm.lean_kernel
def _enclose(sets: Sets, speakers: Array, budget: int) -> None:
    """The weights are held as alpha = a / rho, so that a point is outside if its margin is < 1."""
    X, W, alpha = sets.X, sets.W, sets.alpha
    for k in speakers:
        first, last = sets.start[k], sets.start[k + 1]
        core, distance = sets.order[first:last], sets.scratch[first:last]
        if sets.iterations[k] == 0:  # the ball around one of the speaker's own points
            alpha[first] = 1.0 / (sets.norms[sets.row[first]] + 0.5 / sets.cost[first])
        svm.expand(sets, k, W)
        for _ in range(budget):
            sets.iterations[k] += 1
            size, found, loss, mass = 0, 0, 0.0, 0.0
            square = 2.0 * svm.half_square(W, k)  # becomes alpha' K alpha
            for j in range(first, last):
                margin = sets.y[j] * dot(X, sets.row[j], W, k)
                loss += sets.cost[j] * svm.hinge(margin, True)
                mass += alpha[j]
                square += alpha[j] ** 2 * 0.5 / sets.cost[j]
                core[found], distance[found] = j, np.inf if alpha[j] > 0.0 else -margin
                size += alpha[j] > 0.0
                found += (alpha[j] > 0.0) | (margin < 1.0)
            sets.visits[k] += last - first
            if svm.settle(sets, k, svm.half_square(W, k) + loss, 0.5 * mass**2 / square):
                break

            size = min(found, 2 * size + NEWCOMERS)
            if size < found:
                svm.keep_largest(distance, core, 0, found, size)

            for _ in range(PASSES):
                svm.shuffle(core, 0, size, sets.random, k)
                for place in range(size):
                    j = core[place]
                    i, ridge = sets.row[j], 0.5 / sets.cost[j]
                    reach = sets.y[j] * dot(X, i, W, k) + ridge * alpha[j]
                    step = _towards(alpha[j], reach, sets.norms[i] + ridge, mass, square)
                    if step != 0.0:
                        update(W, k, 0.0, step * sets.y[j], X, i)
                        alpha[j] += step
                        mass += step
                        square += step * (2.0 * reach + step * (sets.norms[i] + ridge))
            sets.visits[k] += PASSES * size

            update(W, k, mass / square - 1.0, 0.0, W, k)
            for place in range(size):
                alpha[core[place]] *= mass / square


@svm.kernel
def _enclose_gram(
    gram: Array, y: Array, cost: Array, alpha: Array, aim: float, random: Array, k: int
) -> None:
    """The same steps on a core set's kernel matrix, until its relative gap is below `aim`."""
    order, scores = np.arange(len(y)), np.zeros(len(y))
    for j in order[alpha > 0.0]:
        for i in range(len(y)):
            scores[i] += alpha[j] * y[j] * gram[j, i]
    mass, square = alpha.sum(), np.sum(alpha * (y * scores + alpha * 0.5 / cost))
    for _ in range(1000):
        svm.shuffle(order, 0, len(order), random, k)
        for j in order:
            reach, own = y[j] * scores[j] + alpha[j] * 0.5 / cost[j], gram[j, j] + 0.5 / cost[j]
            step = _towards(alpha[j], reach, own, mass, square)
            if step != 0.0:
                for i in range(len(y)):
                    scores[i] += step * y[j] * gram[j, i]
                alpha[j] += step
                mass += step
                square += step * (2.0 * reach + step * own)
        objective = 0.0
        for j in range(len(y)):
            alpha[j] *= mass / square
            scores[j] *= mass / square
            objective += 0.5 * alpha[j] * y[j] * scores[j] + cost[j] * svm.hinge(
                y[j] * scores[j], True
            )
        mass = square = mass * mass / square
        if objective <= (1.0 + aim) * 0.5 * mass:
            break


@svm.lean_kernel
def _towards(weight: float, reach: float, own: float, mass: float, square: float) -> float:
    """The change in one point's weight that most shrinks a' K a, where a = alpha / mass.

    `reach` is (K alpha)_i, `own` is K_ii, and `square` is alpha' K alpha. Where the best mix is
    the point alone, the step is long but finite.
    """
    step = (square - reach * mass) / max(mass * own - reach, 1e-3 * mass * own)
    return max(step, -weight, -0.5 * mass)
