"""Timing and printing for the benchmarks."""

import resource
import sys
from time import perf_counter


def best_time(function, within=2.0, most=5):
    """The least time of as many calls as fit in `within` seconds, and the last result."""
    times = []
    while not times or (len(times) < most and sum(times) + times[-1] < within):
        began = perf_counter()
        result = function()
        times.append(perf_counter() - began)
    return min(times), result


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def seconds(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def race(task, ours, peers):
    ours()
    own, _ = best_time(ours)
    times = {name: best_time(peer)[0] for name, peer in peers.items()}
    peer = min(times, key=times.get)
    others = "".join(f" ({name}: {times[name] / own:.1f}×)" for name in times.keys() - {peer})
    row(task, seconds(own), peer, seconds(times[peer]), f"{times[peer] / own:.1f}×{others}")
