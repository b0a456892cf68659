"""Damaged metadata of a Paimon table gives an error that names the file."""

import json

import pytest

from tests.support import StatementError

FILES = {
    "snapshot": "snapshot/snapshot-3",
    "schema": "schema/schema-0",
    "manifest list": "manifest/manifest-list-*",
    "manifest": "manifest/manifest-[0-9a-f]*",
    "index manifest": "manifest/index-manifest-*",
    "deletion vectors": "index/index-*",
}


@pytest.fixture
def table(paimon):
    options = {"deletion-vectors.enabled": "true", "manifest.compression": "null"}
    created = paimon.create(
        "t", {"id": "INT", "s": "STRING"}, [[1, "a"], [2, "b"]], [[3, "c"], [4, "d"]], options=options
    )
    created.do("delete", positions=[0])
    return created


def file_of(table, kind):
    if kind != "manifest list":
        return table.files(FILES[kind])[-1]
    return table.path / "manifest" / json.loads(file_of(table, "snapshot").read_text())["baseManifestList"]


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_or_missing(table, uncached, kind):
    path = file_of(table, kind)
    whole = path.read_bytes()
    assert uncached.value(f"SELECT sum(id) FROM {table}") == 6
    contents = [b"", whole[: len(whole) // 2], whole[:-3], bytes(len(whole))]
    if kind in ("manifest list", "manifest"):  # after its header it is a sound Avro file of no records
        contents.append(whole[: whole.index(whole[-16:]) + 16])
    for content in contents:
        path.write_bytes(content)
        error = uncached.error(f"SELECT sum(id) FROM {table}")
        assert (error.sqlstate, path.name in error.message) == ("XX001", True), error.message
    path.unlink()
    if kind != "snapshot":  # without it, the one before is the latest
        message = uncached.error(f"SELECT sum(id) FROM {table}").message
        assert path.name in message or "lacks schema 0" in message


def test_a_changed_byte_of_a_deletion_vector_is_found(table, uncached):
    path = file_of(table, "deletion vectors")
    whole = path.read_bytes()
    for at in range(1, len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert "Paimon deletion vector at byte" in uncached.error(f"SELECT sum(id) FROM {table}").message


@pytest.mark.parametrize("kind", ["manifest list", "manifest", "index manifest"])
def test_changed_bytes_give_rows_or_an_error_that_blames_the_table(table, uncached, kind):
    path = file_of(table, kind)
    whole = path.read_bytes()
    errors = set()
    for at in range(whole.index(whole[-16:]), len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x83]) + whole[at + 1 :])
        try:
            uncached.rows(f"SELECT max(s), min(id) FROM {table} WHERE id > 1")
        except StatementError as error:
            errors.add(error.sqlstate)
    assert "XX001" in errors
    assert errors <= {"XX001", "58P01", "0A000"}


@pytest.mark.parametrize(
    ("kind", "edit", "message"),
    [
        ("snapshot", {"version": 4}, "version 4 is not supported"),
        ("snapshot", {"deltaManifestList": None}, '"deltaManifestList" is missing or malformed'),
        ("snapshot", {"indexManifest": 3}, '"indexManifest" is missing or malformed'),
        ("snapshot", {"schemaId": 5}, "lacks schema 5"),
        ("schema", {"id": 2}, "has the id 2"),
        ("schema", {"fields": []}, "it has no column"),
        ("schema", {"fields": [{"id": 0, "name": "a", "type": "INT"}] * 2}, "have the same field id"),
        ("schema", {"partitionKeys": ["nope"]}, 'partition key "nope" is not a column'),
        ("schema", {"partitionKeys": ["s"]}, "the partition of Paimon data file"),
        ("schema", {"primaryKeys": None}, '"primaryKeys" is missing or malformed'),
        ("schema", {"options": {"scan.fallback-branch": "b"}}, "take partitions from another branch are not supported"),
        ("schema", {"options": {"type": "format-table"}}, 'tables of type "format-table" are not supported'),
    ],
)
def test_wrong_json(table, uncached, kind, edit, message):
    path = file_of(table, kind)
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    assert message in uncached.error(f"SELECT * FROM {table}").message


def test_manifests_in_orc_are_refused_by_name(table, uncached):
    file_of(table, "manifest list").write_bytes(b"ORC" + bytes(100))
    assert "manifests in ORC are not supported" in uncached.error(f"SELECT * FROM {table}").message


def test_bounds_that_are_no_values_of_their_type_say_nothing(paimon, uncached):
    """pypaimon 1 stores a wide decimal as Paimon does a narrow one."""
    table = paimon.create("t", {"d": "DECIMAL(18, 2)"}, [["0.05"]])
    schema = file_of(table, "schema")
    schema.write_text(schema.read_text().replace("DECIMAL(18", "DECIMAL(25"))
    assert uncached.value(f"SELECT max(d)::TEXT FROM {table} WHERE d > 0") == "0.05"
