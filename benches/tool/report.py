#!/usr/bin/python3
"""Prints the CPU time that `oslimits run --report` takes for itself beside jobs of several shapes."""

import os
import sys
import time

SECONDS = 20
FORKS = """
import os, time
held = bytearray(b"x") * (%d << 20)
for _ in range(%d):
    if not os.fork():
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            b"y" * (40 << 20 if %d else 1)
            time.sleep(0.2)
        os._exit(0)
time.sleep(SECONDS)
"""
THREADS = """
import threading, time
for _ in range(500):
    threading.Thread(target=time.sleep, args=(SECONDS,)).start()
"""
JOBS = {
    "one process that sleeps": "import time; time.sleep(SECONDS)",
    "500 threads": THREADS,
    "200 idle forks": FORKS % (10, 200, False),
    "4 busy forks of 2 GiB": FORKS % (2048, 4, True),
    "many short processes": "import os; os.system(f'timeout {SECONDS} sh -c \"while :; do env true; done\"')",
}


def own_share(job: str, crowd: list[str]) -> float:
    """The tool's CPU time, which it still shows as a zombie, as a part of the time that passed."""
    command = ["target/release/oslimits", "run", "--report=/dev/null", sys.executable, "-c", job]
    started = time.monotonic()
    tool = os.posix_spawnp((crowd + command)[0], crowd + command, os.environ)
    os.waitid(os.P_PID, tool, os.WEXITED | os.WNOWAIT)
    elapsed = time.monotonic() - started
    with open(f"/proc/{tool}/schedstat") as counts:
        nanoseconds = int(counts.read().split()[0])
    os.waitpid(tool, 0)
    return nanoseconds / 1e9 / elapsed


def main() -> None:
    # Many other processes in its cgroup make the tool go by the job's processes alone.
    neighbours = ["sh", "-c", f'for _ in $(seq 10); do (sleep {SECONDS} &); done; exec "$@"', "-"]
    print(f"{'% of a CPU; the target is under 1':40}{'as started':>12}{'beside others':>15}")
    for name, job in JOBS.items():
        shares = [100 * own_share(f"SECONDS = {SECONDS}\n{job}", crowd) for crowd in ([], neighbours)]
        print(f"{name:40}{shares[0]:12.2f}{shares[1]:15.2f}", flush=True)


main()
