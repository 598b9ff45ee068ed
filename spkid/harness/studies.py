"""`spkid.bench`, `verify`, `phones` and `digits`: from a corpus to its report."""

from importlib import import_module
from pathlib import Path
from typing import Any

from spkid.harness.output.finish import Benchmark, Destination
from spkid.harness.running.workshop import open_workshop
from spkid.harness.settings.study import (
    BenchStudy,
    DigitStudy,
    PhoneStudy,
    Settings,
    VerifyStudy,
    make_study,
)

_STUDIES: dict[str, type[Settings]] = {
    "identification": BenchStudy,
    "verification": VerifyStudy,
    "phones": PhoneStudy,
    "digits": DigitStudy,
}


def bench(
    corpus: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
    scheduler: str | None = None,
    fresh: bool = False,
    run_commands: bool = False,
    **settings: Any,
) -> Benchmark:
    """Run a grid of identification systems on a corpus, and write its tables and its report.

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
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    fresh : bool
        Whether to compute anew, and so time anew, what the cache holds.
    run_commands : bool
        Whether a shell may run the commands in a `wav.scp` that spkid cannot read itself.
    **settings
        Any of a study file's keys, such as `features`, `reducers`, `solvers`, `populations`,
        `samples`, `seed` and `jobs`. They override the file's.

    Raises
    ------
    SpkidError
        On bad input, before anything is written. A cell that fails is a row of the results.
    """
    return _carry_out("identification", **locals())


def verify(
    corpus: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
    scheduler: str | None = None,
    fresh: bool = False,
    run_commands: bool = False,
    **settings: Any,
) -> Benchmark:
    """Score a trial list with a grid of systems, and write the scores, tables and report.

    The parameters are those of `bench`. The settings include `trials`, the list, and `background`,
    the corpus of other speakers from which everything is learned.
    """
    return _carry_out("verification", **locals())


def phones(
    corpus: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
    scheduler: str | None = None,
    fresh: bool = False,
    run_commands: bool = False,
    **settings: Any,
) -> Benchmark:
    """Compare classifiers of labelled phone segments, and write the tables and the report.

    The parameters are those of `bench`. The settings include `labels`, `classifiers`, `preset`,
    `noise`, `snrs` and `training`.
    """
    return _carry_out("phones", **locals())


def digits(
    corpus: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
    scheduler: str | None = None,
    fresh: bool = False,
    run_commands: bool = False,
    **settings: Any,
) -> Benchmark:
    """Compare recognisers of digit strings in noise, and write the tables and the report.

    The parameters are those of `bench`. The settings include `noise`, `snrs`, `systems`, `preset`,
    `each_noise`, `held_out` and `device`.
    """
    return _carry_out("digits", **locals())


def _carry_out(
    task: str,
    corpus: str | Path | None,
    out: str | Path | None,
    overwrite: bool,
    progress: bool,
    scheduler: str | None,
    fresh: bool,
    run_commands: bool,
    settings: dict[str, Any],
) -> Benchmark:
    """A task is a package. This process imports its `task` while the worker imports its `cell`."""
    study, package = make_study(_STUDIES[task], corpus, settings), f"spkid.harness.{task}"
    destination, cells = Destination(task, out, overwrite), f"{package}.cell"
    with open_workshop(cells, study.jobs, study.timeout, scheduler, fresh, progress) as shop:
        outcome = import_module(f"{package}.task").run(study, shop, run_commands, destination)
    return destination.finish(outcome)
