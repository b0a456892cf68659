"""sys.expire_snapshots: what it keeps, and that it deletes exactly what nothing needs."""

import shutil
import time
from contextlib import closing

import pytest

from harness.client import StatementError
from harness.faults import Gather, Respond, Stall
from tests.support.attaching import attach, ids
from tests.support.iceberg_files import (
    append_files,
    data_files,
    describe_file,
    edited_metadata,
    local,
    manifest_list,
    manifests,
    metadata_file,
)
from tests.support.maintenance import (
    DAY_SECONDS,
    EVERYTHING,
    contents,
    needed_files,
    plant,
    reached,
    snapshot_ids,
    stored_files,
)
from tests.support.terminal import CTRL_C, Terminal

DAY_MS = DAY_SECONDS * 1000
EXPIRE_ALL = f"CALL sys.expire_snapshots('t', {EVERYTHING})"


def rewritten(warehouse, **properties):
    """Snapshots with the rows [1], [1, 2], [2] and [2, 3]."""
    table = warehouse.create("t", ids(1), ids(2), properties=properties)
    table.delete("id = 1")
    table.append(ids(3))
    return table


def test_it_deletes_what_only_expired_snapshots_reached(warehouse, connect, mode):
    table = rewritten(warehouse)
    stranger = plant(local(table.location()) / "data" / "stranger.parquet")
    skua = connect(warehouse.path, **mode)
    assert skua.rows("CALL sys.expire_snapshots('t')") == [(0,) * 6]
    assert len(snapshot_ids(table)) == 4
    before = stored_files(table)
    result = skua.execute(EXPIRE_ALL)
    gone = [path.name for path in before - stored_files(table)]
    assert dict(zip(result.names, result.rows[0], strict=True)) == {
        "deleted_data_files_count": 1,
        "deleted_position_delete_files_count": 0,
        "deleted_equality_delete_files_count": 0,
        "deleted_manifest_files_count": len(gone) - 4,
        "deleted_manifest_lists_count": 3,
        "deleted_statistics_files_count": 0,
    }
    assert stored_files(table) == needed_files(table) | {stranger}
    assert list(contents(table).values()) == [[2, 3]]
    table.append(ids(4))
    assert skua.value("SELECT sum(id) FROM t") == 9


@pytest.mark.parametrize(
    ("arguments", "properties", "refs", "kept", "kept_refs"),
    [
        ("", {}, {}, [2, 3, 4], []),
        (", retain_last => 4", {}, {}, [1, 2, 3, 4], []),
        (", now() - INTERVAL '3' DAY", {}, {}, [3, 4], []),
        ("", {"max-snapshot-age-ms": DAY_MS}, {}, [4], []),
        ("", {"max-snapshot-age-ms": 0, "min-snapshots-to-keep": 2}, {}, [3, 4], []),
        (", now(), 1", {"max-snapshot-age-ms": 99 * DAY_MS, "min-snapshots-to-keep": 9}, {}, [4], []),
        (", now()", {}, {"main": (4, "branch", {"min-snapshots-to-keep": 3})}, [2, 3, 4], []),
        (", now()", {}, {"b": (2, "branch", {"max-snapshot-age-ms": 7 * DAY_MS})}, [1, 2, 4], ["b"]),
        (", now(), 2", {}, {"tag": (1, "tag", {})}, [1, 3, 4], ["tag"]),
        ("", {}, {"old": (0, "tag", {"max-ref-age-ms": DAY_MS}), "b": (1, "branch", {})}, [1, 2, 3, 4], ["b"]),
        (
            "",
            {"max-ref-age-ms": 0},
            {"a": (3, "tag", {}), "b": (0, "tag", {"max-ref-age-ms": 10**18})},
            [0, 2, 3, 4],
            ["b"],
        ),
        (", now() - INTERVAL '1' DAY", {}, {"main": (1, "branch", {})}, [1, 4], []),
        (", snapshot_ids => ARRAY({3})", {}, {}, [0, 1, 2, 4], []),
        (", snapshot_ids => [{3}], retain_last => 1", {}, {}, [2, 4], []),
    ],
)
def test_the_retention_policy(warehouse, skua, arguments, properties, refs, kept, kept_refs):
    """The snapshots are 8, 6, 4, 2 and 0 days old."""
    properties = {f"history.expire.{name}": str(value) for name, value in properties.items()}
    table = warehouse.create("t", *map(ids, range(5)), properties=properties)
    made = snapshot_ids(table)
    with edited_metadata(table) as metadata:
        for index, snapshot in enumerate(metadata["snapshots"]):
            snapshot["timestamp-ms"] = int(time.time() * 1000) - (8 - 2 * index) * DAY_MS - 1000
        for name, (index, kind, settings) in refs.items():
            metadata["refs"][name] = {"snapshot-id": made[index], "type": kind, **settings}
        metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"]
    skua.execute(f"CALL sys.expire_snapshots('t'{arguments.format(*made)})")
    assert contents(table) == {made[index]: list(range(index + 1)) for index in kept}
    assert sorted(table.refs()) == sorted([*kept_refs, "main"])
    assert stored_files(table) == needed_files(table)


