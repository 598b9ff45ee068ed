"""The phoneme task's cell: one classifier, trained once, and tested under some conditions."""

from copy import copy
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from spkid.compute import Array
from spkid.harness.phones.classifiers import Classifier
from spkid.harness.phones.segments import Segments, prepare
from spkid.harness.running.rows import Row, Tables
from spkid.harness.systems.fitting import collect_warnings
from spkid.metrics import accuracy
from spkid.sparse import KernelPAClassifier, SRNBSClassifier
from spkid.sparse.base import Decision, LocalClassifier
from spkid.sparse.selection import shortlist

RANKS = 10  # the longest list of best classes that is measured
DECIDED = 5  # and the longest among which a classifier is made to decide


class Test(NamedTuple):
    columns: Row
    segments: Segments


class _Answer(NamedTuple):
    classes: Array
    times: Row
    neighbours: Array | None = None
    decision: Decision | None = None


@dataclass(frozen=True)
class PhoneCell:
    """Only the main test, of clean speech after clean training, has details."""

    classifier: Classifier
    training: str
    train: tuple[Segments, ...]
    tests: tuple[Test, ...]
    folds: tuple[int, ...]  #: each class's place in `labels`
    labels: tuple[str, ...]
    seed: int

    def describe(self) -> Row:
        return self.classifier.describe() | {"training": self.training} | self.tests[0].columns

    def evaluate(self) -> Tables:
        lda, vectors, classes = prepare(self.train, self.classifier.segments, self.seed)
        model = self.classifier.plugin.build(self.seed)
        if isinstance(model, LocalClassifier | KernelPAClassifier):  # compile before the clock
            few = np.random.default_rng(0).normal(size=(40, 4))
            clone(model).fit(few, np.arange(40) % 3).predict(few)
        with collect_warnings() as caught:
            began = perf_counter()
            model.fit(vectors, classes)
            shared = {"status": "ok", "fit_seconds": perf_counter() - began}
        shared |= {"segments": len(vectors), "dimensions": vectors.shape[1]}
        shared["note"] = "; ".join(dict.fromkeys(str(warning.message) for warning in caught))
        if hasattr(model, "support_vectors_"):
            shared["support_share"] = len(model.support_vectors_) / len(vectors)
        tables: Tables = {"results": []}
        folds = np.array(self.folds)
        for columns, test in self.tests:
            queries, truth = lda.transform(test.vectors()), folds[test.classes]
            answer = _answer(model, queries)
            taken = folds[answer.classes]
            estimate = accuracy(taken == truth, test.speakers, self.seed)
            row = dict(zip(("accuracy", "accuracy_low", "accuracy_high"), estimate, strict=False))
            tables["results"].append(columns | shared | row | answer.times | {"tests": len(truth)})
            if columns["experiment"] == "main":
                tables["estimates"] = [{"accuracy": estimate, "is_right": taken == truth}]
                tables["confusions"] = self._confusions(truth, taken)
                if isinstance(model, SRNBSClassifier):
                    tables["shortlists"] = _shortlists(model, queries, answer, folds, truth)
        return tables

    def _confusions(self, truth: Array, taken: Array) -> list[Row]:
        names = (*self.labels, "(unscored)")
        pairs, counts = np.unique(np.column_stack([truth, taken]), axis=0, return_counts=True)
        return [
            {"truth": names[right], "taken_for": names[given], "times": count}
            for (right, given), count in zip(pairs, counts, strict=True)
        ]


def _answer(model: Any, queries: Array) -> _Answer:
    began, each = perf_counter(), 1000 / len(queries)
    if not isinstance(model, LocalClassifier):
        classes = np.asarray(model.predict(queries))
        taken = each * (perf_counter() - began)
        return _Answer(classes, {"ms_per_segment": taken, "classify_ms": taken})
    neighbours = model.neighbours(queries)
    search = each * (perf_counter() - began)
    decision = model.decide(queries, neighbours)
    taken = each * (perf_counter() - began)
    times = {"ms_per_segment": taken, "search_ms": search, "classify_ms": taken - search}
    return _Answer(model.classes_[decision.chosen], times, neighbours, decision)


def _shortlists(
    model: SRNBSClassifier, queries: Array, answer: _Answer, folds: Array, truth: Array
) -> list[Row]:
    """For each N, how often the truth is among the N best classes, and is then chosen."""
    assert answer.decision is not None
    assert answer.neighbours is not None
    scored, best = folds[model.classes_], shortlist(answer.decision.support, RANKS)
    is_within = np.logical_or.accumulate((scored[best] == truth[:, None]) & (best >= 0), axis=1)
    rows = []
    for rank, within in enumerate(is_within.mean(axis=0), 1):
        chosen = answer.decision.chosen if rank == model.n_best else None
        if chosen is None and model.n_best > 1 and (rank <= DECIDED or model.second == "pairs"):
            chosen = copy(model).set_params(n_best=rank).decide(queries, answer.neighbours).chosen
        right = None if chosen is None else np.mean(scored[chosen] == truth)
        rows.append({"rank": rank, "within": within, "accuracy": right})
    return rows
