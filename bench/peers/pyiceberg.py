"""PyIceberg. It has no SQL, so a query is JSON: the table's `metadata` file, a `filter` and the `columns`."""

import json
import os

import pyarrow as pa

from bench.peers.opening import REQUESTS_AT_ONCE, Opened, Opening


def open_peer(opening: Opening) -> Opened:
    if opening.access:
        os.environ["PYICEBERG_MAX_WORKERS"] = str(REQUESTS_AT_ONCE)
    import pyiceberg.io.pyarrow  # or the first query would pay for the import
    from pyiceberg.table import StaticTable

    def run(text: str) -> pa.Table:
        query = json.loads(text)
        table = StaticTable.from_metadata(query["metadata"], opening.access.pyiceberg() if opening.access else {})
        return table.scan(query["filter"], tuple(query["columns"])).to_arrow()

    return Opened(pyiceberg.__version__, run)
