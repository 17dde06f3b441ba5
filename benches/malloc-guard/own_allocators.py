"""Prints what healthy jobs cost under `oslimits run --guard`, as ratios to the same jobs without oslimits.

Runs take turns, ROUNDS times. The Python that runs this needs pandas and pyarrow.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
GUARDED = [str(BENCHES.parents[1] / "target/release/oslimits"), "run", "--guard", "--memory", "4g", "--"]
ROUNDS = int(os.environ.get("ROUNDS", 15))


def cost(command: list[str]) -> tuple[float, int]:
    """Its CPU time and its peak resident size."""
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command} ended with {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def compare(name: str, command: list[str], launcher: list[str]) -> None:
    times, peaks = [], []
    for turn in range(ROUNDS):
        order = 1 if turn % 2 else -1
        alone, launched = [cost(each) for each in [command, launcher + command][::order]][::order]
        times.append(launched[0] / alone[0])
        peaks.append(launched[1] / alone[1])
    low, median, high = statistics.quantiles(times)
    print(f"| {name} | {median:.2f} | {low:.2f} to {high:.2f} | {statistics.median(peaks):.2f} |", flush=True)


print("\n| with the guard, to without | CPU time | its quartiles | peak memory |\n| --- | ---: | ---: | ---: |")
with tempfile.TemporaryDirectory() as folder:
    arrow = [sys.executable, str(BENCHES / "arrow_jobs.py"), folder]
    subprocess.run([*arrow, "prepare"], check=True)
    for job in "read_parquet", "read_csv", "group_and_join", "strings", "arithmetic", "small_batches", "whole_columns":
        compare(f"Arrow, {job}", [*arrow, job], GUARDED)
for job in "objects", "json", "text":
    php = ["php", "-n", "-d", "memory_limit=-1", str(BENCHES / "jobs.php"), job]
    compare(f"PHP, {job}", php, GUARDED)
    compare("the same with USE_ZEND_ALLOC=0", php, ["env", "USE_ZEND_ALLOC=0", *GUARDED])
