"""Run a task's cells and gather their rows. The runner knows nothing of speakers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from spkid.compute import thread_count
from spkid.errors import SpkidError
from spkid.harness.running.code import digest, own_digest
from spkid.harness.running.machine import machine
from spkid.harness.running.rows import Row, Tables, pack, unpack
from spkid.harness.running.worker import CallFailed, Worker
from spkid.harness.running.workshop import Workshop

MOST_CELLS = 100_000


class Cell(Protocol):
    """One unit of work. It is pickled, so it names its inputs' files and does not hold them.

    Its `repr` is its key in the cache: it shows all that the result depends on, and no more.
    """

    def describe(self) -> Row:
        """The columns that identify this cell in every table. A row may override them."""

    def evaluate(self) -> Tables:
        """Rows of JSON's types and arrays, by table, with at least one in "results"."""


def check_count(cells: int) -> None:
    if cells > MOST_CELLS:
        raise SpkidError(
            f"the study has {cells:,} cells or more, and the limit is {MOST_CELLS:,}; "
            "give it fewer parameter values, sizes or repeats, or run it in parts"
        )


def run_cells(cells: Sequence[Cell], shop: Workshop) -> Tables:
    """Each cell's rows, in order, from the cache if they are there. Each is stored as it ends.

    A cell that fails gives one row of results with the reason, and is tried again next time.
    """
    keys = [digest(cell, own_digest(), shop.launcher.place) for cell in cells]
    done: dict[str, bytes] = {}
    for first in range(0, len(keys), 500):
        done |= shop.cache.get(set(keys[first : first + 500]))
    title = "Training and scoring" + (f" ({len(done):,} cached)" if done else "")
    bar = shop.progress.add_task(title, total=len(cells), completed=len(done))
    jobs = [(key, cell) for key, cell in zip(keys, cells, strict=True) if key not in done]
    for (key, _), (packed, keep) in shop.launcher.map(_launch, jobs):
        done[key] = packed
        shop.cache.put({key: packed} if keep else {})
        shop.progress.advance(bar)
    tables: Tables = defaultdict(list)
    for key, cell in zip(keys, cells, strict=True):
        columns = cell.describe()
        for name, rows in unpack(done[key]).items():
            tables[name] += [columns | row for row in rows]
    return tables


def _launch(worker: Worker, job: tuple[str, Cell]) -> tuple[bytes, bool]:
    try:
        return worker.call(_evaluate, job[1])
    except CallFailed as failure:
        row = {"status": "failed", "note": str(failure), "machine": machine()}
        return pack({"results": [row]}), False


def _evaluate(cell: Cell) -> tuple[bytes, bool]:
    """The packed rows, and whether they are worth keeping."""
    tables, where = cell.evaluate(), {"threads": thread_count(), "machine": machine()}
    for name in tables.keys() & {"results", "curves"}:
        tables[name] = [row | where for row in tables[name]]
    return pack(tables), tables["results"][0]["status"] != "skipped"
