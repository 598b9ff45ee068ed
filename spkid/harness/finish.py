"""A finished run, and the folder that it goes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkid.harness.output import check_folder, fresh_folder, write_folder

if TYPE_CHECKING:
    import pandas as pd

    from spkid.metrics import Estimate
    from spkid.report import Run


@dataclass(frozen=True)
class Benchmark:
    """A finished run: its folder, its CSV files' tables by name, and the facts in `run.json`.

    `estimates`, by system and metric, let `spkid.metrics.compare` pair systems of different runs
    on the same trials and seed.
    """

    out: Path
    tables: "dict[str, pd.DataFrame]"
    facts: dict[str, Any]
    estimates: "dict[str, dict[str, Estimate]]" = field(default_factory=dict, repr=False)

    @property
    def results(self) -> "pd.DataFrame":
        return self.tables["results"]

    @property
    def curves(self) -> "pd.DataFrame":
        return self.tables["curves"]

    @property
    def report(self) -> Path:
        return self.out / "report.html"


def check_out(out: str | Path | None, overwrite: bool, *more: str) -> None:
    """Refuse, before the work, a folder that cannot take a run's files and `more`."""
    from spkid.report import FILES

    names = dict.fromkeys((*FILES, *more) if out else ())
    check_folder(Path(out or "results"), names, overwrite=overwrite)


def finish(
    run: "Run", out: str | Path | None, overwrite: bool, more: Mapping[str, str] | None = None
) -> Benchmark:
    """Write a run's files, and `more`, to `out` or else to a new folder under results/."""
    from spkid.report import report_files

    files = {**report_files(run), **(more or {})}
    folder = Path(out) if out else fresh_folder(Path("results"), run.facts["corpus"])
    if not overwrite and any((folder / name).exists() for name in files):
        folder = fresh_folder(folder.parent, folder.name)  # another run got there meanwhile
    write_folder(folder, files)
    return Benchmark(folder, run.tables, run.facts)
