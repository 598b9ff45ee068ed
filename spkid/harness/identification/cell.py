"""The identification task's cell: one recipe, enrolled and tested on one subset of a corpus."""

from dataclasses import dataclass

import numpy as np

from spkid.harness.identification.gallery import Gallery, Scorer, combined
from spkid.harness.output import details
from spkid.harness.running.rows import Row, Tables
from spkid.harness.speech.conditions import Degraded
from spkid.harness.speech.sets import Rows
from spkid.harness.systems.convergence import curve_point, warn_if_short
from spkid.harness.systems.fitting import collect_warnings
from spkid.harness.systems.recipe import Recipe, Settled, settle
from spkid.harness.systems.status import skipped, training_row
from spkid.metrics import Evaluation, OpenSet, closed_set, evaluate_identification
from spkid.metrics.identification import ScoreMatrix


@dataclass(frozen=True)
class SpeakerCell:
    """Only the main cell, on the whole corpus, has curves (`runs` of them), details and extras."""

    recipe: Recipe
    subset: tuple[str, int, int, int]  #: experiment, population, samples, repeat
    gallery: Gallery
    metric: str  #: that tuning goes by
    seed: int  #: of the resamples
    runs: int = 0
    degraded: tuple[Degraded, ...] = ()
    strangers: Rows | None = None

    def describe(self) -> Row:
        subset = zip(("experiment", "population", "samples", "repeat"), self.subset, strict=True)
        return {**self.recipe.describe(), "protocol": "closed-set", **dict(subset)}

    def evaluate(self) -> Tables:
        if refusal := skipped(self.recipe):
            return refusal
        gallery = self.gallery
        settled = settle(self.recipe, gallery, self.metric)
        scorers, shared, tables = self._train(settled)

        def measure(test: Rows) -> Evaluation:
            scores, truth = combined(scorers, settled.calibration, test), gallery.columns(test)
            return evaluate_identification(
                scores, truth, ratios=self.recipe.calibrated, seed=self.seed
            )

        main = measure(gallery.test)
        results = [main.figures]
        if self.runs:
            tables |= details.of_identification(main, gallery.columns(gallery.test), gallery.names)
        results += [columns | measure(test).figures for columns, test in self.degraded]
        if self.strangers is not None:
            assert main.ranking is not None
            scores = combined(scorers, settled.calibration, self.strangers)
            best = ScoreMatrix(scores, len(self.strangers)).map(lambda _, block: block.max(axis=1))
            open_set = OpenSet(main.ranking, np.concatenate(best))
            tables["openset"] = details.open_set_curve(open_set)
            results.append(details.open_set_row(open_set, main, len(self.strangers)))
        return tables | {"results": [shared | row for row in results]}

    def _train(self, settled: Settled) -> tuple[list[Scorer], Row, Tables]:
        """Each system's scorer, the columns that all results share, and the training's tables."""
        gallery, is_alone = self.gallery, len(settled.systems) == 1
        curve = bool(self.runs) and is_alone
        scorers, points, curves, front_ends = [], [], [], []
        with collect_warnings() as caught:
            for system in settled.systems:
                fitted = gallery.fitted(system)
                for point in gallery.points(system, curve=curve):
                    scorer = gallery.scorer(system, point.model)
                    if curve:
                        scores = combined([scorer], None, gallery.test)
                        measured = closed_set(scores, gallery.columns(gallery.test))._asdict()
                        curves.append(
                            curve_point(point, 0, gallery.names, fitted.optima) | measured
                        )
                scorers.append(scorer)
                points.append(point)
                front_ends.append(fitted)
            gap = curves[-1].get("gap") if curves else None
            if gap is not None and not caught:
                warn_if_short(point.model, gap, curves[-1]["gap_floor"])
        with collect_warnings():
            for run in range(1, self.runs if gap is not None else 0):
                again = gallery.points(system, run, curve=True)
                curves += [curve_point(p, run, gallery.names, fitted.optima) for p in again]
        stops = [getattr(point.model, "status_", None) for point in points]
        shared = training_row(
            settled, front_ends, sum(p.seconds for p in points), stops, caught
        ) | {
            "gap": getattr(point.model, "gap_", None) if gap is None and is_alone else gap,
            "enrolled": len(gallery.train),
            "tests": len(gallery.test),
        }
        diagnostics = [row for fitted in front_ends if self.runs for row in fitted.diagnostics()]
        return scorers, shared, {"curves": curves, "reducers": diagnostics}
