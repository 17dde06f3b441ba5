"""Prints os.cpu_count() and os.process_cpu_count(), or what the function that is named returns."""

import os
import sys
import threading


def pools():
    """The sizes of the default pools. compileall's is a ProcessPoolExecutor."""
    import concurrent.futures
    import multiprocessing

    with multiprocessing.Pool():
        workers = len(multiprocessing.active_children())
    with concurrent.futures.ProcessPoolExecutor() as processes, concurrent.futures.ThreadPoolExecutor() as threads:
        return workers, processes._max_workers, threads._max_workers


def masks():
    """The count in a thread that has just pinned itself to 3 CPUs and then to 1, and then in the main thread."""
    counts = []

    def pin():
        for cpus in 3, 1:
            os.sched_setaffinity(0, range(cpus))
            counts.append(os.process_cpu_count())

    thread = threading.Thread(target=pin)
    thread.start()
    thread.join()
    return *counts, os.process_cpu_count()


print(*(globals()[sys.argv[1]]() if sys.argv[1:] else (os.cpu_count(), os.process_cpu_count())))
