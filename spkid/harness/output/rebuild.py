"""Rebuild a report from the files of one run, or of several."""

import os
from collections.abc import Sequence
from pathlib import Path

from spkid.errors import SpkidError
from spkid.harness.output.folder import check_folder, fresh_folder, write_folder
from spkid.harness.running.progress import progress_bars
from spkid.report.compare import comparison_page
from spkid.report.export import export_names, exports
from spkid.report.page import GENERATOR, render
from spkid.report.read import read_run
from spkid.report.single import run_page

_PAGE = "report.html"


def rebuild_report(
    *runs: str | Path,
    out: str | Path | None = None,
    export: bool | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Path:
    """Rebuild a run's page from its CSV files and `run.json`, or compare several runs.

    Parameters
    ----------
    *runs : str or Path
        The folders that the runs wrote.
    out : str or Path, optional
        The folder to write. By default one run's own, and for several a new one under `results/`.
    export : bool, optional
        Whether to write every figure as SVG and PDF under `figures/`, and every table as LaTeX
        under `tables/`. By default yes, except for one run without `out`.
    overwrite : bool
        Whether to replace files in `out`. A run's own page is replaced without it.
    progress : bool
        Whether to show a progress bar on stderr.

    Returns
    -------
    Path
        The page.

    Raises
    ------
    SpkidError
        If a run's files are missing, damaged or of a newer format, or `out` is taken.
    """
    if not runs:
        raise SpkidError("give the folder of at least one run")
    folders = [Path(run) for run in runs]
    found = [read_run(folder) for folder in folders]
    if len(found) == 1:
        page, target = run_page(found[0]), Path(out or folders[0])
    else:
        page = comparison_page(dict(zip(_names(folders), found, strict=True)))
        target = Path(out) if out else fresh_folder(Path("results"), "comparison")
    if export is None:
        export = bool(out) or len(found) > 1
    names = export_names(page) if export else []
    own = len(found) == 1 and os.path.realpath(target) == os.path.realpath(folders[0])
    guarded = names if own and _is_ours(target / _PAGE) else [_PAGE, *names]
    check_folder(target, guarded, overwrite=overwrite)
    files: dict[str, str | bytes] = {_PAGE: render(page)}
    if export:
        with progress_bars(progress) as bars:
            drawn = bars.track(exports(page), len(names), description="Exporting")
            files |= zip(names, drawn, strict=True)
        check_folder(target, guarded, overwrite=overwrite)  # drawing takes a while
    write_folder(target, files)
    return target / _PAGE


def _is_ours(page: Path) -> bool:
    try:
        return GENERATOR.encode() in page.read_bytes()[:1000]
    except OSError:
        return False


def _names(folders: Sequence[Path]) -> list[str]:
    """The shortest endings of the folders' paths that tell them apart."""
    for later, folder in enumerate(folders):
        if any(folder.samefile(earlier) for earlier in folders[:later]):
            raise SpkidError(f"{folder} is given twice; give each run once")
    paths = [Path(os.path.abspath(folder)).parts for folder in folders]  # noqa: PTH100
    for length in range(1, max(map(len, paths)) + 1):
        names = [Path(*parts[-length:]).as_posix() for parts in paths]
        if len(set(names)) == len(names):
            break
    return names
