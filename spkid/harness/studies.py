"""`spkid.bench`, `verify`, `phones` and `digits`: from a corpus to its report."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spkid.errors import SpkidError
from spkid.harness.finish import Benchmark, check_out, finish
from spkid.harness.study import BenchStudy, DigitStudy, PhoneStudy, VerifyStudy, make_study
from spkid.harness.workshop import open_workshop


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
    study = make_study(BenchStudy, corpus, settings)
    cells = "spkid.harness.speakers"
    with open_workshop(cells, study.jobs, study.timeout, scheduler, fresh, progress) as shop:
        from spkid.harness.identification import run_identification
        from spkid.harness.tables import estimates_of

        check_out(out, overwrite)
        run, rows = run_identification(study, shop, run_commands)
    return replace(finish(run, out, overwrite), estimates=estimates_of(rows))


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
    study = make_study(VerifyStudy, corpus, settings)
    cells = "spkid.harness.trial_cell"
    with open_workshop(cells, study.jobs, study.timeout, scheduler, fresh, progress) as shop:
        from spkid.harness.tables import estimates_of
        from spkid.harness.verification import run_verification

        claim = partial(check_out, out, overwrite)
        run, rows, scores = run_verification(study, shop, run_commands, claim)
    stale = _score_files(out) - scores.keys() if out and overwrite else set()
    done = finish(run, out, overwrite, scores)
    for name in stale:
        (done.out / name).unlink()
    return replace(done, estimates=estimates_of(rows))


def _score_files(out: str | Path) -> set[str]:
    """Those of the run that a folder holds."""
    from spkid.report.read import read_run

    try:
        listed = " ".join(read_run(Path(out)).tables["results"]["scores"].dropna()).split()
    except (SpkidError, KeyError):
        return set()
    return {file.name for file in Path(out).glob("scores*")}.intersection(listed)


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
    study = make_study(PhoneStudy, corpus, settings)
    cells = "spkid.harness.phones.cell"
    with open_workshop(cells, study.jobs, study.timeout, scheduler, fresh, progress) as shop:
        from spkid.harness.phones.task import run_phones
        from spkid.harness.tables import estimates_of
        from spkid.report.columns import PHONE_COLUMNS

        check_out(out, overwrite, *(f"{name}.csv" for name in PHONE_COLUMNS))
        run, rows = run_phones(study, shop, run_commands)
    return replace(finish(run, out, overwrite), estimates=estimates_of(rows))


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
    study = make_study(DigitStudy, corpus, settings)
    cells = "spkid.harness.digits.cell"
    with open_workshop(cells, study.jobs, study.timeout, scheduler, fresh, progress) as shop:
        from spkid.harness.digits.task import run_digits
        from spkid.report.columns import DIGIT_COLUMNS

        check_out(out, overwrite, *(f"{name}.csv" for name in DIGIT_COLUMNS))
        run = run_digits(study, shop, run_commands)
    return finish(run, out, overwrite)
