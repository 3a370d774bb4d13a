"""Time fourfold beside its peers, after checking that all give the same value."""

import ctypes
import os
import re
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

OURS = "fourfold"
INTERFACES = ("pandas", "Polars", "evaluate")


@dataclass
class Job:
    name: str
    rows: int
    ours: object
    peers: dict
    """Empty where no peer does anything like it."""
    target: float | None = None
    tolerance: float = 1e-9
    interfaces: dict = field(default_factory=dict)
    """The same job by fourfold's other ways in. The peers keep their bare arrays."""
    memory: dict = field(default_factory=dict)
    """Peak bytes by name. Contenders that run as processes fill in their own."""


@dataclass
class Outcome:
    job: Job
    times: dict
    """The best seconds, by contender."""

    @property
    def peer(self):
        return min(self.job.peers, key=self.times.get, default=None)

    def ratio(self, interface=OURS):
        return self.times[self.peer] / self.times[interface]


def timed(call):
    start = time.perf_counter()
    value = call()
    return time.perf_counter() - start, value


def _resident(kind):
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def with_peak(call):
    """Its time, its value, and how far it raises the resident size, which counts Rust's too."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts anew.
    before = _resident("VmRSS")
    return *timed(call), max(_resident("VmHWM") - before, 0)


def allocated(call):
    """The most that NumPy and Python hold at once. Memory that others free cannot hide it."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def race(job, seconds):
    """The contenders take turns, so that noise falls on all alike."""
    calls, best, values = {OURS: job.ours, **job.interfaces, **job.peers}, {}, {}
    for name, call in calls.items():
        best[name], values[name], peak = with_peak(call)
        if name not in job.memory:
            is_quick = name == OURS and best[name] < 10
            job.memory[name] = max(peak, allocated(call)) if is_quick else peak
        np.testing.assert_allclose(
            values[OURS], values[name], job.tolerance, 1e-12, err_msg=f"{job.name}: {name}"
        )
    for turn in range(3):
        for name, call in calls.items():
            # A slow call is steady after two runs, and one that is far behind needs only one.
            is_behind = name in job.peers and best[name] > 2 * min(map(best.get, job.peers))
            if best[name] > 60 or (best[name] > 3 * seconds and (turn or is_behind)):
                continue
            spent = 0.0
            while spent < seconds / 3:
                took, _ = timed(call)
                best[name], spent = min(best[name], took), spent + took
    return Outcome(job, best)


def run_process(arguments, memory, name):
    """Its standard output. Its peak resident memory goes into `memory`."""
    # A child starts out as large as its parent, so a small process in between launches it.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-Sc", launcher, sys.executable, *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    memory[name] = int(done.stderr.split()[-1]) * 1024
    return done.stdout


def _milliseconds(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def _ratio(ratio):
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x"


def _cells(outcome):
    job, peer = outcome.job, outcome.peer
    yield from (job.name, f"{job.rows:,}")
    yield from (_milliseconds(outcome.times[OURS]), f"{job.memory[OURS] / 1e6:,.0f}")
    if peer is not None:
        yield from (
            f"{peer} {_milliseconds(outcome.times[peer])}",
            f"{job.memory[peer] / 1e6:,.0f}",
        )
        yield _ratio(outcome.ratio())
        yield f"{job.target:g}x" + " MISSED" * (outcome.ratio() < job.target) if job.target else ""
        yield from (_ratio(outcome.ratio(name)) for name in INTERFACES if name in job.interfaces)


def print_table(title, jobs, seconds):
    """Returns each job's name, rows and ratio."""
    columns = ["job", "rows", "ms", "peak MB", "fastest peer, ms", "its MB", "ratio", "target"]
    print(f"\n## {title}\n\n|", " | ".join([*columns, *INTERFACES]), "|")
    print("| --- " * (len(columns) + len(INTERFACES)) + "|")
    ratios = []
    for job in jobs:
        outcome = race(job, seconds)
        print("|", " | ".join(_cells(outcome)), "|", flush=True)
        if job.peers:
            ratios.append((outcome.ratio(), job.name, job.rows))
    return ratios


def machine():
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores, Python {sys.version.split()[0]}, NumPy {np.__version__}"
