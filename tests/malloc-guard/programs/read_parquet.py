"""read_parquet.py pyarrow|pandas FILE: reads it, and prints its number of rows, or "caught" after a MemoryError.

read_parquet.py write FILE MIB: writes a small file that expands to so much.
"""

import sys

import pyarrow
import pyarrow.parquet

action, path = sys.argv[1:3]
if action == "write":
    table = pyarrow.table({name: pyarrow.repeat(1.5, 1 << 19) for name in "abcd"})
    with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
        for _ in range((int(sys.argv[3]) << 20) // table.nbytes):
            writer.write_table(table)
    sys.exit()
if action == "pandas":
    import pandas
try:
    print(len(pandas.read_parquet(path) if action == "pandas" else pyarrow.parquet.ParquetFile(path).read()))
except MemoryError:
    print("caught")
