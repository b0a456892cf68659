"""sys.remove_orphan_files: what goes, what stays, and when it stops."""

import shutil
import time

import pyarrow as pa
import pytest

from harness.faults import Gather
from tests.support.attaching import attach, ids
from tests.support.iceberg_files import (
    append_files,
    data_files,
    describe_file,
    edited_metadata,
    local,
    manifests,
    metadata_file,
    write_data_file,
)
from tests.support.maintenance import EVERYTHING, backdate, contents, needed_files, plant, reached, stored_files


def remove(session, arguments="", table="t"):
    return [local(row[0]) for row in session.rows(f"CALL sys.remove_orphan_files('{table}'{arguments})")]


@pytest.fixture
def table(warehouse):
    made = warehouse.create("t", ids(1), ids(2), partition_by={"id": "identity"})
    made.delete("id = 1")
    backdate(*stored_files(made))
    return made


@pytest.fixture
def folder(table):
    return local(table.location())


def test_old_strangers_go_and_young_ones_stay(table, folder, skua):
    before = contents(table)
    old = sorted(plant(folder / name) for name in ("data/id=1/a.parquet", "metadata/b.avro", "c"))
    young = plant(folder / "data" / "young.parquet", days=2)
    assert remove(skua, ", dry_run => true") == old
    assert all(path.exists() for path in old)
    assert skua.execute("CALL sys.remove_orphan_files('t')").names == ["orphan_file_location"]
    assert stored_files(table) == needed_files(table) | {young}
    assert remove(skua, ", now() - INTERVAL '1' DAY") == [young]
    assert contents(table) == before


def test_a_short_margin_needs_force(table, folder, skua):
    fresh = plant(folder / "data" / "fresh.parquet", days=0.1)
    error = skua.error("CALL sys.remove_orphan_files('t', now() - INTERVAL '23' HOUR)")
    assert (error.sqlstate, "force => true" in error.hint) == ("22023", True)
    assert remove(skua, ", now(), true") == remove(skua, ", now(), force => true") == [fresh]
    assert stored_files(table) == needed_files(table)


def test_hidden_files_are_other_tools_own(table, folder, skua):
    [needed] = data_files(table)
    staying = {plant(folder / name) for name in ("_SUCCESS", ".notes", "_temporary/0/part", "data/.index/a")}
    staying.add(plant(needed.with_name(f".{needed.name}.crc")))
    going = [plant(folder / name) for name in ("data/.gone.parquet.crc", "data/.skua-1f.tmp", "data/_p=1/a.parquet")]
    assert remove(skua) == going
    assert stored_files(table) == needed_files(table) | staying


