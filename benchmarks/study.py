"""A whole study at the paper's size, from synthetic embeddings to its report."""

import tempfile
from pathlib import Path

import numpy as np
from problems import speakers
from timing import best_time, header, row, seconds

import spkid


def run():
    data = speakers(tests=20_000)
    grid = {"reducers": "mpca,pfa,mlfa", "solvers": "pegasos,bmrm,fobos,cvm"}
    grid |= {"populations": "all", "samples": "all"}
    header("study", "cells", "not ok", "s")
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.npz"), Path(folder, "test.npz")
        np.savez(train, embeddings=data.X, speakers=data.y)
        np.savez(test, embeddings=data.tests, speakers=data.truth)
        elapsed, done = best_time(
            lambda: spkid.bench(train, test=test, out=folder, fresh=True, progress=False, **grid),
            most=1,
        )
    row(
        "3,150 speakers",
        len(done.results),
        (done.results["status"] != "ok").sum(),
        seconds(elapsed),
    )
