"""Version 3's timestamps in nanoseconds keep their digits, and prune by bounds and by every transform."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.transforms import parse_transform
from pyiceberg.types import TimestampType

from tests.support import iceberg_files as files

NANOS = {"1969-12-31 23:59:59.999999999": -1, "2024-01-01 00:00:00.000000001": 1_704_067_200_000_000_001}


@pytest.mark.parametrize("transform", [None, "identity", "year", "month", "day", "hour", "bucket[64]"])
def test_digits_are_kept_and_files_are_skipped(warehouse, skua, rows, tmp_path, transform):
    # PyIceberg cannot write the type, so it is given one that it stores alike.
    empty = pa.schema({"ts": pa.int64() if transform == "identity" else pa.timestamp("us")}).empty_table()
    table = warehouse.create("t", empty, partition_by=transform and {"ts": transform})
    schema = pa.schema([pa.field("ts", pa.timestamp("ns"), metadata={"PARQUET:field_id": "1"})])
    for nanos in NANOS.values():
        path = tmp_path / f"{nanos}.parquet"
        pq.write_table(pa.table([[nanos]], schema=schema), path)
        bounds = {1: nanos.to_bytes(8, "little", signed=True)}
        if transform is None:
            entry = files.describe_file(table, path, lower_bounds=bounds, upper_bounds=bounds)
        else:
            source = nanos if transform == "identity" else nanos // 1000
            entry = files.describe_file(table, path, [parse_transform(transform).transform(TimestampType())(source)])
        files.append_files(table, entry)
    with files.edited_metadata(table) as metadata:
        metadata["format-version"] = 3
        fields = metadata["schemas"][-1]["fields"]
        fields[0]["type"] = "timestamp_ns"
        default = "2017-11-16T22:31:08.123456789+00:00"
        fields.append({"id": 9, "name": "z", "type": "timestamptz_ns", "required": False, "initial-default": default})
    for text in NANOS:
        assert rows(f"SELECT * FROM t WHERE ts = '{text}'") == [(text, "2017-11-16 22:31:08.123456789+00")]
        assert skua.totals(f"SELECT * FROM t WHERE ts = '{text}'")["files_scanned"] == 1
    assert rows("SELECT count(*) FROM t WHERE ts = TIMESTAMP '2024-01-01'") == [(0,)]
    for condition in ["ts > DATE '2024-01-01'", "ts::DATE = '2024-01-01'", "ts > least(now(), '2024-01-01')"]:
        assert rows(f"SELECT year(ts) FROM t WHERE {condition}") == [(2024,)]
        if transform != "bucket[64]":
            assert skua.totals(f"SELECT ts FROM t WHERE {condition}")["files_scanned"] == 1, condition
