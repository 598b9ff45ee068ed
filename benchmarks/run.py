"""Time spkid beside its peers and print the ratios, as Markdown tables.

Run nothing else meanwhile. SPKID_DATA names the folder with commands-resemblyzer.npz.
"""

import argparse
import os

import back_ends
import commands
import digits
import front_end
import functions
import measures
import phones
import pitch
import recogniser
import reducers
import report
import scaling
import score_files
import streaming
import study
import svm_solvers
from problems import PROBLEMS
from threadpoolctl import threadpool_info

from spkid.compute import thread_count
from spkid.harness.running.code import versions
from spkid.harness.running.machine import machine

if __name__ == "__main__":
    inputs = [name for name in PROBLEMS if name != "commands" or "SPKID_DATA" in os.environ]
    parts = {
        "scaling": scaling.run,  # first: a child process inherits its parent's peak memory
        "phone-scaling": phones.scaling,
        "functions": functions.run,
        "commands": commands.run,
        "solvers": lambda: svm_solvers.run(arguments.inputs),
        "reducers": reducers.run,
        "back-ends": back_ends.run,
        "front-end": front_end.run,
        "pitch": pitch.run,
        "digits": digits.run,
        "phones": phones.run,
        "streaming": streaming.run,
        "score-files": score_files.run,
        "metrics": measures.run,
        "coverage": measures.coverage,
        "study": study.run,
        "report": report.run,
        "best": recogniser.best,
        "strangers": recogniser.strangers,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--inputs", nargs="+", choices=inputs, default=inputs)
    arguments = parser.parse_args()
    kernels = {
        library["architecture"] for library in threadpool_info() if "architecture" in library
    }
    print(f"{machine()}; {thread_count()} threads; BLAS kernels {kernels}; {versions()}")
    if "commands" not in inputs:
        print("The input commands is skipped: SPKID_DATA is not set.")
    for name, part in parts.items():
        if name in arguments.parts:
            part()
