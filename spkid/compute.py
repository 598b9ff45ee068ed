"""Compiled kernels, the thread pool that runs them, and seeds."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar, cast

import numba
import scipy.linalg  # noqa: F401  (kernels call SciPy's BLAS, so the controller must see it)
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_REORDER = {"reassoc", "contract", "nsz", "arcp"}  # infinities and NaN keep their meaning
_pool_in_use = threading.Lock()
_serial = SimpleNamespace(lock=threading.RLock(), depth=0, threads=1, limiter=None)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(fastmath=_REORDER, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # written at a prompt, or installed where no folder is writable
        compiled.enable_caching()
    return compiled


def kernel(function: Function) -> Function:
    """Compile a function with Numba: cached on disk, free of the GIL, sums reordered for SIMD."""
    return cast(Function, _compile(function))


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no arrays, and so can do without counting references to them.

    The counts are atomic and shared by the threads; in an inner loop they outweigh the arithmetic.
    """
    return cast(Function, _compile(function, _nrt=False, forceinline=True))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    """One pool a process: threads do not survive a fork."""
    return ThreadPoolExecutor(workers, thread_name_prefix="spkid")


def thread_count() -> int:
    """The threads we may use: as many as BLAS, so threadpoolctl and joblib limit us too."""
    with _serial.lock:
        counts = (int(library.num_threads) for library in _blas().lib_controllers)
        return _serial.threads if _serial.depth else min(counts, default=os.cpu_count() or 1)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, for work in which its own threads would only get in the way.

    The limit is the process's, so the first caller to enter sets it and the last restores it.
    """
    with _serial.lock:
        if not _serial.depth:
            _serial.threads, _serial.limiter = thread_count(), _blas().limit(limits=1)
        _serial.depth += 1
    try:
        yield
    finally:
        with _serial.lock:
            _serial.depth -= 1
            if not _serial.depth:
                _serial.limiter.restore_original_limits()


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function to the items on all threads, and return the results in order.

    BLAS is single-threaded meanwhile. A call made while the pool is busy runs in its caller.
    """
    if not _pool_in_use.acquire(blocking=False):
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = function(items[index])
        finally:
            waiting.clear()  # an error or Ctrl-C in one thread stops the others

    try:
        threads = thread_count()
        with serial_blas():
            spare = range(min(threads, len(items)) - 1)
            helpers = [_pool(os.getpid(), threads - 1).submit(work) for _ in spare]
            try:
                work()
            finally:
                wait(helpers)
        for helper in helpers:
            helper.result()
    finally:
        _pool_in_use.release()
    return results


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into nearly equal slices of at most `size`, whatever the threads."""
    parts = -(-count // max(size, 1))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def derive_seed(*identity: object) -> int:
    """A 32-bit seed that depends only on the text of its arguments."""
    text = "\0".join(map(str, identity))
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:4])
