"""Carry out a plan of the speaker task: extract, audit, and run every cell."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from spkid.harness.audit import audit
from spkid.harness.extraction import extract
from spkid.harness.machine import machine, versions
from spkid.harness.plan import Plan
from spkid.harness.runner import run_cells
from spkid.harness.speakers import COLUMNS, SpeakerCell
from spkid.harness.worker import Worker
from spkid.report import Run


def execute(plan: Plan, worker: Worker, progress: Progress) -> Run:
    seed, repeats, hardware = plan.study.seed, plan.study.repeats, machine()
    with tempfile.TemporaryDirectory(prefix="spkid-", ignore_cleanup_errors=True) as scratch:
        features = list(dict.fromkeys(system.front_end.features for system in plan.systems))
        extracted, fingerprints = extract(plan.corpus, features, Path(scratch), worker, progress)
        plan = replace(plan, split=audit(plan.corpus, plan.split, fingerprints))
        labels = Path(scratch, "labels.npz")
        np.savez(labels, labels=plan.split.labels, names=plan.split.speakers)
        cells = [
            SpeakerCell(system, subset, extracted[system.front_end.features], labels, seed, repeats)
            for subset in plan.subsets
            for system in plan.systems
        ]
        rows = run_cells(cells, worker, progress, {"split": plan.split.kind, "machine": hardware})
    facts = plan.facts() | {"machine": hardware, "versions": versions()}
    return Run.from_rows(rows, COLUMNS, facts, plan.study.to_toml())
