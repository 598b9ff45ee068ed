"""`spkid.enroll`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkid.errors import SpkidError
from spkid.harness.output import check_folder
from spkid.harness.presets import PRESETS
from spkid.harness.study import Study, make_study
from spkid.harness.workshop import open_workshop

if TYPE_CHECKING:
    from spkid.harness.recogniser.enrolling import Enrolled

_SYSTEM = ("preset", "features", "reducers", "solvers", "norm", "augment", "seed")
_OTHERS = ("corpus", "background", "skip_unreadable", "jobs", "timeout")


def enroll(
    corpus: str | Path,
    model: str | Path,
    *,
    add: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    run_commands: bool = False,
    **settings: Any,
) -> "Enrolled":
    """Train one system on a corpus's speakers, and write it as a model file.

    Parameters
    ----------
    corpus : str or Path
        Audio of two or more speakers. Utterances that its split marks as test are left out.
    model : str or Path
        The file.
    add : bool
        Whether to add these speakers, or more speech of known ones, to the model that is there.
    overwrite : bool
        Whether to replace a file that is there.
    progress, run_commands : bool
        As in `bench`.
    **settings
        `features`, `reducers`, `solvers`, `norm`, `augment`, `background`, `skip_unreadable`,
        `seed`, `jobs` and `timeout`, as in `bench`. The system defaults to the best one.
    """
    given, path = {k: v for k, v in settings.items() if v is not None}, Path(model).resolve()
    for key in given.keys() - {*_SYSTEM, *_OTHERS}:
        raise SpkidError(f"enroll has no setting '{key}'")
    for key in given.keys() & _SYSTEM if add else ():
        raise SpkidError(f"--add keeps the model's own system, so {key} cannot be set")
    if given.get("preset") == "best":
        del given["preset"]
    study = make_study(Study, corpus, {"augment": PRESETS["best"]["augment"]} | given)
    if os.path.lexists(path) and not (add or overwrite):
        raise SpkidError(f"{model} exists; pass --add to enrol more speakers, or --overwrite")
    check_folder(path.parent, [path.name], overwrite=True)
    preload = "spkid.harness.recogniser.training"
    with open_workshop(preload, study.jobs, study.timeout, progress=progress) as shop:
        from spkid.harness.recogniser.enrolling import run_enrolment

        return run_enrolment(study, path, add, shop, run_commands)
