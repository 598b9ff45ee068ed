"""Time and peak memory as the population and the utterances grow, a fresh process each."""

import loky
from problems import speakers
from spkid.solvers import BMRM, CVM, FOBOS, DualCD, Pegasos
from timing import best_time, header, peak_megabytes, row, seconds

GAPS = {DualCD: 1e-3, BMRM: 1e-2, CVM: 1e-2, Pegasos: 5e-2, FOBOS: 5e-2}
SIZES = [(100, 22), (1000, 22), (3150, 22), (10_000, 22), (1000, 220)]


def measure(solver, gap, count, each):
    toy, data = speakers(3, 5, 4), speakers(count, each)
    solver().fit(toy.X, toy.y)
    elapsed, _ = best_time(lambda: solver(tol=gap, random_state=0).fit(data.X, data.y))
    return f"{seconds(elapsed)} s, {peak_megabytes():,.0f} MB"


def run():
    header("speakers × vectors", *(f"{solver.__name__} to {gap:g}" for solver, gap in GAPS.items()))
    for count, each in SIZES:
        cells = []
        for solver, gap in GAPS.items():
            with loky.ProcessPoolExecutor(1) as fresh:
                cells.append(fresh.submit(measure, solver, gap, count, each).result())
        row(f"{count:,} × {each}", *cells)
