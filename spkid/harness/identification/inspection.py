"""`spkid.inspect`: what spkid understands of a corpus, and all that is wrong with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkid.harness.running.workshop import open_workshop
from spkid.harness.settings.study import BenchStudy, make_study

if TYPE_CHECKING:
    from spkid.harness.identification.findings import Inspection


def inspect(
    corpus: str | Path | None = None,
    *,
    progress: bool = True,
    run_commands: bool = False,
    **settings: Any,
) -> "Inspection":
    """Read and audit a corpus as `bench` would, and train nothing.

    Parameters
    ----------
    corpus : str or Path, optional
        A corpus or a study's `.toml` file. Without one, the synthetic voices.
    progress : bool
        Whether to show a progress bar on stderr.
    run_commands : bool
        Whether a shell may run the commands in a `wav.scp` that spkid cannot read itself.
    **settings
        A study file's keys. Those that matter here are `test`, `background`, `strangers`, `seed`,
        `skip_unreadable` and `jobs`.

    Returns
    -------
    Inspection
        Its text is the command's output. Its `errors` are why `bench` would refuse the corpus.

    Raises
    ------
    SpkidError
        If the corpus cannot even be listed.
    """
    study = make_study(BenchStudy, corpus, settings)
    preload = "spkid.harness.speech.decoding"
    with open_workshop(preload, study.jobs, study.timeout, progress=progress) as shop:
        from spkid.harness.identification.findings import examine

        return examine(study, shop, run_commands)
