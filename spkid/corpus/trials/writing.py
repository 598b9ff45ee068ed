"""Write scores as each community's tools read them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from spkid.compute import Array, blocks, parallel_map
from spkid.corpus.trials import sre10
from spkid.corpus.trials.model import Model, Trials

_SRE10_THRESHOLD = math.log(999)  # Bayes's for a log-likelihood ratio, at P_target = 0.001


def score_files(trials: Trials, scores: Array, stem: str) -> dict[str, str]:
    """The text of each file by its name, with the fewest digits that tell every score apart."""
    names = trials.models + trials.tests
    if trials.form == "CSV" or any(re.search(r'[\s"]|^#$', name) for name in names):
        sides = (_quoted(trials.models), trials.model), (_quoted(trials.tests), trials.test)
        return {f"{stem}.csv": "enrol,test,score\n" + _lines(",", *sides, scores)}
    sides = (trials.models, trials.model), (trials.tests, trials.test)
    if trials.form == "VoxCeleb":
        return {f"{stem}.txt": _lines(" ", scores, *sides)}
    files = {f"{stem}.txt": _lines(" ", *sides, scores)}
    sexes = [trials.definitions.get(name, Model()).sex for name in trials.models]
    if trials.form == "SRE10" and all(sexes):
        train, test = (kind.removesuffix("ext") for kind in sre10.task(trials.path))
        kinds = f"{train} {test}" if test and " " not in train + test else "core core"
        models = [f"{kinds} {sex} {name}" for sex, name in zip(sexes, trials.models, strict=True)]
        tests = [f"{name[:-2]} {name[-1].lower()}" for name in trials.tests]
        decisions = ["f", "t"], (scores >= _SRE10_THRESHOLD).astype(np.int8)
        columns = (models, trials.model), (tests, trials.test), decisions, scores
        files[f"{stem}.nist.txt"] = _lines(" ", *columns)
    return files


def _quoted(names: list[str]) -> list[str]:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    safe = (re.sub(r"^(?=[=+\-@'])", "'", name) for name in names)
    return [
        '"' + name.replace('"', '""') + '"' if re.search('[,"#]', name) else name for name in safe
    ]


def _lines(delimiter: str, *columns: Array | tuple[Sequence[str], Array]) -> str:
    """A column is numbers, or texts and each line's index among them."""
    texts = [pa.array(c[0], pa.string()) if isinstance(c, tuple) else None for c in columns]
    values = [c[1] if isinstance(c, tuple) else np.asarray(c) for c in columns]

    def part(rows: slice) -> Any:
        cells = [
            pa.array(own[rows]).cast(pa.string()) if names is None else names.take(own[rows])
            for names, own in zip(texts, values, strict=True)
        ]
        lines = compute.binary_join_element_wise(*cells, delimiter)
        whole = pa.ListArray.from_arrays([0, len(lines)], lines)
        return compute.binary_join(whole, "\n")[0].as_py() + "\n"

    return "".join(parallel_map(part, blocks(len(values[0]), 1 << 17)))
