"""A finished run, and the folder that it goes to."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import tomli_w

from spkid.errors import SpkidError
from spkid.harness.output.folder import check_folder, fresh_folder, write_folder

if TYPE_CHECKING:
    import pandas as pd

    from spkid.harness.running.rows import Tables
    from spkid.metrics import Estimate

_STUDY = "study.toml"


class Outcome(NamedTuple):
    """What a task found."""

    rows: "Tables"
    facts: dict[str, Any]
    study: str = ""  #: resolved, as TOML
    files: Mapping[str, str] = {}  #: by name, beside the tables and the report


@dataclass(frozen=True)
class Benchmark:
    """A finished run: its folder, its CSV files' tables by name, and the facts in `run.json`.

    `estimates`, by system and metric, let `spkid.metrics.compare` pair systems of different runs
    on the same trials and seed. Those of digits are for clean speech.
    """

    out: Path
    tables: "dict[str, pd.DataFrame]" = field(repr=False)
    facts: dict[str, Any] = field(repr=False)
    estimates: "dict[str, dict[str, Estimate]]" = field(repr=False)

    @property
    def results(self) -> "pd.DataFrame":
        return self.tables["results"]

    @property
    def curves(self) -> "pd.DataFrame":
        return self.tables["curves"]

    @property
    def report(self) -> Path:
        return self.out / "report.html"


@dataclass(frozen=True)
class Destination:
    """Where a task's run goes: to `out`, or else to a new folder under results/."""

    task: str
    out: str | Path | None
    overwrite: bool

    def claim(self, *more: str) -> None:
        """Refuse, before the work, a folder that cannot take the task's files and `more`."""
        from spkid.report.columns import tables_of

        if not self.out:
            check_folder(Path("results"), (), overwrite=False)
            return
        folder, tables = Path(self.out), (f"{name}.csv" for name in tables_of(self.task))
        study = [_STUDY] * (self.task != "scores")
        if study and os.path.lexists(folder / _STUDY) and not _is_resolved(folder / _STUDY):
            raise SpkidError(
                f"{folder / _STUDY} was written or edited by hand, and a run would replace it; "
                "choose another --out"
            )
        names = ("report.html", *tables, *study, "run.json", *more)
        check_folder(folder, names, overwrite=self.overwrite)

    def finish(self, outcome: Outcome) -> Benchmark:
        """Write the run's files. None of a run that it replaces is left among them."""
        from spkid.harness.output.tables import estimates_of, make_run
        from spkid.report import report_files

        run = make_run(outcome.rows, outcome.facts, outcome.study)
        files = {**report_files(run), **outcome.files}
        folder = Path(self.out) if self.out else fresh_folder(Path("results"), run.facts["corpus"])
        if not self.overwrite and any((folder / name).exists() for name in files):
            folder = fresh_folder(folder.parent, folder.name)  # another run got there meanwhile
        stale = _files_of_run(folder) - files.keys() if self.overwrite else set()
        write_folder(folder, files)
        for name in stale:
            (folder / name).unlink()
        return Benchmark(folder, run.tables, run.facts, estimates_of(outcome.rows))


def _is_resolved(study: Path) -> bool:
    """Whether a study file is as spkid writes them, with no comment or layout to lose."""
    try:
        text = study.read_text("utf-8")
        return text.startswith("format = ") and tomli_w.dumps(tomllib.loads(text)) == text
    except (OSError, ValueError):
        return False


def _files_of_run(folder: Path) -> set[str]:
    """The tables, study and score files of the run that a folder holds, if it holds one."""
    from spkid.report.read import read_run

    try:
        tables = read_run(folder).rows
    except SpkidError:
        return set()
    scores = " ".join(row.get("scores", "") for row in tables["results"])
    names = {*(f"{name}.csv" for name in tables), *[_STUDY] * _is_resolved(folder / _STUDY)}
    names |= {name for name in scores.split() if name.startswith("scores")}
    return {file.name for file in folder.iterdir() if file.name in names and file.is_file()}
