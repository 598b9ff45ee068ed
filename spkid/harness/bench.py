"""The speaker benchmark, from a corpus to its report."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from spkid.harness.output import check_folder, fresh_folder, write_folder
from spkid.harness.study import make_study
from spkid.harness.worker import Worker

if TYPE_CHECKING:
    import pandas as pd


FILES = ("report.html", "results.csv", "curves.csv", "reducers.csv", "study.toml", "run.json")


@dataclass(frozen=True)
class Benchmark:
    """A finished run: its folder, the tables in its CSV files, and the facts in `run.json`."""

    out: Path
    results: "pd.DataFrame"
    curves: "pd.DataFrame"
    facts: dict[str, Any]

    @property
    def report(self) -> Path:
        return self.out / "report.html"


def bench(
    corpus: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Benchmark:
    """Run a grid of systems on a corpus, and write its tables and its report.

    Parameters
    ----------
    corpus : str or Path, optional
        A corpus or a study's `.toml` file. Without one, the synthetic voices.
    out : str or Path, optional
        The folder to write. By default, a new one under `results/`.
    overwrite : bool
        Whether to replace an earlier run's files in `out`.
    progress : bool
        Whether to show progress bars on stderr.
    **settings
        Any of a study file's keys, such as `features`, `reducers`, `solvers`, `populations`,
        `samples`, `seed` and `jobs`. They override the file's.

    Raises
    ------
    SpkidError
        On bad input, before anything is written. A cell that fails is a row of the results.
    """
    study = make_study(corpus, settings)
    check_folder(Path(out or "results"), FILES if out else (), overwrite=overwrite)
    with Worker(study.jobs, study.timeout, preload="spkid.harness.speakers") as worker:
        # The numeric libraries are imported late, so that both processes load them at once.
        from spkid.harness.execute import execute
        from spkid.harness.plan import make_plan
        from spkid.harness.plugins import resolve_apart
        from spkid.report import speaker_report

        plan = make_plan(study, partial(resolve_apart, worker))
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(
            *columns, console=Console(stderr=True), disable=not progress, refresh_per_second=2
        ) as bars:
            run = execute(plan, worker, bars)

    files = run.files() | {"study.toml": run.study, "report.html": speaker_report(run)}
    folder = Path(out) if out else fresh_folder(Path("results"), plan.corpus.name)
    if not overwrite and any((folder / name).exists() for name in FILES):
        folder = fresh_folder(folder.parent, folder.name)  # another run got there meanwhile
    write_folder(folder, files)
    return Benchmark(folder, run.tables["results"], run.tables["curves"], run.facts)
