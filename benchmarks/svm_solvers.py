"""Our solvers beside their peers, each timed to the same gap on the same cores.

Ours run with `tol` set to the gap, so their time includes certifying it for every speaker. A peer
is given the cheapest of a ladder of settings that reaches the gap on average, found with
hindsight, and the search is not counted. Reaching a gap also means closing 90 % of the distance
from the best constant model to the optimum.
"""

import functools
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from problems import PROBLEMS, speakers
from spkid.solvers import BMRM, CVM, FOBOS, DualCD, Pegasos
from spkid.solvers.liblinear import Liblinear
from spkid.solvers.lightning import LightningDualCD, LightningPegasos, LightningSDCA
from spkid.solvers.sklearn_sgd import SklearnSGD
from timing import best_time, header, row, seconds

from spkid import svm
from spkid.compute import thread_count
from spkid.harness.systems.optimum import certify

WORK = 1.5e8  # vectors × dimensions × speakers that a peer is timed on
PATIENCE = 15.0  # seconds for one rung of a peer's ladder, after which it climbs no further
TOLS = [{"tol": tol, "max_iter": 100_000} for tol in np.geomspace(4, 1e-5, 33)]
EPOCHS = [{"max_iter": count} for count in np.unique(np.geomspace(1, 4096, 25).astype(int))]
LIBLINEAR = {"LIBLINEAR": (Liblinear, TOLS)}
SQUARED = {
    "LIBLINEAR dual": (functools.partial(Liblinear, loss="squared_hinge"), TOLS),
    "LIBLINEAR Newton": (
        functools.partial(Liblinear, loss="squared_hinge", dual=False),
        [{"tol": tol} for tol in np.geomspace(1, 1e-6, 19)],
    ),
}
SGD = {
    "scikit-learn SGD, averaged": (SklearnSGD, EPOCHS),
    "scikit-learn SGD": (functools.partial(SklearnSGD, average=False), EPOCHS),
    "lightning Pegasos": (LightningPegasos, EPOCHS),
}
DUALS = {
    "lightning dual CD": (LightningDualCD, TOLS),
    "lightning SDCA": (functools.partial(LightningSDCA, tol=1e-12), EPOCHS),
}
RACES = [
    (DualCD, 1e-3, LIBLINEAR),
    (DualCD, 1e-3, DUALS),
    (BMRM, 1e-2, LIBLINEAR),
    (CVM, 1e-2, SQUARED),
    (Pegasos, 5e-2, SGD),
    (FOBOS, 5e-2, SGD),
]


class Result(NamedTuple):
    seconds: float
    gap: float
    reached: bool
    W: np.ndarray
    b: np.ndarray


class Track:
    """One problem with one loss, and its optimum."""

    def __init__(self, data, loss):
        self.data = data
        self.problem = DualCD(data.C, loss=loss, random_state=0).pose(data.X, data.y)
        self.optimum = certify(self.problem).lower
        self._peers = {}

    def judge(self, problem, elapsed, W, b, gap):
        values, best = svm.objective(problem, W, b), self.optimum[: len(W)]
        measured = np.mean(values / best - 1)
        closed = (values - best).sum() <= 0.1 * (svm.constant_objective(problem) - best).sum()
        return Result(elapsed, measured, bool(measured <= gap and closed), W, b)

    def ours(self, solver, gap):
        model = solver(self.data.C, tol=gap, random_state=0)
        elapsed, _ = best_time(lambda: model.fit(self.data.X, self.data.y))
        return self.judge(self.problem, elapsed, model.coef_, model.intercept_, gap)

    def peer(self, name, make, ladder, gap, to_beat):
        """Its first rung that reaches the gap, with the time scaled up to all speakers."""
        if (name, gap) in self._peers:
            return self._peers[name, gap]
        total, threads = self.problem.n_speakers, thread_count()
        work, least = (WORK / 10, 4) if ladder is EPOCHS else (WORK, 16)  # whole epochs are slow
        sample = min(total, max(least, round(work / self.data.X.size / threads)) * threads)
        part, scale = self.problem.of_speakers(slice(0, sample)), total / sample

        def climb(rung):
            solver = make(self.data.C, **ladder[rung])
            return solver, self.judge(part, *self._time(solver, part, 0), gap)

        for rung in range(0, len(ladder), 2):
            solver, result = climb(rung)
            if result.reached or result.seconds > min(PATIENCE, 2 * to_beat / scale):
                break
        if result.reached and rung and (lower := climb(rung - 1))[1].reached:
            solver, result = lower
        elapsed = result.seconds
        if elapsed < 1:
            elapsed = min(elapsed, self._time(solver, part, 2)[0])
        if scale > 1:  # what does not grow with the speakers is counted only once
            half = self.problem.of_speakers(slice(0, sample // 2))
            fixed = np.clip(2 * self._time(solver, half, 2)[0] - elapsed, 0, elapsed / 2)
            elapsed = fixed + (elapsed - fixed) * scale
        self._peers[name, gap] = result._replace(seconds=elapsed)
        return self._peers[name, gap]

    def _time(self, solver, problem, within):
        elapsed, model = best_time(lambda: list(solver.solve(replace(problem)))[-1], within)
        return elapsed, *model

    def accuracy(self, result, count):
        """Among the first `count` speakers."""
        rows = self.data.truth < count
        scores = self.data.tests[rows] @ result.W[:count].T + result.b[:count]
        return f"{100 * np.mean(scores.argmax(axis=1) == self.data.truth[rows]):.1f}"


def warm_up():
    toy = speakers(8, 5, 8)
    for solver, _, peers in RACES:
        for make in (solver, *(make for make, _ in peers.values())):
            if not make().unavailable():
                make().fit(toy.X, toy.y)


def run(names):
    warnings.simplefilter("ignore")
    warm_up()
    header(
        *("input", "ours", "to a gap of", "s", "gap", "accuracy %", "fastest peer", "s", "gap"),
        *("speakers timed", "accuracy on those %: ours, peer", "ratio"),
    )
    for name in names:
        data = PROBLEMS[name]()
        tracks = {loss: Track(data, loss) for loss in ("hinge", "squared_hinge")}
        for solver, gap, peers in RACES:
            track, results = tracks[solver.loss], {}
            for peer, (make, ladder) in peers.items():
                if not make().unavailable():
                    to_beat = min(
                        (r.seconds for r in results.values() if r.reached), default=np.inf
                    )
                    results[peer] = track.peer(peer, make, ladder, gap, to_beat)
            if not results:
                continue
            ours, total = track.ours(solver, gap), track.problem.n_speakers
            peer = min(results, key=lambda p: (not results[p].reached, results[p].seconds))
            best = results[peer]
            ratio = f"{'' if best.reached else 'over '}{best.seconds / ours.seconds:,.1f}×"
            row(
                *(name, solver.__name__, f"{gap:g}", seconds(ours.seconds), f"{ours.gap:.1e}"),
                *(track.accuracy(ours, total), peer, seconds(best.seconds), f"{best.gap:.1e}"),
                f"{len(best.W)} of {total:,}",
                f"{track.accuracy(ours, len(best.W))}, {track.accuracy(best, len(best.W))}",
                ratio if ours.reached else "ours fell short",
            )
