"""Where a run's jobs are done: here, or on a Dask cluster. Either way, through a `Worker`."""

import itertools
import multiprocessing
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol, Self, TypeVar

import loky
import psutil

from spkid.compute import thread_count
from spkid.errors import SpkidError
from spkid.harness.running.code import own_digest
from spkid.harness.running.machine import machine
from spkid.harness.running.turns import turn_at
from spkid.harness.running.worker import Worker

Job = TypeVar("Job")
Result = TypeVar("Result")
CONNECT = 15  # seconds


class Launcher(Protocol):
    place: str  #: what its timings depend on
    memory: float  #: bytes that a cell may use

    def map(
        self, function: Callable[[Worker, Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result]]:
        """Each job with its result, as they finish. Jobs are drawn only as they are needed."""


class Local:
    """One job at a time, so that their timings do not compete for the cores."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.place = f"{machine()}, {worker.threads or thread_count()} threads"
        self.memory = float(psutil.virtual_memory().total)

    def map(
        self, function: Callable[[Worker, Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result]]:
        return ((job, function(self._worker, job)) for job in jobs)


class Cluster:
    """One job at a time on each machine. Dask does a lost worker's job again on another."""

    def __init__(self, address: str, like: Worker, scratch: Path) -> None:
        try:
            import distributed
        except ImportError:
            raise SpkidError("--scheduler needs Dask; install spkid's extra 'cluster'") from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SpkidError(f"no Dask scheduler answers at {address}: {error}") from error
        self._address, self.place, self.memory = address, f"cluster, {like.threads}", float("inf")
        self._run = (
            uuid.uuid4().hex,
            own_digest(),
            scratch,
            like.threads,
            like.timeout,
            like.preload,
        )

    def map(
        self, function: Callable[[Worker, Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result]]:
        waiting, executor = iter(jobs), self._client.get_executor(pure=False)
        running: dict[Future[Result], Job] = {}
        while True:
            try:
                room = len(self._client.nthreads()) + 1 - len(running)
                for job in itertools.islice(waiting, max(room, 0)):
                    # Wrapped, since Dask would look into a job and rebuild its parts.
                    running[executor.submit(_Call(self._run, function, job))] = job
                if not running:
                    return
                done = wait(running, 5, FIRST_COMPLETED).done  # or look for workers that joined
                finished = [(running.pop(future), future.result()) for future in done]
            except SpkidError:
                raise
            except Exception as error:
                raise SpkidError(
                    f"the cluster at {self._address} failed ({type(error).__name__}: {error}); "
                    "the same command goes on from the finished cells"
                ) from error
            yield from finished

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()


_here = SimpleNamespace(run=None, worker=None, lock=threading.Lock())


class _Call:
    """What a Dask worker runs. It keeps one `Worker`, which no two runs share."""

    def __init__(self, run: tuple[Any, ...], function: Callable[..., Any], job: object) -> None:
        self._run, self._function, self._job = run, function, job

    def __call__(self) -> Any:
        name, code, scratch, threads, timeout, preload = self._run
        if code != own_digest():
            raise SpkidError("a Dask worker has other versions of spkid or of its libraries")
        if not scratch.is_dir():
            raise SpkidError(
                f"a Dask worker cannot read {scratch.parent}; set SPKID_CACHE to a shared folder"
            )
        # Dask workers that a batch system has given other cores need not wait for each other.
        cores = getattr(os, "sched_getaffinity", lambda _: None)(0)
        with _here.lock, turn_at(cores):
            if _here.run != name:
                if _here.worker is not None:
                    _here.worker.close()
                multiprocessing.current_process().daemon = False  # a daemon may start no process
                _here.run, _here.worker = (
                    name,
                    Worker(threads or loky.cpu_count(), timeout, preload),
                )
            return self._function(_here.worker, self._job)
