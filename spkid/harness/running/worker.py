"""A reusable spawned process, so that a crash or a hang costs one call."""

import importlib
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import loky

from spkid.errors import SpkidError

Result = TypeVar("Result")
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # a new interpreter would import from the working folder
    "OPENBLAS_THREAD_TIMEOUT": "4",  # its idle threads would spin on cores that a solver needs
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # or a process that grows is replaced, unprepared
}


class CallFailed(Exception):
    """The call raised, hung or killed its process. The message says which."""


class Worker:
    """Runs one call at a time on `threads` threads, and gives each `timeout` seconds.

    The process starts at once and imports `preload` while the caller goes on.
    """

    def __init__(self, threads: int | None, timeout: float, preload: str) -> None:
        self.threads, self.timeout, self.preload = threads, timeout, preload
        self._start()

    def _start(self) -> None:
        # Set here, and not through loky, so that its helper processes get them too.
        unset = _ENVIRONMENT.keys() - os.environ.keys()
        os.environ.update({name: _ENVIRONMENT[name] for name in unset})
        try:
            self._pool = loky.ProcessPoolExecutor(1)
            self._ready = self._pool.submit(_prepare, os.getpid(), self.threads, self.preload)
        finally:
            for name in unset:
                del os.environ[name]

    def call(self, function: Callable[..., Result], *args: Any) -> Result:
        self._ready.result()
        try:
            failure, result = self._pool.submit(_guarded, function, *args).result(self.timeout)
        except TimeoutError:
            failure = f"no result within the timeout of {self.timeout:g} s"
        except loky.BrokenProcessPool as error:
            cause = re.search(r"\{(.+)\}", str(error))
            failure = f"its process died{f': {cause[1]}' if cause else ''}"
        else:
            if failure is None:
                return result  # type: ignore[no-any-return]
            raise CallFailed(failure)
        self.close()
        self._start()
        raise CallFailed(failure)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def describe(error: BaseException) -> str:
    """An error on one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, SpkidError) else f"{type(error).__name__}: {text}"


def _guarded(function: Callable[..., Any], *args: Any) -> tuple[str | None, Any]:
    """Errors cross as text, since a plugin's own exception class may not unpickle."""
    try:
        return None, function(*args)
    except BaseException as error:
        return describe(error), None


def _prepare(parent: int, threads: int | None, preload: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.dup2(2, 1)  # what a plugin prints is no result
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    importlib.import_module(preload)
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1.0)
    os._exit(1)
