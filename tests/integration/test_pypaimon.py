"""Tables that pypaimon wrote."""

import json
import shutil
from decimal import Decimal
from math import inf, nan

import pytest

from tests.support.paimon import run_pypaimon

SCRIPT = """
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pypaimon.schema.data_types import AtomicType
from pypaimon.schema.schema_change import SchemaChange

def write(name, rows, overwrite=False, table=None):
    builder = (table or catalog.get_table(f"default.{name}")).new_batch_write_builder()
    builder = builder.overwrite() if overwrite else builder
    writer = builder.new_write()
    writer.write_arrow(rows)
    builder.new_commit().commit(writer.prepare_commit())
    writer.close()

def create(name, *batches, partition=None, **options):
    options = {key.replace("__", ".").replace("_", "-"): value for key, value in options.items()}
    schema = Schema.from_pyarrow_schema(batches[0].schema, partition_keys=partition, options=options)
    catalog.create_table(f"default.{name}", schema, False)
    for rows in batches:
        write(name, rows)

rows = pa.table({
    "id": pa.array([1, 2, 3], pa.int8()),
    "flag": [True, False, None],
    "x": [float("nan"), 1.5, None],
    "d": pa.array([Decimal("-1.25"), Decimal("3.50"), None], pa.decimal128(25, 2)),
    "s": ["a:b/c", "a text that is longer than sixteen", None],
    "day": [date(1969, 12, 31), date(2025, 3, 1), None],
    "at": [datetime(1969, 12, 31, 23, 59, 59, 5), datetime(2025, 3, 1, 10), None],
    "instant": pa.array([datetime(2025, 3, 1, 10, tzinfo=timezone.utc), None, None], pa.timestamp("ms", "UTC")),
    "clock": pa.array([time(1, 2, 3), None, None], pa.time32("ms")),
    "items": [[1, None], [], None],
    "r": [{"a": 1, "b": "x"}, {"a": None, "b": None}, None],
})
create("plain", rows)
create("described", rows[:2], rows[2:], metadata__stats_mode="full")
create("partitioned", rows, partition=["flag", "day", "at", "s"])
create("in_avro", rows.select(["id", "d", "s", "day"]), file__format="avro")
create("bucketed", pa.table({"id": range(100)}), bucket="8", bucket_key="id")
create("fine", pa.table({"at": pa.array([1, 1999], pa.timestamp("ns"))}), metadata__stats_mode="full")
create("unindexed", pa.table({"id": [1, 3]}), pa.table({"id": [2, 4]}), file_index__bloom_filter__columns="id")
create("changed", pa.table({"id": [1]}), pa.table({"id": [2]}))
catalog.get_table("default.changed").create_tag("two")
write("changed", pa.table({"id": [3]}), overwrite=True)
catalog.alter_table("default.changed", [SchemaChange.rename_column("id", "n")], False)
create("overtaken", pa.table({"id": [1]}))
early = catalog.get_table("default.overtaken")
changes = [SchemaChange.rename_column("id", "n"), SchemaChange.add_column("c", AtomicType("BIGINT"))]
catalog.alter_table("default.overtaken", changes, False)
write("overtaken", pa.table({"n": [2], "c": [5]}))
write("overtaken", pa.table({"id": [3]}), table=early)
moments = pa.table({"id": range(4), "k": pa.array([-1, 1, 1700000001, 2000], pa.timestamp("ns"))})
create("fine_buckets", moments, bucket="16", bucket_key="k")
for name, values in ODD_KEYS.items():
    rows = pa.table({"id": range(len(values)), "k": values, "day": [date(2025, 3, 1)] * len(values)})
    create(name, rows, partition=["k", "day"])
    create(f"{name}_cast", rows, partition=["k", "day"], partition__legacy_name="false")
"""
ODD_KEYS = {
    "floats": [nan, inf, -inf, 1e10],
    "bytes": [b"", b"a/b", b"it's", b"'\"\\", b"\t\n\r\0\x7f\xff"],
    "spaces": ["\xa0", "\x85 \u2007\u202f", "\xa0a"],
}
ROWS = [
    (
        1,
        True,
        "NaN",
        Decimal("-1.25"),
        "a:b/c",
        "1969-12-31",
        "1969-12-31 23:59:59.000005",
        "2025-03-01 10:00:00+00",
        "01:02:03",
        [1, None],
        {"a": 1, "b": "x"},
    ),
    (
        2,
        False,
        "1.5",
        Decimal("3.50"),
        "a text that is longer than sixteen",
        "2025-03-01",
        "2025-03-01 10:00:00",
        None,
        None,
        [],
        {"a": None, "b": None},
    ),
    (3, *[None] * 10),
]
ALL = "SELECT * REPLACE (x::TEXT AS x) FROM {} ORDER BY id"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("pypaimon")
    run_pypaimon(f"from math import inf, nan\nODD_KEYS = {ODD_KEYS!a}\n{SCRIPT}", path)
    return path


@pytest.fixture
def session(folder, skua):
    skua.execute(f"ATTACH '{folder}' AS p (TYPE paimon); USE p")
    return skua


