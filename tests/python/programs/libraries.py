"""python_libraries.py sizes: prints how many threads each library would start, and the MiB that some see.

python_libraries.py LIBRARY MIB: makes it hold so much, and prints "fitted", or "caught" after its error.
"""

import os
import sys


def sizes():
    import duckdb
    import joblib
    import polars
    import psutil
    import pyarrow
    import sklearn.cluster  # noqa: F401, as it loads OpenBLAS and OpenMP
    import threadpoolctl

    pools = {pool["user_api"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    for name, size in {
        "os": os.process_cpu_count(),
        "blas": pools["blas"],
        "openmp": pools["openmp"],
        "arrow": pyarrow.cpu_count(),
        "polars": polars.thread_pool_size(),
        "duckdb": duckdb.sql("select current_setting('threads')").fetchone()[0],
        "joblib": joblib.cpu_count(),
        "psutil": psutil.virtual_memory().total >> 20,
    }.items():
        print(name, size)


def fill_python(mebibytes):
    return [bytes(200) + b"%d" % number for number in range(mebibytes << 12)]


def fill_sklearn(mebibytes):
    import numpy
    from sklearn.metrics import pairwise_distances
    return pairwise_distances(numpy.ones((int((mebibytes << 17) ** 0.5), 2)))


def fill_polars(mebibytes):
    import polars
    return [polars.int_range(1 << 20, eager=True) for _ in range(mebibytes // 8)]


def fill_duckdb(mebibytes):
    import duckdb
    try:
        duckdb.sql(f"select len(list(range)) from range({mebibytes << 17})").fetchall()
    except duckdb.OutOfMemoryException as error:
        raise MemoryError from error


if sys.argv[1] == "sizes":
    sizes()
else:
    try:
        globals()[f"fill_{sys.argv[1]}"](int(sys.argv[2]))
        print("fitted")
    except MemoryError:
        print("caught")
