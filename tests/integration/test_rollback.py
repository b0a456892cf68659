"""The procedures that move a branch."""

import pytest

from tests.support.attaching import attach, ids
from tests.support.iceberg_files import edited_metadata
from tests.support.maintenance import contents, snapshot_ids

TOTAL = "SELECT sum(id) FROM t"


@pytest.fixture
def table(warehouse):
    return warehouse.create("t", ids(1), ids(10), ids(100))


def test_a_rollback_can_be_built_on_and_undone(table, skua):
    first, _, third = made = snapshot_ids(table)
    result = skua.execute(f"CALL sys.rollback_to_snapshot('t', {first})")
    assert (result.names, result.rows) == (["previous_snapshot_id", "current_snapshot_id"], [(third, first)])
    assert skua.value(TOTAL) == 1
    assert [entry.snapshot_id for entry in table.refresh().history()] == [*made, first]
    error = skua.error(f"CALL sys.rollback_to_snapshot('t', {third})")
    assert ("is not an ancestor" in error.message, "set_current_snapshot" in error.hint) == (True, True)
    table.append(ids(1000))
    assert skua.value(TOTAL) == 1001
    assert skua.value(f"CALL sys.set_current_snapshot('t', '{third}'); {TOTAL}") == 111
    assert len(contents(table)) == 4


def test_going_nowhere_commits_nothing(table, skua):
    before, current = table.metadata_location, snapshot_ids(table)[-1]
    assert skua.rows(f"CALL sys.rollback_to_snapshot('t', {current})") == [(current, current)]
    assert skua.error("CALL sys.rollback_to_snapshot('t', 5)").message == "snapshot 5 does not exist"
    assert table.refresh().metadata_location == before


def test_it_is_part_of_a_transaction(table, skua):
    call = f"CALL sys.rollback_to_snapshot('t', {snapshot_ids(table)[0]})"
    assert skua.value(f"BEGIN; {call}; {TOTAL}") == 1
    assert skua.value(f"ROLLBACK; {TOTAL}") == 111
    assert skua.value(f"BEGIN; {call}; INSERT INTO t VALUES (5); COMMIT; {TOTAL}") == 6


def test_to_a_time(table, skua):
    with edited_metadata(table) as metadata:
        for day, snapshot in enumerate(metadata["snapshots"], 1):
            snapshot["timestamp-ms"] = day * 86_400_000
    call = "CALL sys.rollback_to_timestamp('t', {})".format
    assert skua.error(call("DATE '1970-01-01'")).sqlstate == "42704"
    assert skua.value(call("TIMESTAMP '1970-01-03 00:00'") + ";" + TOTAL) == 11
    assert skua.value("SET timezone = 'Europe/Oslo';" + call("'1970-01-03 00:59'") + ";" + TOTAL) == 1


def test_to_a_tag_and_the_branch_keeps_its_settings(table, skua):
    table.manage_snapshots().create_tag(snapshot_ids(table)[1], "v2").commit()
    with edited_metadata(table.refresh()) as metadata:
        metadata["refs"]["main"]["min-snapshots-to-keep"] = 7
    assert skua.error("CALL sys.set_current_snapshot('t', ref => 'v3')").hint == 'Did you mean "v2"?'
    for arguments in ("", ", 1, 'v2'"):
        assert "exactly one of" in skua.error(f"CALL sys.set_current_snapshot('t'{arguments})").message
    assert skua.value(f"CALL sys.set_current_snapshot('t', ref => 'v2'); {TOTAL}") == 11
    assert table.refresh().refs()["main"].min_snapshots_to_keep == 7


def test_fast_forward(table, skua):
    main = snapshot_ids(table)[-1]
    table.manage_snapshots().create_tag(main, "tag").commit()
    assert skua.rows("CALL sys.fast_forward('t', 'audit', 'main')") == [("audit", None, main)]
    table.refresh().append(ids(1000), branch="audit")
    assert "is not an ancestor" in skua.error("CALL sys.fast_forward('t', 'audit', 'main')").message
    assert skua.error("CALL sys.fast_forward('t', 'tag', 'audit')").message == '"tag" is a tag, not a branch'
    result = skua.execute("CALL sys.fast_forward(table => 't', branch => 'main', to => 'audit')")
    assert result.names == ["branch_updated", "previous_ref", "updated_ref"]
    assert result.rows == [("main", main, snapshot_ids(table)[-1])]
    assert skua.value(TOTAL) == 1111


def test_the_tables_name(warehouse, skua):
    first = snapshot_ids(warehouse.create("sales.order", ids(1), ids(2)))[0]
    for name in ("sales.order", ' SALES."Order" ', "lake.`sales`.order"):
        for procedure in ("sys", "lake.system"):
            assert skua.rows(f"CALL {procedure}.rollback_to_snapshot('{name}', {first})")[0][1] == first
    skua.execute('USE sales; CREATE TEMP TABLE "order" (id INT)')
    assert skua.error(f"CALL sys.rollback_to_snapshot('order', {first})").sqlstate == "0A000"
    assert skua.rows(f"CALL lake.sys.rollback_to_snapshot('order', {first})") == [(first, first)]


def test_through_a_rest_catalog(rest, skua):
    table = rest.create("sales.t", ids(1), ids(2))
    first = snapshot_ids(table)[0]
    skua.execute(f"{attach(rest.url)}; CALL prod.sys.rollback_to_snapshot('sales.t', {first})")
    assert table.refresh().current_snapshot().snapshot_id == first
