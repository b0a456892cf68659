"""A PyIceberg process that appends to `default.t`. Its argument is the catalog's properties, as JSON.

It prints a line when it is ready. Then each line that it reads is a JSON list of rows, which it answers once they are
committed.
"""

import json
import random
import sys
import time

import pyarrow as pa
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import CommitFailedException


def append(catalog, rows):
    while True:
        table = catalog.load_table("default.t")
        try:
            return table.append(pa.Table.from_pylist(rows, table.schema().as_arrow()))
        except CommitFailedException:
            time.sleep(random.uniform(0, 0.05))


def main():
    with load_catalog("default", **json.loads(sys.argv[1])) as catalog:
        print("ready", flush=True)
        for line in sys.stdin:
            append(catalog, json.loads(line))
            print("committed", flush=True)


if __name__ == "__main__":
    main()
