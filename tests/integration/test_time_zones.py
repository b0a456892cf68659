"""The zone database, and what a zone other than UTC must not change: files, caches and skipping."""

import itertools
import struct
import zoneinfo
from datetime import datetime, timedelta, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
NEW_YORK = "America/New_York"


def tzif(changes=(), states=((0, 0),), footer="", text=b"AAA\0", leaps=0, claimed_changes=None):
    """A file of version 2. A change is (time, state), and a state (offset, place of its abbreviation)."""

    def header(*counts):
        return b"TZif2" + bytes(15) + struct.pack(">6L", 0, 0, *counts)

    body = b"".join(struct.pack(">q", time) for time, _ in changes) + bytes(state for _, state in changes)
    body += b"".join(struct.pack(">lBB", offset, 0, place) for offset, place in states) + text + bytes(12 * leaps)
    counts = (leaps, claimed_changes or len(changes), len(states), len(text))
    return header(0, 0, 1, 1) + bytes(7) + header(*counts) + body + f"\n{footer}\n".encode()


@pytest.fixture
def database(tmp_path):
    (tmp_path / "zones").mkdir()
    return tmp_path / "zones"


@pytest.fixture
def own(connect, warehouse, database):
    """A session with `database` as its zones."""
    return connect(warehouse.path, env={"TZDIR": str(database)})


def offsets(session, zone_names, first, last, step):
    listed = ", ".join(f"('{name}')" for name in zone_names)
    return session.rows(f"""
        SELECT zone, s, (epoch(to_timestamp(s) AT TIME ZONE zone) - s)::int
        FROM (VALUES {listed}) AS z(zone), generate_series({first}, {last}, {step}) AS g(s)""")


def test_every_zone_of_the_system_agrees_with_python(connect, warehouse):
    names = sorted(zoneinfo.available_timezones() - {"localtime", "CET", "MET", "EET", "WET"})  # also abbreviations
    zones = {name: zoneinfo.ZoneInfo(name) for name in names}
    rows = offsets(connect(warehouse.path, threads=4), names, -3 * 10**9, 5 * 10**9, 100_000_007)
    assert len(rows) == 80 * len(names) > 30_000
    for name, seconds, offset in rows:
        assert (EPOCH + timedelta(seconds=seconds)).astimezone(zones[name]).utcoffset().total_seconds() == offset, name


@pytest.mark.parametrize(
    ("footer", "summer", "winter", "changes"),
    [
        ("EST5EDT,M3.2.0,M11.1.0", -4, -5, ["2024-03-10 07", "2024-11-03 06"]),
        ("<+10>-10<+11>,M10.1.0,M4.1.0/3", 11, 10, ["2024-10-05 16", "2024-04-06 16"]),
        ("<-02>2<-01>,M3.5.0/-1,M10.5.0/0", -1, -2, ["2024-03-31 01", "2024-10-27 01"]),
        ("AAA0BBB-2,J60/50,300/0", 2, 0, ["2024-03-03 02", "2024-10-26 22"]),
        ("AAA0BBB,M2.5.4,M12.5.2", 1, 0, ["2024-02-29 02", "2024-12-31 01"]),
    ],
)
def test_the_footer_rules_after_the_last_change(own, database, footer, summer, winter, changes):
    (database / "Made_Up").write_bytes(tzif([(0, 1)], [(60, 0), (3600 * winter, 0)], footer))
    start, end = (int(datetime.fromisoformat(f"{change}:00+00:00").timestamp()) for change in changes)
    for time, before, after in [(start, winter, summer), (end, summer, winter)]:
        assert sorted(offsets(own, ["made_up"], time - 1, time, 1)) == [
            ("made_up", time - 1, 3600 * before),
            ("made_up", time, 3600 * after),
        ]
    assert offsets(own, ["made_up"], -1, -1, 1) == [("made_up", -1, 60)]


def test_summer_may_last_all_year(own, database):
    (database / "Summer").write_bytes(tzif(footer="EST5EDT,0/0,J365/25"))
    assert {offset for *_, offset in offsets(own, ["Summer"], 1_703_980_800, 1_704_153_600, 1800)} == {-4 * 3600}


@pytest.mark.parametrize(
    "contents",
    [
        tzif([(0, 0)])[:-9],
        tzif(claimed_changes=2**32 - 1),
        tzif([(0, 1)]),
        tzif([(5, 0), (5, 0)]),
        tzif(states=[]),
        tzif(states=[(86400, 0)]),
        tzif(states=[(0, 4)]),
        tzif(footer="EST5EDT,M13.1.0,M1.1.0"),
    ],
    ids=["cut", "count", "state", "order", "no-state", "offset", "abbreviation", "footer"],
)
def test_a_damaged_file_is_an_error(own, database, contents):
    (database / "Bad").write_bytes(contents)
    error = own.error("SET TIME ZONE 'bad'")
    assert (error.sqlstate, error.message) == ("XX001", 'the file of time zone "Bad" is damaged')
    assert own.value("SHOW timezone") == "UTC"


def test_leap_seconds_are_refused(own, database):
    (database / "Leaping").write_bytes(tzif(leaps=1))
    assert "counts leap seconds" in own.error("SET TIME ZONE 'Leaping'").message