def test_bad_requests_change_nothing(warehouse, skua):
    table = rewritten(warehouse, **{"history.expire.max-snapshot-age-ms": "soon"})
    made = snapshot_ids(table)
    table.manage_snapshots().create_tag(made[0], "first").commit()
    before = stored_files(table)
    call = "CALL sys.expire_snapshots('t', snapshot_ids => [{}, {}])".format
    assert 'because tag "first" is at it' in skua.error(call(made[1], made[0])).message
    assert 'because branch "main" is at it' in skua.error(call(made[1], made[3])).message
    assert skua.error(call(made[1], 5)).message == "snapshot 5 does not exist"
    assert "max-snapshot-age-ms" in skua.error("CALL sys.expire_snapshots('t')").message
    assert stored_files(table) == before


def test_a_table_without_snapshots_or_of_version_1(warehouse, skua):
    warehouse.create("empty", ids())
    assert skua.rows(f"CALL sys.expire_snapshots('empty', {EVERYTHING})") == [(0,) * 6]
    table = rewritten(warehouse, **{"format-version": "1"})
    with edited_metadata(table) as metadata:
        del metadata["refs"]
    assert skua.rows(EXPIRE_ALL)[0][0] == 1
    assert list(contents(table).values()) == [[2, 3]]


def test_without_gc_it_deletes_nothing(warehouse, run_skua):
    table = rewritten(warehouse, **{"gc.enabled": "false"})
    before = stored_files(table)
    done = run_skua("-w", warehouse.path, "-c", EXPIRE_ALL)
    assert (done.returncode, "no file was deleted" in done.stderr, "gc.enabled" in done.stderr) == (0, True, True)
    assert len(snapshot_ids(table)) == 1
    assert before <= stored_files(table)


@pytest.mark.parametrize("spelling", ["{path}", "file:{path}", "{folder}//{name}", "{link}/{name}", "{alias}"])
def test_a_file_that_is_added_again_by_another_spelling_stays(warehouse, skua, tmp_path, spelling):
    table = warehouse.create("t", ids(1))
    [path] = data_files(table)
    (tmp_path / "link").symlink_to(path.parent)
    (tmp_path / "alias.parquet").symlink_to(path)
    table.delete()
    spelled = spelling.format(
        path=path, folder=path.parent, name=path.name, link=tmp_path / "link", alias=tmp_path / "alias.parquet"
    )
    append_files(table, describe_file(table, path, file_path=spelled))
    assert skua.rows(EXPIRE_ALL)[0][0] == 0
    assert skua.value("FROM t") == 1


@pytest.mark.parametrize("victim", [lambda table: manifests(table)[0], manifest_list])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_an_unreadable_file_of_a_kept_snapshot_stops_all_deleting(warehouse, skua, victim, harm):
    table = warehouse.create("t", ids(1), ids(2))
    table.manage_snapshots().create_tag(snapshot_ids(table)[1], "kept").commit()
    damaged = victim(table.refresh())
    table.overwrite(ids(3))
    harm(damaged)
    before = stored_files(table)
    message = skua.error(EXPIRE_ALL).message
    assert message.startswith("the snapshots have expired, but no file was deleted")
    assert damaged.name in message
    assert before <= stored_files(table)


