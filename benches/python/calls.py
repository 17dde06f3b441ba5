"""Times the Python module beside psutil and loky. The cases of a row take turns, and ROUNDS sets how often."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import loky
import oslimits
import psutil

ROUNDS = int(os.getenv("ROUNDS", 101))
Call = Callable[[], object]

# psutil has one call for both figures of memory. Only loky follows a limit.
QUESTIONS: dict[Call, dict[str, Call]] = {
    oslimits.physical_memory: {"psutil": psutil.virtual_memory},
    oslimits.available_memory: {"psutil": psutil.virtual_memory},
    oslimits.memory_headroom: {"psutil": psutil.virtual_memory},
    oslimits.active_processor_count: {"psutil": psutil.cpu_count, "loky": loky.cpu_count},
}


def seconds_for(call: Call, times: int) -> float:
    repeats = range(times)
    start = time.perf_counter()
    for _ in repeats:
        call()
    return (time.perf_counter() - start) / times


def in_a_loop(call: Call) -> float:
    call()
    return seconds_for(call, 200)


def after_a_pause(pause: float, call: Call) -> float:
    call()
    time.sleep(pause)
    return seconds_for(call, 1)


def to_import(module: str) -> float:
    script = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def row(title: str, rounds: int, ours: Callable[[], float], peers: dict[str, Callable[[], float]]) -> None:
    our_times, *peers_times = zip(*([measure() for measure in (ours, *peers.values())] for _ in range(rounds)))
    cells = dict.fromkeys(["psutil", "loky"], "")
    for peer, times in zip(peers, peers_times):
        low, middle, high = statistics.quantiles((mine / theirs for mine, theirs in zip(our_times, times)), n=4)
        cells[peer] = f"{middle:.2g} ({low:.2g} to {high:.2g}) of {statistics.median(times) * 1e6:.1f} µs"
    print(f"| {title} | {statistics.median(our_times) * 1e6:.2f} µs | {' | '.join(cells.values())} |", flush=True)


print(f"\nPython {platform.python_version()}. Each ratio is the median, with the quartiles.\n")
print(f"| | ours | to psutil {psutil.__version__} | to loky {loky.__version__} |\n| --- | ---: | ---: | ---: |")
row("import", ROUNDS, partial(to_import, "oslimits"), {peer: partial(to_import, peer) for peer in ("psutil", "loky")})
for manner, rounds, measure in (
    ("in a loop", ROUNDS, in_a_loop),
    ("30 ms apart", ROUNDS, partial(after_a_pause, 0.03)),
    # By then the library also looks for a move to another cgroup.
    ("2 s apart", min(ROUNDS, 9), partial(after_a_pause, 2)),
):
    for ours, peers in QUESTIONS.items():
        measures = {peer: partial(measure, call) for peer, call in peers.items()}
        row(f"`{ours.__name__}`, {manner}", rounds, partial(measure, ours), measures)