def test_no_name_leaves_the_folder(own, database, tmp_path):
    outside = tmp_path / "zones-beside"
    outside.mkdir()
    for folder in (outside, database):
        (folder / "Real").write_bytes(tzif(states=[(3600, 0)]))
    (database / "Inside").symlink_to("Real")
    (database / "Link").symlink_to(outside / "Real")
    (database / "Folder").symlink_to(outside)
    for name in ["../zones-beside/Real", str(outside / "Real"), "/Real", "Link", "Folder/Real", "Real/", "", "x" * 500]:
        assert own.error(f"SELECT now() AT TIME ZONE '{name}'").sqlstate == "22023", name
    assert own.value("SELECT TIMESTAMPTZ 'epoch' AT TIME ZONE 'inside'") == "1970-01-01 01:00:00"


def test_a_zone_is_read_once(own, database):
    (database / "Once").write_bytes(tzif(states=[(3600, 0)]))
    own.execute("SET TIME ZONE 'Once'")
    (database / "Once").unlink()
    assert own.value("SELECT TIMESTAMPTZ 'epoch'") == "1970-01-01 01:00:00+01"


def test_offsets_need_no_database(own, database):
    database.rmdir()
    assert own.value("SELECT TIMESTAMPTZ '2024-01-01 00:00 PST' AT TIME ZONE 'Etc/UTC'") == "2024-01-01 08:00:00"
    assert "install tzdata" in own.error(f"SET TIME ZONE '{NEW_YORK}'").hint


@pytest.mark.parametrize("output", ["table", "csv", "markdown", "json", "jsonl"])
def test_every_format_shows_the_zone(run_skua, output):
    query = "SELECT t, [t] FROM (VALUES (TIMESTAMPTZ '2024-07-01 12:00Z')) AS v(t)"
    result = run_skua("--format", output, "--set", "timezone=Asia/Kolkata", "-c", query)
    assert result.stdout.count("2024-07-01 17:30:00+05:30") == 2


def test_files_and_caches_do_not_depend_on_the_zone(connect, warehouse, tmp_path):
    noon = datetime(2024, 7, 1, 12)
    (tmp_path / "t.csv").write_text("t\n2024-07-01 12:00:00\n2024-07-01 12:00\n2024-07-01 14:00+02\n")
    (tmp_path / "t.jsonl").write_text('{"t": "2024-07-01T12:00:00"}\n')
    for name, zone in [("a", "UTC"), ("b", None)]:
        pq.write_table(pa.table({"t": pa.array([noon], pa.timestamp("us", zone))}), tmp_path / f"{name}.parquet")
    sources = [
        f"read_csv('{tmp_path}/t.csv', types => {{'t': 'TIMESTAMPTZ'}})",
        f"read_json('{tmp_path}/t.jsonl', types => {{'t': 'TIMESTAMPTZ'}})",
        f"read_parquet(['{tmp_path}/a.parquet', '{tmp_path}/b.parquet'], union_by_name => true)",
    ]
    session = connect(warehouse.path, data_cache_enabled=True)
    for zone, source in itertools.product([NEW_YORK, "UTC", "Asia/Tokyo"], sources):
        session.execute(f"SET TIME ZONE '{zone}'")
        assert session.rows(f"SELECT DISTINCT t AT TIME ZONE 'UTC' FROM {source}") == [("2024-07-01 12:00:00",)], source


@pytest.fixture
def hours(warehouse):
    """Each half hour of the nine days around New York's autumn change, in a file for each day in UTC."""
    times = [datetime(2024, 10, 30) + timedelta(minutes=30 * n) for n in range(9 * 48)]
    columns = {"instant": pa.array(times, pa.timestamp("us", "UTC")), "local": times, "day": [t.date() for t in times]}
    warehouse.create("t", pa.table(columns), partition_by={"instant": "day"})


@pytest.mark.parametrize("zone", [NEW_YORK, "Pacific/Kiritimati", "-23.5"])
def test_skipping_keeps_the_answers(hours, connect, warehouse, zone):
    fast, plain = (connect(warehouse.path, timezone=zone, reference_mode=mode) for mode in (False, True))
    operands = ["instant", "local", "day", "instant::date", "instant::timestamp", "local::timestamptz"]
    operands += ["instant AT TIME ZONE 'Asia/Tokyo'", "local AT TIME ZONE 'Pacific/Pago_Pago'"]
    constants = ["DATE '2024-11-03'", "TIMESTAMP '2024-11-03 01:30'", "TIMESTAMPTZ '2024-11-03 05:30Z'", "'2024-11-04'"]
    for operand, op, constant in itertools.product(operands, ["=", "<", ">="], constants):
        query = f"SELECT count(*), min(instant), max(instant) FROM t WHERE {operand} {op} {constant}"
        assert fast.rows(query) == plain.rows(query), query


def test_a_zone_still_skips(hours, skua):
    skua.execute(f"SET TIME ZONE '{NEW_YORK}'")
    for condition, rows, files in [
        ("instant >= DATE '2024-11-03' AND instant < DATE '2024-11-04'", 50, 2),
        ("instant::date = '2024-11-03'", 50, 2),
        ("(instant AT TIME ZONE 'Asia/Tokyo')::date = '2024-11-03'", 48, 2),
        ("local = TIMESTAMPTZ '2024-11-03 06:30Z'", 1, 1),
    ]:
        query = f"SELECT count(*) FROM t WHERE {condition}"
        assert (skua.value(query), skua.totals(query)["files_scanned"]) == (rows, files), condition
