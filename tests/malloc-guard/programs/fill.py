"""fill.py KIND ROUNDS [MIB]: fills memory until MemoryError or up to MIB, frees it, and starts again.

Each round prints how it ended, and the process's anonymous memory then in KiB.
If FOUR_MEET_IN names an empty folder, it starts to fill only once four processes have met there.
"""

import os
import sys
import threading
import time
import traceback
from typing import Any, Callable

kind, rounds = sys.argv[1], int(sys.argv[2])
enough = int(sys.argv[3]) << 10 if len(sys.argv) > 3 else None


def resident() -> int:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon"))


def maker() -> Callable[[], Any]:
    """Each call of the result takes about 1 MiB at most."""
    if kind == "large":
        return lambda: b"x" * 1000000
    if kind in ("numpy", "zeros"):
        import numpy

        return lambda: (numpy.ones if kind == "numpy" else numpy.zeros)(125000)
    if kind == "medium":
        return lambda: [b"x" * (2000 + n) for n in range(100)]
    return lambda: [(n, str(n)) for n in range(1000, 3000)]


def fill(make: Callable[[], Any], held: list[Any], endings: list[str]) -> None:
    try:
        while enough is None or resident() < enough:
            held.append(make())
        endings.append("fitted")
    except MemoryError:
        # As a program that logs it does.
        assert "MemoryError" in traceback.format_exc()
        endings.append("caught")


make = maker()
# A process that is still importing when the others have filled the memory cannot catch its error.
if folder := os.environ.get("FOUR_MEET_IN"):
    os.mkdir(f"{folder}/{os.getpid()}")
    while len(os.listdir(folder)) < 4:
        time.sleep(0.01)
for _ in range(rounds):
    held: list[Any] = []
    endings: list[str] = []
    if kind == "threads":
        # So that the others go on filling while one handles its error, however fast the machine is.
        sys.setswitchinterval(0.0002)
        start = threading.Barrier(8)

        def work() -> None:
            start.wait()
            fill(make, held, endings)

        threads = [threading.Thread(target=work) for _ in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert len(endings) == 8
    else:
        fill(make, held, endings)
    if kind == "zeros":
        for array in held:
            array.fill(1)
    print(min(endings), resident(), flush=True)
    held.clear()
