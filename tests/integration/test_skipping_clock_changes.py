"""Around clock changes and the ends of months, functions of time go backwards; no row is lost to their bounds there."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHANGES = [
    ("Europe/Paris", "2010-10-31 01:00"),
    ("Europe/Paris", "2010-03-28 01:00"),
    ("America/St_Johns", "2010-11-07 02:31"),  # from 00:01 back into the day before
    ("Pacific/Apia", "2011-12-30 10:00"),  # a whole day is left out
    ("UTC", "2010-01-30 00:00"),
]
OPERANDS = [
    "tz::TIMESTAMP",
    "tz::DATE",
    "tz::TEXT",
    "ts::TIMESTAMPTZ",
    "ts AT TIME ZONE '{zone}'",
    "date_trunc('day', tz)",
    "date_trunc('hour', tz)",
    "time_bucket('25 minutes', tz, '{zone}')",
    "to_char(tz, 'YYYY-MM-DD HH24:MI')",
    "date_diff('day', TIMESTAMPTZ '2010-01-01', tz)",
    "hour(tz)",
    "tz + INTERVAL '1 day'",
    "date_sub(tz, INTERVAL '1 day')",
    "tz + INTERVAL '1 month'",
    "date_add('month', 1, ts)",
]


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_each_value_is_found(tmp_path, warehouse, connect, zone, change):
    centre = datetime.datetime.fromisoformat(change)
    times = [centre + datetime.timedelta(days=day, minutes=20 * step) for day in (-1, 0, 1) for step in range(-6, 9)]
    rows = pa.table({"ts": pa.array(times, pa.timestamp("us")), "tz": pa.array(times, pa.timestamp("us", "UTC"))})
    pq.write_table(rows, tmp_path / "t.parquet", row_group_size=4, use_dictionary=False)
    skua, reference = connect(warehouse.path, timezone=zone), connect(timezone=zone, reference_mode=True)
    skua.execute("CREATE TABLE t TBLPROPERTIES ('file-index.range-bitmap.columns' = 'ts,tz') AS FROM 't.parquet'")
    for form in OPERANDS:
        operand = f"({form.format(zone=zone)})"
        counts = reference.rows(f"SELECT {operand}::TEXT, count(*) FROM 't.parquet' GROUP BY {operand}")
        for source, counter in [("'t.parquet'", "row_groups_skipped"), ("t", "rows_skipped_by_index")]:
            queries = [f"SELECT count(*) FROM {source} WHERE {operand} = '{value}'" for value, _ in counts]
            assert [skua.value(sql) for sql in queries] == [count for _, count in counts], (operand, source)
            assert (source, form) == ("t", "hour(tz)") or any(skua.totals(sql)[counter] for sql in queries), operand
