"""The speaker tasks' tables: their columns, and the verdicts that need all systems' rows."""

from typing import TYPE_CHECKING, Any

from spkid.harness.code import versions
from spkid.harness.machine import machine
from spkid.harness.rows import Tables
from spkid.metrics import OPERATING_POINTS, RESAMPLES, Comparison, Estimate, compare

if TYPE_CHECKING:
    from spkid.report import Run

METRICS = ("accuracy", "eer", "min_dcf10")
_CELL = ["system", "features", "reducer", "solver", "params", "norm", "protocol", "experiment"]
_CELL += ["population", "samples", "repeat"]
_ESTIMATED = ["accuracy", "eer", *(f"min_{name}" for name in OPERATING_POINTS)]
COLUMNS = {
    "results": [
        *(*_CELL, "condition", "duration", "noise", "snr", "status"),
        *(name + end for name in _ESTIMATED for end in ("", "_low", "_high")),
        *("rank5", "eer_interpolated", "min_cllr", "cllr", "dir_far1", "dir_far10"),
        *(f"act_{name}" for name in OPERATING_POINTS),
        *Comparison._fields,
        *("chosen", "train_seconds", "fit_seconds", "gap", "dimensions", "enrolled", "tests"),
        *("targets", "nontargets", "split", "scores", "note", "threads", "machine"),
    ],
    "curves": [
        *(*_CELL, "run", "seconds", "passes", *METRICS),
        *("problem", "objective", "lower_bound", "optimum", "gap", "gap_floor"),
        *("threads", "machine"),
    ],
    "reducers": [
        *("front_end", "inputs", "outputs", "variance_kept", "iterations", "heywood"),
        *("kmo", "bartlett_p", "seconds"),
    ],
    "det": ["system", "condition", "p_fa", "p_miss"],
    "cmc": ["system", "rank", "accuracy"],
    "distributions": ["system", "kind", "low", "high", "share"],
    "speakers": ["system", "speaker", "tests", "error_rate", "taken_for", "times"],
    "openset": ["system", "far", "dir"],
}


def add_verdicts(rows: Tables, metric: str) -> None:
    """Test every scored system against the top one. Of equals, the lower EER is the top."""
    scored = sorted(rows.get("estimates", []), key=lambda row: row["eer"][0])
    if len(scored) > 1:
        estimates = [Estimate(*row[metric]) for row in scored]
        found = compare(estimates, higher_is_better=metric == "accuracy")
        verdicts = {row["system"]: one._asdict() for row, one in zip(scored, found, strict=True)}
        for row in rows["results"]:
            if row["experiment"] == "main":
                row |= verdicts.get(row["system"], {})


def resolution(nontargets: int) -> list[str]:
    """A warning if there are too few non-target trials for DCF10."""
    if not 0 < nontargets < 1000:
        return []
    return [
        f"With {nontargets:,} non-target trials, one false alarm adds {999 / nontargets:.1f} to "
        "DCF10, so minDCF10 is only the miss rate at no false alarm."
    ]


def make_run(rows: Tables, facts: dict[str, Any], study: str) -> "Run":
    from spkid.report import Run

    # A front end that was fitted twice differs only in its time.
    rows["reducers"] = list({row["front_end"]: row for row in rows.get("reducers", [])}.values())
    facts = facts | {"resamples": RESAMPLES, "machine": machine(), "versions": versions()}
    return Run.from_rows(rows, COLUMNS, facts, study)
