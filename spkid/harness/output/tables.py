"""A task's tables: the verdicts that need all systems' rows, and the run they make."""

from typing import TYPE_CHECKING, Any

from spkid.harness.running.code import versions
from spkid.harness.running.machine import machine
from spkid.harness.running.rows import Tables
from spkid.metrics import RESAMPLES, Estimate, compare

if TYPE_CHECKING:
    from spkid.report import Run

METRICS = ("accuracy", "eer", "min_dcf10")


def add_verdicts(rows: Tables, metric: str, experiment: str = "main") -> None:
    """Test every scored system against the top one. Of equals, the lower EER is the top."""
    scored = sorted(rows.get("estimates", []), key=lambda row: row.get("eer", [0])[0])
    if len(scored) > 1:
        estimates = [Estimate(*row[metric]) for row in scored]
        found = compare(estimates, higher_is_better=metric.endswith("accuracy"))
        verdicts = {row["system"]: one._asdict() for row, one in zip(scored, found, strict=True)}
        for row in rows["results"]:
            if row["experiment"] == experiment:
                row |= verdicts.get(row["system"], {})


def estimates_of(rows: Tables) -> dict[str, dict[str, Estimate]]:
    """By system and metric. Of a system's several conditions, the first counts."""
    found: dict[str, dict[str, Estimate]] = {}
    for row in rows.get("estimates", []):
        names = row.keys() & {*METRICS, "word_accuracy"}
        found.setdefault(row["system"], {name: Estimate(*row[name]) for name in names})
    return found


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
    return Run.from_rows(rows, facts, study)
