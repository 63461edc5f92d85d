"""Timing whole processes, in turn, so that a ratio comes from one run on one machine."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TREETRACE = str(Path(sys.executable).with_name("treetrace"))


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""


def measure(command, stdout=os.devnull):
    with Path(stdout).open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"exit {process.returncode}: {' '.join(map(str, command))}")
    return Measure(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def best_of(rounds, runs):
    """The fastest measure of each named run. Runs take turns, so that noise falls on all alike."""
    measures = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {name: min(one_round[name] for one_round in measures) for name in runs}
