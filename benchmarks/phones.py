"""SR-NBS beside the pipeline that one would assemble from SciPy, NumPy and scikit-learn."""

import loky
import numpy as np
from scipy.spatial import KDTree
from sklearn.svm import SVC
from timing import best_time, header, peak_megabytes, row, seconds

from spkid.harness.phones.classifiers import JOURNAL
from spkid.sparse import SRNBSClassifier

PAPER, CLASSES, SIZE = 142_879, 48, 40
QUERIES, PEERS_QUERIES = 2048, 128


def problem(count):
    """Synthetic vectors like LDA's: unit variance within classes, less and less between them."""
    random = np.random.default_rng(0)
    means = (random.normal(size=(CLASSES, SIZE)) * 1.6 * 0.88 ** np.arange(SIZE)).astype(np.float32)
    y = random.integers(CLASSES, size=count + QUERIES)
    X = random.standard_normal((len(y), SIZE), np.float32)
    for label, mean in enumerate(means):
        X[y == label] += mean
    return X[QUERIES:], y[QUERIES:], X[:QUERIES], y[:QUERIES]


def assembled(tree, X, y, queries):
    """The journal paper's SR-NBS-SVM, with the tree on all cores."""
    answers = []
    for query, near in zip(queries, tree.query(queries, 200, workers=-1)[1], strict=True):
        atoms, labels = X[near].T.astype(float), y[near]
        back = np.linalg.solve(atoms @ atoms.T, atoms).T
        found = back @ query
        for sigma in 2 * np.abs(found).max() * 0.5 ** np.arange(5):
            for _ in range(3):
                found -= 2 * found * np.exp(-(found**2) / (2 * sigma**2))
                found -= back @ (atoms @ found - query)
        rows = near[np.isin(labels, np.argsort(-np.bincount(labels, found**2))[:2])]
        is_one = len(set(y[rows])) == 1
        answers += (
            [labels[0]]
            if is_one
            else [*SVC(C=1.7, gamma=0.044).fit(X[rows], y[rows]).predict([query])]
        )
    return np.array(answers)


def per_segment(predict, queries):
    predict(queries[:2])
    elapsed, answers = best_time(lambda: predict(queries))
    return 1000 * elapsed / len(queries), answers


def measure(count):
    X, y, queries, _ = problem(count)
    fit, model = best_time(lambda: SRNBSClassifier().fit(X, y), most=1)
    each = per_segment(model.predict, queries)[0]
    return seconds(fit), f"{each:.3f}", f"{peak_megabytes():,.0f}"


def scaling():
    header("training vectors (synthetic)", "fit (s)", "ms a segment", "peak MB")
    for count in (PAPER // 10, PAPER, PAPER * 10):
        with loky.ProcessPoolExecutor(1) as fresh:
            row(f"{count:,}", *fresh.submit(measure, count).result())


def run():
    header("training vectors (synthetic)", "ours", "ms", "peer's ms", "same answers", "ratio")
    for count in (2000, PAPER):
        X, y, queries, _ = problem(count)
        tree = KDTree(X)
        peer, theirs = per_segment(lambda q: assembled(tree, X, y, q), queries[:PEERS_QUERIES])  # noqa: B023
        for name, settings, some in (
            ("the journal's settings", JOURNAL, queries),
            ("the same, by KD-tree", JOURNAL | {"search": "kd-tree"}, queries[: 2 * PEERS_QUERIES]),
            ("the defaults", {}, queries),
        ):
            own, ours = per_segment(SRNBSClassifier(**settings).fit(X, y).predict, some)
            same = f"{np.mean(ours[:PEERS_QUERIES] == theirs):.1%}" if settings else "–"
            row(f"{count:,}", name, f"{own:.3f}", f"{peer:.2f}", same, f"{peer / own:.1f}×")
