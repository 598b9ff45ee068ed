"""PCA, LDA and PLDA beside their peers, with what each achieves."""

import runpy
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from problems import speakers
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from spkid.solvers import PLDA, Cosine
from timing import best_time, header, row, seconds

from spkid.reducers import LDA, PCA

SIZES = {  # speakers, utterances of each, dimensions, outputs
    "71,000 × 256": (3150, 22 + (np.arange(3150) < 1700), 256, 100),
    "2,000 × 100": (100, 20, 100, 40),
    "1,000 × 4,000": (100, 10, 4000, 50),
}
SQUARE_LIMIT = 1000  # dimensions; past it, peers that decompose a whole covariance are not tried


def accuracy(data, transform):
    return Cosine().fit(transform(data.X), data.y).score(transform(data.tests), data.truth)


def speechbrain_plda():
    """Its module needs only NumPy and SciPy, so it is run without its package, and PyTorch."""
    if found := find_spec("speechbrain"):
        return runpy.run_path(str(Path(found.origin).parent / "processing" / "PLDA_LDA.py"))
    return None


def speechbrain_scores(peer, data, rank):
    def table(rows, owners):
        names, blank = np.arange(len(rows)).astype(str).astype(object), np.full(len(rows), None)
        owners, ones = owners.astype(str).astype(object), np.ones((len(rows), 1))
        return peer["StatObject_SB"](owners, names, blank, blank, ones, rows.astype(np.float64))

    model, enrolled = peer["PLDA"](rank_f=rank), table(data.X, data.y)
    model.plda(enrolled)
    models, tests = enrolled.mean_stat_per_model(), table(data.tests, np.arange(len(data.tests)))
    trials = peer["Ndx"]()
    trials.modelset, trials.segset = models.modelset, tests.segset
    trials.trialmask = np.ones((len(models.modelset), len(data.tests)), bool)
    found = peer["fast_PLDA_scoring"](
        models, tests, trials, model.mean, model.F, model.Sigma, check_missing=False
    )
    return found.scoremat[np.argsort(models.modelset.astype(int))].T


def race(size, count, each, dimensions, outputs):
    data, narrow = speakers(count, each, dimensions), dimensions <= SQUARE_LIMIT
    X, y = data.X, data.y

    def report(name, ours, peers, measure, score):
        own, result = best_time(ours, most=20)
        timed = {peer: best_time(run, most=20) for peer, run in peers.items()}
        peer = min(timed, key=lambda peer: timed[peer][0])
        other, theirs = timed[peer]
        scores = f"{measure}: {score(result):.4f}, {score(theirs):.4f}"
        row(size, name, seconds(own), peer, seconds(other), scores, f"{other / own:.1f}×")

    def pca(solver):
        return lambda: decomposition.PCA(outputs, svd_solver=solver, random_state=0).fit(X)

    def lda(solver):
        return lambda: LinearDiscriminantAnalysis(solver, n_components=outputs).fit(X, y)

    exact = ("covariance_eigh",) * narrow + ("arpack", "full")
    for solvers in (exact, ("randomized",)):  # the last gives only an approximation
        report(
            f"PCA to {outputs}",
            lambda: PCA(outputs).fit(X),
            {f"scikit-learn's {solver}": pca(solver) for solver in solvers},
            "variance kept",
            lambda model: model.transform(X).var(axis=0).sum() / X.var(axis=0).sum(),
        )
    report(
        f"LDA to {outputs}",
        lambda: LDA(outputs).fit(X, y),
        {f"scikit-learn's {solver}": lda(solver) for solver in ("eigen",) * narrow + ("svd",)},
        "cosine accuracy",
        lambda model: accuracy(data, model.transform),
    )
    if narrow and (peer := speechbrain_plda()):
        rank = min(count - 1, dimensions)
        report(
            "PLDA, fitted and scored",
            lambda: PLDA().fit(X, y).decision_function(data.tests),
            {"SpeechBrain's": lambda: speechbrain_scores(peer, data, rank)},
            "accuracy",
            lambda scores: np.mean(scores.argmax(axis=1) == data.truth),
        )


def run():
    warnings.simplefilter("ignore")
    if not find_spec("speechbrain"):
        print("PLDA is skipped: its peer needs `pip install --no-deps speechbrain`.")
    header("input (synthetic)", "ours", "s", "fastest peer", "s", "quality: ours, peer", "ratio")
    for size, shape in SIZES.items():
        race(size, *shape)
