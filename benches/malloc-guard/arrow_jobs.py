"""arrow_jobs.py FOLDER JOB: one healthy job for Arrow and pandas. The job "prepare" writes the others' files."""

import sys

import numpy
import pandas
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

ROWS = 2_000_000
folder, job = sys.argv[1:]
parquet, csv, long = f"{folder}/sales.parquet", f"{folder}/sales.csv", f"{folder}/long.parquet"

if job == "prepare":
    random = numpy.random.default_rng(1)
    customers = pyarrow.array(random.integers(0, 100_000, ROWS))
    sales = pyarrow.table({"customer": customers, "name": customers.cast("string"), "price": random.random(ROWS)})
    pyarrow.parquet.write_table(sales, parquet, row_group_size=100_000)
    pyarrow.csv.write_csv(sales, csv)
    pyarrow.parquet.write_table(pyarrow.table({name: pyarrow.repeat(1.5, 12 * ROWS) for name in "abcd"}), long)
elif job == "read_parquet":
    for _ in range(10):
        pandas.read_parquet(parquet)
elif job == "read_csv":
    for _ in range(5):
        pyarrow.csv.read_csv(csv)
elif job == "group_and_join":
    sales = pyarrow.parquet.read_table(parquet)
    for _ in range(3):
        sales.join(sales.group_by("name").aggregate([("price", "sum")]), "name")
elif job == "strings":
    names = pandas.read_parquet(parquet)["name"]
    for _ in range(5):
        (names.str.upper() + "-" + names).str.len().sum()
elif job == "arithmetic":
    prices = pyarrow.parquet.read_table(parquet)["price"].combine_chunks()
    for _ in range(100):
        pyarrow.compute.add(pyarrow.compute.multiply(prices, prices), prices)
elif job == "small_batches":
    for _ in range(3):
        for batch in pyarrow.parquet.ParquetFile(parquet).iter_batches(1000):
            batch.filter(pyarrow.compute.greater(batch["price"], 0.5))
elif job == "whole_columns":
    pyarrow.parquet.ParquetFile(long).read()
else:
    sys.exit(f"no such job: {job}")
