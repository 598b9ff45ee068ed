"""Find trials among others, in time that grows in step with their number."""

import numpy as np

from spkid.compute import Array, kernel, parallel_map


def first_rows(listed: tuple[Array, Array], wanted: tuple[Array, Array]) -> Array:
    """Each wanted (model, test)'s first row among the listed, or −1.

    Models and tests are numbers from 0. A listed trial with −1 on either side matches none.
    """
    sides = [listed] if wanted is listed else [listed, wanted]
    models, tests = (max(int(side[n].max()) for side in sides) + 1 for n in (0, 1))

    def by_model(side: tuple[Array, Array]) -> tuple[Array, Array]:
        model, test = (numbers.astype(np.int32, copy=False) for numbers in side)
        starts, trials = np.zeros(models + 2, np.int32), np.empty((len(model), 2), np.int32)
        _group(model, test, starts, trials)
        return starts[:-1], trials

    groups, rows = parallel_map(by_model, sides), np.empty(len(wanted[0]), np.int32)
    _match(*groups[0], *groups[-1], np.full(tests, -1, np.int32), rows)
    return rows


@kernel
def _group(model: Array, test: Array, starts: Array, trials: Array) -> None:
    """A counting sort: where each model's trials start, and the test and row of each."""
    for row in range(len(model)):
        starts[model[row] + 2] += (model[row] | test[row]) >= 0
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for row in range(len(model)):
        if (model[row] | test[row]) >= 0:
            place = starts[model[row] + 1]
            trials[place, 0], trials[place, 1] = test[row], row
            starts[model[row] + 1] += 1


@kernel
def _match(
    starts: Array, listed: Array, wanted_starts: Array, wanted: Array, row_of: Array, rows: Array
) -> None:
    for model in range(len(starts) - 1):
        for place in range(starts[model + 1] - 1, starts[model] - 1, -1):
            row_of[listed[place, 0]] = listed[place, 1]
        for place in range(wanted_starts[model], wanted_starts[model + 1]):
            rows[wanted[place, 1]] = row_of[wanted[place, 0]]
        for place in range(starts[model], starts[model + 1]):
            row_of[listed[place, 0]] = -1
