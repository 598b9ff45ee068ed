"""A run as the report's sections read it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from operator import itemgetter
from typing import Any

from spkid.report.metrics import metrics
from spkid.report.parts import Row, grouped
from spkid.report.run import Run
from spkid.report.style import LIT
from spkid.text import counted

UNSCORED = ("failed", "skipped")
TOP = ("best", "leader")
# A spreadsheet may have sorted the rows, so a curve never relies on their order.
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "curves": itemgetter("run", "seconds"),
    "det": lambda row: (-row["p_fa"], row["p_miss"]),
    "cmc": itemgetter("rank"),
    "shortlists": itemgetter("rank"),
    "openset": itemgetter("far", "dir"),
    "distributions": itemgetter("low"),
    "speakers": lambda row: (-row["error_rate"], -(row["tests"] or 0), row["speaker"]),
}


class View:
    """The rows in order, the metrics, and the systems by rank."""

    def __init__(self, run: Run) -> None:
        self.run, self.facts = run, run.facts
        self.identifies = run.facts["task"] == "identification"
        self.metrics = metrics(run.facts["task"])
        self.metric = self.metrics[run.facts["metric"]]
        keys = dict.fromkeys([self.metric.key, "accuracy", "eer", "min_dcf10"])
        #: the metrics that have intervals, the ranking's first
        self.headline = [self.metrics[key] for key in keys if key in self.metrics]
        self.results = self.records("results")
        main = [row for row in self.results if row["experiment"] == "main"]
        self.ranking = sorted(main, key=self._standing)
        self.scored = [row for row in self.ranking if row[self.metric.key] is not None]
        self.systems = list(dict.fromkeys(row["system"] for row in self.ranking + self.results))
        self.rank = {system: place for place, system in enumerate(self.systems)}
        #: the kinds of machine that timed the whole corpus
        self.machines = list(by_machine(row for row in main if row["fit_seconds"] is not None))

    def stamp(self) -> str:
        """What a figure or table must say even when it is taken off the page."""
        if self.facts["synthetic"]:
            return "Synthetic data"
        shared = any("session" in text and "flatter" in text for text in self.facts["warnings"])
        return "Enrolment and test may share recording sessions" * shared

    def _standing(self, row: Row) -> tuple[float, ...]:
        losses = [
            float("inf") if row[m.key] is None else round(row[m.key], 7) * (-1 if m.higher else 1)
            for m in self.headline
        ]
        return (losses[0], row["verdict"] not in TOP, *losses[1:])

    def records(self, name: str) -> list[Row]:
        rows = self.run.rows.get(name, [])
        return sorted(rows, key=_ORDERS[name]) if name in _ORDERS else rows

    @cached_property
    def featured(self) -> list[str]:
        """The systems by rank, but first those for a chart to colour. The very best are often
        near twins, so these are the best of each feature, and then of each front end."""
        if self.facts["task"] in ("phones", "digits"):
            return self.systems
        kinds = (itemgetter("features"), itemgetter("features", "reducer"))
        best = [rows[0]["system"] for kind in kinds for rows in grouped(self.scored, kind).values()]
        first = list(dict.fromkeys(best + self.systems))[:LIT]
        return sorted(self.systems, key=lambda system: system not in first)

    @cached_property
    def curves(self) -> list[Row]:
        return [row for row in self.records("curves") if row["system"] in self.rank]

    @cached_property
    def det(self) -> list[Row]:
        return self.records("det")

    def experiment(self, name: str) -> list[Row]:
        """An experiment's scored rows, in the ranking's order."""
        rows = (r for r in self.results if r["experiment"] == name and r["status"] not in UNSCORED)
        return sorted(rows, key=lambda row: self.rank[row["system"]])

    def by_system(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        """Each system's rows, in the order of `featured`."""
        groups = grouped(rows, itemgetter("system"))
        return {system: groups[system] for system in self.featured if system in groups}


def by_machine(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Rows whose times compare, under the name of their machine and threads."""
    kinds = grouped(rows, itemgetter("machine", "threads"))
    return {
        (machine or "an unknown machine")
        + ("" if threads is None else f", {counted(threads, 'thread')}"): part
        for (machine, threads), part in kinds.items()
    }
