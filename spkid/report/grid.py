"""The paper's layout: a figure to a reducer, a panel to a feature, a line to a solver."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from spkid.report import paper
from spkid.report.axes import Axis
from spkid.report.charts import curves, line
from spkid.report.metrics import Metric
from spkid.report.parts import Column, Figure, Row, Table, grouped, pivot, printable
from spkid.report.style import COLOURS
from spkid.report.summary import SYSTEM
from spkid.report.view import View

_MOST_FIGURES, _MOST_PANELS, MOST_COLUMNS = 6, 4, 14


class Place(NamedTuple):
    panel: str
    figure: str
    series: str


def parts(system: str) -> Place:
    """Features, reducers and solver."""
    return Place(*[*system.split(" / ", 2), "", ""][:3])


def heading(reducer: str) -> str:
    return {"none": "No reducer"}.get(
        reducer, reducer.upper() if reducer in paper.REDUCERS else reducer
    )


class Grid:
    """Where each system is drawn. Many reducers share a figure, and many features a panel."""

    def __init__(self, view: View) -> None:
        self._rank = view.rank
        systems = list(dict.fromkeys(row["system"] for row in view.results))
        single = {system: parts(system) for system in systems if " & " not in system}
        pool_reducers = len({place.figure for place in single.values()}) > _MOST_FIGURES
        pool_features = len({place.panel for place in single.values()}) > _MOST_PANELS
        self.places = {}
        for system in systems:
            panel, figure, series = single.get(system, Place("", "Fusions", system))
            if system in single and pool_reducers and figure not in paper.REDUCERS:
                figure, series = "Other reducers", f"{figure} / {series}"
            if system in single and pool_features:
                panel, series = "", f"{panel} / {series}"
            self.places[system] = Place(panel, figure, series)
        self._order = {system: number for number, system in enumerate(systems)}
        solvers = list(dict.fromkeys(printable(place.series) for place in single.values()))
        self._solvers = solvers if len(solvers) <= len(COLOURS) else []

    def printed(self, table: Table) -> list[Table]:
        """One of the paper's tables, if the run has any of its reducers."""
        return [table] * any(place.figure in paper.REDUCERS for place in self.places.values())

    def by_figure(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        known = sorted(
            (r for r in rows if r["system"] in self.places), key=lambda r: self._order[r["system"]]
        )
        return grouped(known, lambda row: self.places[row["system"]].figure)

    def figures(
        self,
        name: str,
        rows: Iterable[Row],
        x: Axis,
        y: Axis,
        numbers: Mapping[str, int],
        where: str = "",
        limits: str = "",
    ) -> list[Figure]:
        """`numbers` are the paper's, by reducer. A row's "panel" splits its feature's."""
        lines = []
        for (system, problem), own in grouped(
            rows, lambda r: (r["system"], r.get("panel"))
        ).items():
            if place := self.places.get(system):
                panel = ", ".join(filter(None, [place.panel, problem]))
                lines.append(line(system, own, x, y, series=place.series, panel=panel))
        figures = []
        for reducer, own in self.by_figure(one for one in lines if one["x"]).items():
            fixed = {line["series"] for line in own} <= {*self._solvers}
            if not fixed:  # each panel's best is lit first, and the panels keep their order
                panels = grouped(own, itemgetter("panel")).values()
                ranked = (sorted(part, key=lambda r: self._rank[r["system"]]) for part in panels)
                own = [one for tier in zip_longest(*ranked) for one in tier if one]
            number = f"Figure {numbers[reducer]}. " if reducer in numbers else ""
            figures.append(
                curves(
                    f"{number}{name}-{reducer}",
                    number + heading(reducer) + where,
                    own,
                    x,
                    y,
                    peers=lines,
                    series=self._solvers if fixed else (),
                    size=(290, 170),
                    limits=limits,
                )
            )
        return figures

    def table(
        self,
        name: str,
        caption: str,
        rows: Sequence[Row],
        level: Column,
        metric: Metric,
        number: str,
    ) -> Table:
        """A row for each level and a column for each system; or, for many systems, the reverse."""
        cell = Column(metric.key, "", metric.style)

        def of_system(row: Row) -> Column:
            place, source = self.places[row["system"]], self._order[row["system"]]
            return cell._replace(title=place.series, group=place.panel, source=source)

        def of_level(row: Row) -> Column:
            value = row[level.key]
            return cell._replace(title=level.text(value), group=level.title, source=value)

        if len({row["system"] for row in rows}) > MOST_COLUMNS:
            return Table(name, caption, *pivot(rows, [SYSTEM], of_level), number)
        rising = sorted(rows, key=lambda row: row[level.key])
        return Table(name, caption, *pivot(rising, [level], of_system), number)


def spread(rows: Sequence[Row], keys: Iterable[str], middle: Callable[[list[float]], float]) -> Row:
    """The first row, with these columns' middle, least and greatest values over all rows."""
    found = dict(rows[0])
    for key in keys:
        values = [row[key] for row in rows if row[key] is not None]
        summary = (middle(values), min(values), max(values)) if values else (None,) * 3
        found |= zip((key, f"{key}_low", f"{key}_high"), summary, strict=True)
    return found
