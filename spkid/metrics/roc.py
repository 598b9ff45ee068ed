"""The geometry of a ROC, given as P_miss and P_fa from accepting all trials to rejecting all."""

import numpy as np

from spkid.compute import Array, kernel


@kernel
def hull(p_miss: Array, p_fa: Array) -> Array:
    """The indices of the convex hull's corners."""
    corners, count = np.empty(len(p_miss), np.int64), 0
    for point in range(len(p_miss)):
        while count > 1:
            first, last = corners[count - 2], corners[count - 1]
            rise, fall = p_miss[last] - p_miss[first], p_fa[first] - p_fa[last]
            if rise * (p_fa[last] - p_fa[point]) < (p_miss[point] - p_miss[last]) * fall:
                break
            count -= 1
        corners[count] = point
        count += 1
    return corners[:count]


@kernel
def crossing(p_miss: Array, p_fa: Array) -> float:
    """Where the line through these points has P_miss = P_fa."""
    after = 1
    while p_miss[after] < p_fa[after]:
        after += 1
    short, over = p_fa[after - 1] - p_miss[after - 1], p_miss[after] - p_fa[after]
    return float((p_miss[after - 1] * over + p_miss[after] * short) / (short + over))


@kernel
def hull_eers(p_miss: Array, p_fa: Array) -> Array:
    """The EER of each row's convex hull."""
    eers = np.empty(len(p_miss))
    for row in range(len(p_miss)):
        corners = hull(p_miss[row], p_fa[row])
        eers[row] = crossing(p_miss[row][corners], p_fa[row][corners])
    return eers
