"""What the cells of both speaker protocols say of their training."""

import warnings
from collections.abc import Sequence

from sklearn.exceptions import ConvergenceWarning

from spkid.harness.running.rows import Row, Tables
from spkid.harness.systems.fitting import Fitted
from spkid.harness.systems.recipe import Recipe, Settled


def skipped(recipe: Recipe) -> Tables | None:
    """The cell's only row, if one of its solvers cannot run here."""
    for reason in filter(None, (system.unavailable() for system in recipe.systems)):
        return {"results": [{"status": "skipped", "note": reason}]}
    return None


def training_row(
    settled: Settled,
    front_ends: Sequence[Fitted],
    seconds: float,
    stops: Sequence[str | None],
    caught: Sequence[warnings.WarningMessage],
) -> Row:
    """`seconds` are the solvers', `stops` their `status_`, and `caught` what they warned of."""
    limits = [f"stopped at {limit}" for limit in ("max_seconds", "max_iter") if limit in stops]
    is_short = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    notes = [note for fitted in front_ends for note in fitted.warnings]
    return {
        "status": limits[0] if limits else "unconverged" if is_short else "ok",
        "chosen": settled.chosen,
        "train_seconds": seconds,
        "fit_seconds": seconds + settled.seconds + sum(fitted.seconds for fitted in front_ends),
        "dimensions": sum(fitted.dimensions for fitted in front_ends),
        "note": "; ".join(dict.fromkeys(notes + [str(warning.message) for warning in caught])),
    }