@pytest.mark.parametrize("table", ["plain", "described", "partitioned"])
def test_rows(session, table):
    assert session.rows(ALL.format(table)) == ROWS
    for condition, expected in [
        ("x > 2", 1),
        ("d > 0", 2),
        ("day IS NULL", 3),
        ("\"at\" < '1970-01-01'", 1),
        ("NOT flag", 2),
    ]:
        assert session.rows(f"SELECT id FROM {table} WHERE {condition}") == [(expected,)]


def test_avro(session):
    assert session.rows("SELECT * FROM in_avro ORDER BY id") == [(row[0], *row[3:6]) for row in ROWS]


def test_what_is_skipped(session):
    for query, rows, files in [
        ("SELECT count(*), min(d), max(day) FROM described", [(3, Decimal("-1.25"), "2025-03-01")], 0),
        ("SELECT id FROM partitioned WHERE day = '2025-03-01'", [(2,)], 1),
        ("SELECT id FROM partitioned WHERE year(day) = 2025", [(2,)], 1),
        ("SELECT id FROM bucketed WHERE id = 42", [(42,)], 1),
        ("SELECT count(*) FROM fine WHERE \"at\" > '1970-01-01 00:00:00.000001500'", [(1,)], 1),
    ]:
        assert (session.rows(query), session.totals(query)["files_scanned"]) == (rows, files), query


def test_a_lookup_by_partition_opens_one_file_by_its_clustering(session):
    opened = dict(session.rows('SELECT column_name, average_files_per_lookup FROM "partitioned$clustering"'))
    assert opened["day"] == 1


def test_history(session):
    assert session.rows("SELECT n FROM changed") == [(3,)]
    assert session.rows("SELECT id FROM changed FOR VERSION AS OF 'two' ORDER BY id") == [(1,), (2,)]


def test_a_snapshot_with_files_of_a_later_schema_than_its_own(session):
    assert session.rows("SELECT * FROM overtaken FOR VERSION AS OF 3 ORDER BY id") == [(1,), (2,), (3,)]
    assert session.rows('SELECT schema_id FROM "overtaken$files" FOR VERSION AS OF 3') == [(0,), (1,), (0,)]
    assert session.rows("SELECT * FROM overtaken ORDER BY n") == [(1, None), (2, 5), (3, None)]


def test_a_bucket_key_is_hashed_without_its_nanoseconds(session):
    for number, moment in session.rows("SELECT id, k::TEXT FROM fine_buckets"):
        query = f"SELECT id FROM fine_buckets WHERE k = '{moment}'"
        assert session.rows(query) == [(number,)]
        assert session.totals(query)["files_scanned"] <= 2


@pytest.mark.parametrize("ending", ["", "_cast"])
@pytest.mark.parametrize("name", ODD_KEYS)
def test_folders_that_java_would_name_otherwise(session, name, ending):
    assert session.rows(f"SELECT id FROM {name}{ending} ORDER BY id") == [(at,) for at in range(len(ODD_KEYS[name]))]


def test_folders_as_pypaimon_named_them_before_version_2_1(folder, skua, tmp_path):
    table = shutil.copytree(folder / "default.db" / "partitioned", tmp_path / "t")
    for new, old in [
        ("flag=true/day=-1/*/*", "flag=True/day=1969-12-31/at=1969-12-31 23:59:59.000005/s=a:b/c"),
        ("flag=false/*/*/*", f"flag=False/day=2025-03-01/at=2025-03-01 10:00:00/s={ROWS[1][4]}"),
    ]:
        [found] = table.glob(new)
        (table / old).parent.mkdir(parents=True)
        found.rename(table / old)
    assert skua.rows(ALL.format(f"paimon_scan('{table}')")) == ROWS
    assert skua.rows(ALL.format(f"paimon_scan('{table}')") + " LIMIT 1") == ROWS[:1]


def test_skua_builds_the_indexes_that_the_options_name(session, tmp_path):
    session.execute(f"SET index_location = '{tmp_path}/indexes'; CALL sys.rewrite_file_index('unindexed')")
    query = "SELECT id FROM unindexed WHERE id = 2"
    assert (session.rows(query), session.totals(query)["files_skipped_by_index"]) == ([(2,)], 1)


def test_inner_fields_as_pypaimon_1_numbered_them(folder, skua, tmp_path):
    table = shutil.copytree(folder / "default.db" / "plain", tmp_path / "t")
    schema = json.loads((table / "schema" / "schema-0").read_text())
    for number, field in enumerate(schema["fields"][-1]["type"]["fields"]):
        field["id"] = number
    (table / "schema" / "schema-0").write_text(json.dumps(schema))
    assert skua.rows(ALL.format(f"paimon_scan('{table}')")) == ROWS
    assert skua.rows(f"SELECT r.b, flag FROM paimon_scan('{table}') WHERE r.a = 1") == [("x", True)]


def test_the_buckets_of_pypaimon_1_3_are_not_trusted(folder, skua, tmp_path):
    table = shutil.copytree(folder / "default.db" / "bucketed", tmp_path / "t")
    snapshot = table / "snapshot" / "snapshot-1"
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | {"version": 1}))
    assert skua.totals(f"SELECT id FROM paimon_scan('{table}') WHERE id = 42")["files_scanned"] == 8
