"""`spkid.enroll`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkid.errors import SpkidError
from spkid.harness.output.folder import check_folder
from spkid.harness.running.turns import turn_at
from spkid.harness.running.worker import CallFailed
from spkid.harness.running.workshop import open_workshop
from spkid.harness.settings.presets import PRESETS
from spkid.harness.settings.study import Study, make_study

if TYPE_CHECKING:
    from spkid.harness.recogniser.enrolling import Enrolled

_SYSTEM = ("preset", "features", "reducers", "solvers", "norm", "augment", "seed")
_OTHERS = ("corpus", "background", "skip_unreadable", "jobs", "timeout")


def enroll(
    corpus: str | Path,
    model: str | Path,
    *,
    add: bool = False,
    speaker: str | None = None,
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
    speaker : str, optional
        Who speaks in all of the corpus, which may then be a single file.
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
    if Path(corpus).suffix.lower() == ".toml":
        raise SpkidError(f"{corpus}: enroll takes no study; give its corpus and one system")
    if str(given.get("preset")).lower() == "best":  # the default, which leaves its norm out
        del given["preset"]
    study = make_study(Study, corpus, {"augment": PRESETS["best"]["augment"]} | given)
    check_folder(path.parent, [path.name], overwrite=True)
    with turn_at(path):  # or two runs on one model would undo each other
        if os.path.lexists(path) and not (add or overwrite):
            raise SpkidError(f"{model} exists; pass --add to enrol more speakers, or --overwrite")
        preload = "spkid.harness.recogniser.training"
        with open_workshop(preload, study.jobs, study.timeout, progress=progress) as shop:
            from spkid.harness.recogniser.enrolling import run_enrolment

            try:
                return run_enrolment(study, path, add, speaker, shop, run_commands)
            except CallFailed as failure:  # there is no other cell to go on with
                raise SpkidError(str(failure)) from failure