def test_what_an_expired_snapshot_has_lost_is_passed_over(warehouse, run_skua):
    table = rewritten(warehouse)
    lists = [local(snapshot.manifest_list) for snapshot in table.snapshots()]
    lists[0].unlink()
    lists[2].write_bytes(b"damaged")
    done = run_skua("-w", warehouse.path, "-c", EXPIRE_ALL)
    assert (done.returncode, "some files may be left" in done.stderr) == (0, True)
    assert [path.name.endswith("-m0.avro") for path in stored_files(table) - needed_files(table)] == [True]
    assert list(contents(table).values()) == [[2, 3]]


def test_a_copy_does_not_delete_the_originals_files(warehouse, skua, tmp_path):
    table = rewritten(warehouse)
    copy = warehouse.catalog.register_table("default.copy", str(shutil.copy(metadata_file(table), tmp_path)))
    before = stored_files(table)
    assert "may be a copy" in skua.error("CALL sys.remove_orphan_files('copy')").message
    assert skua.rows(f"CALL sys.expire_snapshots('copy', {EVERYTHING})") == [(0,) * 6]
    assert len(snapshot_ids(copy)) == 1
    assert before <= stored_files(table)


def test_statistics_go_with_their_snapshot_unless_they_are_shared(warehouse, skua):
    table = warehouse.create("t", ids(1), ids(2), ids(3))
    own, shared, partitions = (plant(metadata_file(table).with_name(name)) for name in ("a.stats", "b.stats", "c"))
    described = {"file-size-in-bytes": 1, "file-footer-size-in-bytes": 1, "blob-metadata": []}
    made = snapshot_ids(table)
    with edited_metadata(table) as metadata:
        metadata["statistics"] = [
            {"snapshot-id": at, "statistics-path": str(path), **described}
            for at, path in zip(made, (own, shared, shared), strict=True)
        ]
        metadata["partition-statistics"] = [
            {"snapshot-id": made[0], "statistics-path": str(partitions), "file-size-in-bytes": 1}
        ]
    assert skua.rows(EXPIRE_ALL)[0][5] == 2
    assert [path.exists() for path in (own, shared, partitions)] == [False, True, False]
    assert stored_files(table) == needed_files(table)


def test_on_s3_each_manifest_is_read_once_and_side_by_side(s3_warehouse, bucket, proxy, connect_s3):
    table = rewritten(s3_warehouse)
    proxy.inject(Gather(2), "GET", r"-m\d+\.avro$")
    assert connect_s3(s3_warehouse.path, metadata_cache_enabled=False).rows(EXPIRE_ALL)[0][0] == 1
    read = [request.target for request in proxy.first_tries("GET", r"-m\d+\.avro$")]
    assert len(read) == len(set(read)) > 2
    assert {bucket.url(key) for key in bucket.keys("warehouse")} == reached(table)
    assert list(contents(table).values()) == [[2, 3]]


def test_a_refused_delete_leaves_a_sound_table(s3_warehouse, proxy, connect_s3):
    table = rewritten(s3_warehouse)
    proxy.inject(Respond(403, b"<Error><Code>AccessDenied</Code></Error>"), "DELETE", r"\.parquet$")
    assert "some of their files are left" in connect_s3(s3_warehouse.path).error(EXPIRE_ALL).message
    assert list(contents(table).values()) == [[2, 3]]


def test_it_shows_its_progress(s3_warehouse, minio, proxy, tmp_path):
    rewritten(s3_warehouse)
    proxy.inject(Stall(60), "DELETE")
    variables = minio.access.through(proxy.endpoint).environment()
    shell = Terminal(tmp_path, "-w", str(s3_warehouse.path), **variables)
    with closing(shell.child):
        shell.wait_for_prompt()
        shell.press(EXPIRE_ALL + ";\r")
        shell.child.expect(r"\r +99% ")
        shell.press(CTRL_C)
        assert "some of their files are left: query was cancelled" in shell.wait_for_prompt()


