"""What every task works with, from its settings to its output folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.progress import Progress

from spkid.harness.running.cache import Cache
from spkid.harness.running.progress import progress_bars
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
        bars = stack.enter_context(progress_bars(progress))
        yield Workshop(worker, launcher, cache, scratch, bars)
