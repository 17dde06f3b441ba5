"""Times the port's os.process_cpu_count() beside the stock one, whose whole body is restated here."""

import os
import statistics
import time
import timeit


def stock():
    return len(os.sched_getaffinity(0))


def in_a_loop(call):
    return timeit.timeit(call, number=1000) / 1000


def after_30_ms(call):
    call()
    time.sleep(0.03)
    return timeit.timeit(call, number=1)


print("\n| os.process_cpu_count() | stock | port | ratio |\n| --- | ---: | ---: | ---: |")
for title, measure in ("in a loop", in_a_loop), ("30 ms apart", after_30_ms):
    pairs = [(measure(stock), measure(os.process_cpu_count)) for _ in range(int(os.getenv("ROUNDS", 101)))]
    before, after = (statistics.median(times) * 1e6 for times in zip(*pairs))
    ratio = statistics.median(ours / theirs for theirs, ours in pairs)
    print(f"| {title} | {before:.2f} µs | {after:.2f} µs | {ratio:.2f} |")