def test_it_is_refused_in_a_transaction(warehouse, skua):
    table = rewritten(warehouse)
    for sql in (EXPIRE_ALL, "CALL sys.remove_orphan_files('t')"):
        assert skua.error(f"BEGIN; {sql}").sqlstate == "25001"
        skua.execute("ROLLBACK")
    assert len(snapshot_ids(table)) == 4


@pytest.mark.parametrize("version", [2, 3])
def test_after_skuas_own_deletes(warehouse, skua, version):
    skua.execute(
        f"""CREATE TABLE t (id BIGINT) PARTITIONED BY (truncate(5, id))
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')"""
    )
    table = warehouse.catalog.load_table("default.t")
    skua.execute("INSERT INTO t FROM range(10); DELETE FROM t WHERE id IN (1, 6); DELETE FROM t WHERE id = 2")
    skua.execute(EXPIRE_ALL)
    assert skua.value("SELECT list(id ORDER BY id) FROM t") == [0, 3, 4, 5, 7, 8, 9]
    assert stored_files(table) == needed_files(table)
    skua.execute("DELETE FROM t WHERE id < 10; INSERT INTO t VALUES (11)")
    assert skua.rows(EXPIRE_ALL)[0][0] == 2
    assert stored_files(table) == needed_files(table)


@pytest.mark.parametrize("rounds", [15, pytest.param(300, marks=pytest.mark.slow)])
def test_beside_writers_and_another_expiry_no_row_is_lost(warehouse, connect, in_background, rounds):
    table = warehouse.create("t", ids(-1))

    def insist(session, sql):
        """The snapshot that a statement reads may expire under it, and it then changes nothing."""
        for _ in range(20):
            try:
                return session.execute(sql)
            except StatementError as error:
                if error.sqlstate != "58P01":
                    raise
        return session.execute(sql)

    def write(session, first):
        for number in range(first, 2 * rounds, 2):
            insist(session, f"INSERT INTO t VALUES ({number}), (-2)")
            insist(session, "DELETE FROM t WHERE id = -2")

    def expire(session):
        while not all(writer.done() for writer in writers):
            insist(session, "CALL sys.expire_snapshots('t', now() - INTERVAL '0.02 seconds', 3)")

    writers = [in_background(write, connect(warehouse.path), first) for first in (0, 1)]
    for future in [*writers, *(in_background(expire, connect(warehouse.path)) for _ in range(2))]:
        future.result()
    kept = contents(table)
    assert len(kept) < 4 * rounds
    assert kept[table.current_snapshot().snapshot_id] == list(range(-1, 2 * rounds))


def test_through_a_rest_catalog(rest, skua):
    table = rewritten(rest)
    assert skua.rows(f"{attach(rest.url)}; CALL prod.system.expire_snapshots('default.t', {EVERYTHING})")[0][0] == 1
    assert stored_files(table) == needed_files(table)
    assert list(contents(table).values()) == [[2, 3]]


@pytest.mark.slow
@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_what_is_kept_of_its_deletes(spark, skua, warehouse, version):
    """In version 3 one Puffin file holds the first vectors of both data files, and one of them stays in use."""
    spark.run(
        f"""CREATE TABLE t (id INT, part INT) USING iceberg PARTITIONED BY (part)
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')""",
        "INSERT INTO t SELECT id, id % 2 FROM range(10)",
        "DELETE FROM t WHERE id IN (0, 1)",
        "DELETE FROM t WHERE id = 2",
        "DELETE FROM t WHERE id = 4",
    )
    counts = skua.rows(EXPIRE_ALL)[0]
    assert (counts[0], counts[1], counts[4]) == (0, 1 if version == 3 else 2, 3)
    checksums = skua.rows(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)")
    assert [path[-4:] for (path,) in checksums] == [".crc"] * sum(counts)
    expected = [(3,), (5,), (6,), (7,), (8,), (9,)]
    assert spark.rows("SELECT id FROM t ORDER BY id") == skua.rows("SELECT id FROM t ORDER BY id") == expected
    spark.run("DELETE FROM t WHERE id > 3")
    assert skua.rows("SELECT id FROM t") == [(3,)]
