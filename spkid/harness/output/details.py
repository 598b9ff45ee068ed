"""The tables behind a report's charts of one system: DET, CMC, distributions, worst speakers."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from spkid.compute import Array
from spkid.harness.output.tables import METRICS
from spkid.harness.running.rows import Row, Tables
from spkid.metrics import Evaluation, OpenSet

POINTS = 200  # on a curve
RANKS = 40
BINS = 50
WORST = 20


def _rows(**columns: Array) -> list[Row]:
    lists = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _thinned(**rates: Array) -> list[Row]:
    """Points spread evenly along a curve as it is drawn, on probit axes."""
    steps = np.abs(np.diff(ndtri(np.clip(list(rates.values()), 1e-7, 1 - 1e-7)))).sum(axis=0)
    along = np.concatenate([[0], np.cumsum(steps)])
    wanted = (
        np.unique(along) if np.count_nonzero(steps) < POINTS else np.linspace(0, along[-1], POINTS)
    )
    kept = np.unique(np.searchsorted(along, wanted))
    return _rows(**{name: values[kept] for name, values in rates.items()})


def det(evaluation: Evaluation) -> list[Row]:
    p_miss, p_fa = evaluation.errors.roc()
    return _thinned(p_fa=p_fa, p_miss=p_miss)


def _distributions(evaluation: Evaluation) -> list[Row]:
    """Outliers and infinite scores fall in the end bins."""
    kinds = {"target": evaluation.targets, "nontarget": evaluation.nontargets}
    finite = [scores[np.isfinite(scores)].astype(float) for scores in kinds.values()]
    ends = [end for some in finite if len(some) for end in np.quantile(some, [1e-3, 1 - 1e-3])]
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    edges = np.linspace(*((low, high) if low < high else (low - 0.5, high + 0.5)), BINS + 1)
    rows = []
    for kind, scores in kinds.items():
        counts = np.bincount(np.searchsorted(edges[1:-1], scores, "right"), minlength=BINS)
        bins = _rows(low=edges[:-1], high=edges[1:], share=counts / len(scores))
        rows += [row | {"kind": kind} for row in bins]
    return rows


def _worst(
    who: Array, wrong: Array, mistakes: tuple[Array, Array], names: Sequence[str]
) -> list[Row]:
    """`who` made each test and how `wrong` it went; `mistakes` is who was taken for whom."""
    tests = np.bincount(who)
    errors = np.bincount(who, wrong)
    rates = errors / np.maximum(tests, 1)
    rows = []
    for speaker in np.lexsort((-errors, -rates))[: min(WORST, np.count_nonzero(errors))].tolist():
        row = {
            "speaker": str(names[speaker]),
            "tests": tests[speaker],
            "error_rate": rates[speaker],
        }
        if len(counts := np.bincount(mistakes[1][mistakes[0] == speaker])):
            row |= {"taken_for": str(names[int(counts.argmax())]), "times": counts.max()}
        rows.append(row)
    return rows


def _shared(evaluation: Evaluation) -> Tables:
    estimates = {name: evaluation.estimates[name] for name in evaluation.estimates.keys() & METRICS}
    return {
        "det": det(evaluation),
        "distributions": _distributions(evaluation),
        "estimates": [{name: estimates[name] for name in sorted(estimates)}],
    }


def of_identification(evaluation: Evaluation, truth: Array, names: Array) -> Tables:
    ranking = evaluation.ranking
    assert ranking is not None
    ranks = np.unique(np.geomspace(1, len(names), RANKS).round().astype(int))
    is_mistake = (ranking.named != truth) & (ranking.own > -np.inf)
    mistakes = truth[is_mistake], ranking.named[is_mistake]
    return _shared(evaluation) | {
        "cmc": [{"rank": rank, "accuracy": ranking.credit(rank).mean()} for rank in ranks],
        "speakers": _worst(truth, 1 - ranking.credit(), mistakes, names.tolist()),
    }


def of_verification(
    evaluation: Evaluation,
    scores: Array,
    is_target: Array,
    one: Array,
    other: Array,
    names: Sequence[str],
) -> Tables:
    """Speakers' errors are counted at the threshold nearest to equal error rates."""
    p_miss, p_fa = evaluation.errors.rates()
    is_accepted = scores >= evaluation.errors.thresholds[np.abs(p_miss - p_fa)[1:-1].argmin()]
    mistakes = other[is_accepted & ~is_target], one[is_accepted & ~is_target]
    worst = _worst(other[is_target], ~is_accepted[is_target], mistakes, names)
    return _shared(evaluation) | {"speakers": worst}


def open_set_curve(open_set: OpenSet) -> list[Row]:
    return _thinned(far=open_set.far, dir=open_set.dir)


def open_set_row(open_set: OpenSet, closed: Evaluation, strangers: int) -> Row:
    kept = ("accuracy", "accuracy_low", "accuracy_high", "targets")
    return {name: closed.figures[name] for name in kept} | {
        "experiment": "open-set",
        "protocol": "open-set",
        "eer": open_set.eer,
        "dir_far1": open_set.dir_at(0.01),
        "dir_far10": open_set.dir_at(0.1),
        "nontargets": strangers,
    }
