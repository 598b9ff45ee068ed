"""What every task works with, from its settings to its output folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from spkid.harness.running.cache import Cache
from spkid.harness.running.worker import Worker

if TYPE_CHECKING:
    from spkid.harness.running.launcher import Launcher


@dataclass(frozen=True)
class Workshop:
    worker: Worker  #: on this machine, for the plugins' code while a study is planned
    launcher: "Launcher"
    cache: Cache
    scratch: Path
    progress: Progress


@contextmanager
def open_workshop(
    preload: str,
    jobs: int | None = None,
    timeout: float = 3600.0,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = True,
) -> Iterator[Workshop]:
    """`preload` names the module of the task's cells."""
    with ExitStack() as stack:
        cache = stack.enter_context(Cache(fresh))
        scratch = stack.enter_context(cache.scratch())
        worker = stack.enter_context(Worker(jobs, timeout, preload))
        # The numeric libraries are imported late, so that both processes load them at once.
        from spkid.harness.running.launcher import Cluster, Local

        launcher: Launcher = (
            stack.enter_context(Cluster(scheduler, worker, scratch)) if scheduler else Local(worker)
        )
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        bars = Progress(
            *columns,
            console=Console(stderr=True, force_jupyter=False),
            disable=not progress,
            refresh_per_second=2,
        )
        yield Workshop(worker, launcher, cache, scratch, stack.enter_context(bars))