def test_links_are_neither_followed_nor_removed(table, folder, skua, tmp_path):
    outside = plant(tmp_path / "outside" / "precious")
    links = {"data/folder": outside.parent, "data/file": outside, "data/loop": folder, "data/dead": tmp_path / "no"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
        backdate(folder / name)
    assert remove(skua) == []
    assert (
        "outside the table's location"
        in skua.error(f"CALL sys.remove_orphan_files('t', location => '{folder}/data/folder', force => true)").message
    )
    assert outside.exists()


@pytest.mark.parametrize(
    "spelling", ["{path}", "file:{path}", "{folder}//{name}", "{folder}/../t/./{name}", "{link}/{name}", "{alias}"]
)
def test_spellings_of_a_path_are_equated(warehouse, skua, tmp_path, spelling):
    table = warehouse.create("t", ids(1))
    path = write_data_file(table, ids(2))
    (tmp_path / "link").symlink_to(path.parent)
    (tmp_path / "alias.parquet").symlink_to(path)
    spelled = spelling.format(
        path=path, folder=path.parent, name=path.name, link=tmp_path / "link", alias=tmp_path / "alias.parquet"
    )
    append_files(table, describe_file(table, path, file_path=spelled))
    backdate(*stored_files(table))
    assert remove(skua) == []
    assert skua.value("SELECT sum(id) FROM t") == 3


def test_a_location_that_is_a_link(table, folder, skua, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    with edited_metadata(table) as metadata:
        metadata["location"] = f"{tmp_path}/link/"
    plant(folder / "data" / "a")
    assert remove(skua) == [tmp_path / "link" / "data" / "a"]


@pytest.mark.parametrize("prefix", ["hdfs://cluster", "/mnt/elsewhere"])
def test_a_spelling_that_cannot_be_equated_stops_it(warehouse, skua, prefix):
    table = warehouse.create("t", ids(1))
    path = write_data_file(table, ids(2))
    append_files(table, describe_file(table, path, file_path=f"{prefix}{path}"))
    orphan = plant(path.with_name("0.parquet"))
    backdate(path)
    assert (
        f'cannot tell whether "file://{path}" is an orphan' in skua.error("CALL sys.remove_orphan_files('t')").message
    )
    assert orphan.exists()


@pytest.mark.parametrize("neighbour", ["nested", "same location", "copy", "_delta_log/0.json", "catalog.db"])
def test_another_table_under_the_location_stops_it(warehouse, table, folder, skua, neighbour):
    if neighbour in ("nested", "same location"):
        location = table.location() + ("/data/inner" if neighbour == "nested" else "")
        warehouse.catalog.create_table("default.other", ids().schema, location=location).append(ids(9))
    elif neighbour == "copy":
        shutil.copytree(folder / "metadata", folder / "backup" / "metadata")
    else:
        plant(folder / neighbour)
    plant(folder / "data" / "id=2" / "a")
    before = stored_files(table)
    for arguments in ("", f", location => '{folder}/data/id=2'"):
        error = skua.error(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true{arguments})")
        assert (error.sqlstate, "lies under the table's location" in error.message) == ("55000", True)
    assert stored_files(table) == before


def test_metadata_files_that_have_left_the_log_go(warehouse, skua):
    table = warehouse.create("t", ids(1), ids(2), ids(3), properties={"write.metadata.previous-versions-max": "1"})
    plant(metadata_file(table).with_name("00004-cut.metadata.json"), b'{"format-')
    backdate(*stored_files(table))
    assert [path.name[:5] for path in remove(skua)] == ["00000", "00001", "00004"]
    assert stored_files(table) == needed_files(table)


def test_a_directory_table_keeps_the_way_from_its_hint(table, folder, skua):
    with edited_metadata(table) as metadata:
        metadata["metadata-log"] = []
    versions = [plant(folder / f"metadata/v{n}.metadata.json", metadata_file(table).read_bytes()) for n in range(1, 5)]
    hint = plant(folder / "metadata" / "version-hint.text", b"2\n")
    backdate(metadata_file(table))
    skua.execute(attach(folder.parent))
    remove(skua, table="prod.t")
    assert sorted(folder.glob("metadata/*.json")) == versions[1:]
    assert hint.exists()
    assert skua.value("FROM prod.t") == 2


def test_location_narrows_it_and_cannot_leave_the_table(warehouse, table, folder, skua):
    inside, beside = plant(folder / "data" / "id=1" / "a"), plant(folder / "data" / "id=10" / "a")
    assert remove(skua, f", location => '{folder}/data/id=1/'") == [inside]
    assert beside.exists()
    for place in (warehouse.path, f"{folder}/..", f"{folder}2", ""):
        error = skua.error(f"CALL sys.remove_orphan_files('t', location => '{place}', force => true)")
        assert "outside the table's location" in error.message


def test_a_data_path_elsewhere_needs_force(warehouse, skua, tmp_path):
    warehouse.create("t", ids(1), properties={"write.data.path": str(tmp_path / "data")})
    orphan = plant(tmp_path / "data" / "a")
    backdate(*orphan.parent.iterdir())
    assert remove(skua) == []
    assert "force" in skua.error(f"CALL sys.remove_orphan_files('t', location => '{orphan.parent}')").hint
    assert remove(skua, f", location => '{orphan.parent}', force => true") == [orphan]
    assert skua.value("FROM t") == 1


def test_without_gc_there_is_only_the_dry_run(table, folder, skua):
    table.transaction().set_properties({"gc.enabled": "false"}).commit_transaction()
    orphan = plant(folder / "a")
    assert "gc.enabled" in skua.error("CALL sys.remove_orphan_files('t')").message
    assert remove(skua, ", dry_run => true") == [orphan]


def test_an_unreadable_manifest_stops_it(table, folder, skua):
    missing = manifests(table)[0]
    missing.unlink()
    before = stored_files(table) | {plant(folder / "a")}
    assert missing.name in skua.error("CALL sys.remove_orphan_files('t')").message
    assert stored_files(table) == before


def test_on_s3(s3_warehouse, bucket, proxy, connect_s3, tmp_path):
    table = s3_warehouse.create("t", pa.table({"id": ["a b/c+%é"]}), partition_by={"id": "identity"})
    s3_warehouse.create("t2", ids(1))
    with table.update_spec() as spec:
        spec.remove_field("id")
    prefix = table.location().removeprefix(bucket.url())
    [key] = bucket.keys(f"{prefix}/data")
    copy = plant(tmp_path / "copy.parquet", bucket.get(key))
    spelled = bucket.put(f"{prefix}/data/added.parquet", copy).replace("s3:", "s3a:")
    append_files(table, describe_file(table, copy, file_path=spelled))
    before = bucket.keys()
    orphans = [bucket.put(f"{prefix}/{name}", b"x") for name in ("data/id=a%2Fb+c d/o.parquet", "metadata/o.avro")]
    skua = connect_s3(s3_warehouse.path)
    assert skua.rows("CALL sys.remove_orphan_files('t')") == []
    assert skua.rows(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)") == [(url,) for url in orphans]
    assert bucket.keys() == before
    assert spelled in reached(table)
    assert len(skua.rows("SELECT * FROM t")) == 2


def test_a_commit_during_the_listing_is_seen(s3_warehouse, bucket, proxy, connect_s3, in_background):
    """The listing waits until a second request arrives, which the test sends after its commit."""
    table = s3_warehouse.create("t", ids(1))
    pending = table.transaction()
    pending.append(ids(2))
    proxy.inject(Gather(2), "GET", "list-type|release")
    skua = connect_s3(s3_warehouse.path)
    call = in_background(skua.rows, f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)")
    while not proxy.requests("GET", "list-type"):
        time.sleep(0.01)
    pending.commit_transaction()
    connect_s3().error(f"FROM '{bucket.url('release.parquet')}'")
    assert call.result() == []
    assert skua.value("SELECT sum(id) FROM t") == 3
