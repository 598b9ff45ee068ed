"""Measure anyone's score files."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spkid.compute import Array
from spkid.corpus.trials import Trials, read_scores, trial_speakers
from spkid.errors import SpkidError, unknown
from spkid.harness.output.finish import Destination, Outcome
from spkid.harness.output.tables import add_verdicts, make_run, resolution
from spkid.harness.output.trial_rows import Key, trial_tables
from spkid.harness.running.rows import Row, Tables
from spkid.metrics import OPERATING_POINTS, ErrorCounts, OperatingPoint, act_dcf
from spkid.text import counted

if TYPE_CHECKING:
    import pandas as pd

METRICS = ("eer", "min_dcf10")


@dataclass(frozen=True)
class Scored:
    """The figures of each score file.

    Attributes
    ----------
    figures : list of dict
        One for each file, as `spkid score --json` prints it. What is not finite is None.
    facts : dict
        The description and the warnings.
    out : Path or None
        The report's folder.
    """

    figures: list[Row]
    facts: dict[str, Any]
    out: Path | None
    rows: Tables = field(repr=False)

    @cached_property
    def results(self) -> "pd.DataFrame":
        """The table in `results.csv`."""
        return make_run(self.rows, self.facts, "").tables["results"]

    @property
    def report(self) -> Path | None:
        return self.out / "report.html" if self.out else None


def score(
    scores: str | Path | Sequence[str | Path],
    key: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    dcf: Iterable[str | float | Sequence[float]] | str | float = (),
    metric: str = "eer",
    seed: int = 0,
) -> Scored:
    """Measure score files against a key, and compare several by paired tests.

    Parameters
    ----------
    scores : path or list of paths
    key : path, optional
        A trial list. Without one, the first score file must hold labels.
    out : path, optional
        A folder for the report. Without one, nothing is written.
    dcf : list
        More operating points, each `P_tar` or `(P_tar, C_miss, C_fa)`.
    metric : {"eer", "min_dcf10"}
        What ranks and compares the files.
    seed : int
        Of the resamples.
    """
    files = _named([scores] if isinstance(scores, str | Path) else scores)
    points = [_point(one) for one in ([dcf] if isinstance(dcf, str | float) else dcf)]
    if metric not in METRICS:
        raise SpkidError(unknown("metric", metric, METRICS))
    if seed < 0:
        raise SpkidError("the seed must be 0 or more")
    destination = Destination("scores", out, overwrite)
    if out:
        destination.claim()

    values, (first, *others) = {}, files
    trials, values[first] = read_scores(files[first], key)
    for name in others:
        trials, values[name] = read_scores(files[name], trials)
    listing = _key(trials)
    warnings = trials.warnings + _cautions(trials, listing)
    rows: Tables = {}
    for name, own in values.items():
        tables = trial_tables(listing, own, ratios=True, seed=seed)
        for row in tables["results"]:
            row |= {"protocol": "verification", "status": "ok"}
            row |= _costs(row, points, own, listing) if "eer" in row else {}
        warnings += _suspicions(files[name], own, listing.is_target, tables["results"][0])
        for table, found in tables.items():
            rows.setdefault(table, []).extend({"system": name} | row for row in found)
    add_verdicts(rows, metric)

    facts = _facts(trials, listing) | {"metric": metric, "seed": seed, "warnings": warnings}
    figures = [_figures(name, path, rows["results"], warnings) for name, path in files.items()]
    if points:
        facts["min_dcf"] = {own["system"]: own["min_dcf"] for own in figures}
    folder = destination.finish(Outcome(rows, facts)).out if out else None
    return Scored(figures, facts, folder, rows)


def _named(given: Sequence[str | Path]) -> dict[str, Path]:
    """Each file under the shortest kind of name that tells them all apart."""
    paths = [Path(path) for path in given]
    if not paths:
        raise SpkidError("give at least one score file")
    for names in ([p.stem for p in paths], [p.name for p in paths], [str(p) for p in paths]):
        if len(set(names)) == len(paths):
            return dict(zip(names, paths, strict=True))
    raise SpkidError(f"{max(paths, key=paths.count)} is given twice")


def _point(given: str | float | Sequence[float]) -> OperatingPoint:
    parts = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    try:
        if len(parts) in (1, 3):
            return OperatingPoint(*map(float, parts))
    except ValueError:
        pass
    raise SpkidError(
        f"the operating point '{given}' must be P_tar, between 0 and 1, or P_tar,C_miss,C_fa "
        "with positive costs, such as 0.01,10,1"
    )


def point_name(point: OperatingPoint) -> str:
    """`0.01`, or `0.01,10,1` where a cost is not 1: as `--dcf` takes it."""
    costs = () if point.c_miss == point.c_fa == 1 else (point.c_miss, point.c_fa)
    return ",".join(f"{value:.12g}" for value in (point.p_target, *costs))


def _key(trials: Trials) -> Key:
    if trials.is_target is None:
        raise SpkidError(
            f"{trials.path}: does not say which trials are targets; give a list that does as --key"
        )
    if trials.is_target.all() or not trials.is_target.any():
        lacking = "non-target" if trials.is_target[0] else "target"
        raise SpkidError(f"{trials.path}: has no {lacking} trial, so there are no error rates")
    models, tests, speakers = trial_speakers(trials)
    sides = models.astype(np.int32)[trials.model], tests.astype(np.int32)[trials.test]
    return Key(trials.is_target, *sides, speakers, trials.conditions)


def _costs(row: Row, points: Sequence[OperatingPoint], scores: Array, key: Key) -> Row:
    """The least and the actual cost at the usual operating points and these, by `point_name`."""
    costs = {
        f"{kind}_dcf": {
            point_name(p): row[f"{kind}_{name}"] for name, p in OPERATING_POINTS.items()
        }
        for kind in ("min", "act")
    }
    if points:
        is_in = key.conditions.get(row.get("condition", ""), True)
        targets, others = scores[key.is_target & is_in], scores[~key.is_target & is_in]
        errors = ErrorCounts(targets).add(others)
        for point in points:
            costs["min_dcf"][point_name(point)] = errors.min_dcf(point)
            costs["act_dcf"][point_name(point)] = act_dcf(targets, others, **vars(point))
    return costs


def _cautions(trials: Trials, key: Key) -> list[str]:
    found = resolution(int(np.count_nonzero(~key.is_target)))
    targets = key.enrolled[key.is_target]
    if not trials.is_named:
        found.append("The file names no trials, so speakers cannot be resampled for intervals.")
    elif len(targets) >= 100 and 2 * len(np.unique(targets)) > len(targets):
        found.append(
            "Few target trials can be told to share a speaker. If more do, the intervals are too "
            "narrow; names that begin with the speaker, as in speaker/utterance, would show it."
        )
    return found


def _suspicions(path: Path, scores: Array, is_target: Array, main: Row) -> list[str]:
    if np.array_equal(scores, is_target):
        return [f"The scores in {path.name} are the key's own labels. Is it the trial list?"]
    if main["eer_interpolated"] > 0.55:
        return [
            f"In {path.name}, targets score below non-targets. Higher must mean more alike: "
            "negate distances."
        ]
    return []


def _facts(trials: Trials, key: Key) -> dict[str, Any]:
    targets = int(np.count_nonzero(key.is_target))
    models, tests = (
        counted(len(trials.models), "model"),
        counted(len(trials.tests), "test utterance"),
    )
    sides = f", between {models} and {tests}"
    return {
        "task": "scores",
        "corpus": trials.path.name,
        "layout": trials.form,
        "synthetic": False,
        "trials": len(trials),
        "description": (
            f"{trials.path.name} ({trials.form}): {targets:,} target and "
            f"{len(trials) - targets:,} non-target trials{sides * trials.is_named}."
        ),
    }


def _figures(name: str, path: Path, results: list[Row], warnings: list[str]) -> Row:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            told = ("system", "experiment", "condition", "protocol", "status")
            return {key: plain(own) for key, own in value.items() if key not in told}
        return None if isinstance(value, float) and not math.isfinite(value) else value

    main, *parts = (row for row in results if row["system"] == name)
    conditions = {row["condition"]: plain(row) for row in parts}
    heading = {"system": name, "path": str(path)}
    return {**heading, **plain(main), "conditions": conditions, "warnings": warnings}
