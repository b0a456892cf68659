"""A missing, cut or damaged file of a table is named in the error, and what cannot be read yet is refused by name."""

import copy
import gzip
import json
import random

import pyarrow as pa
import pytest
from pyiceberg.manifest import DataFileContent, FileFormat, ManifestContent

from tests.support import StatementError
from tests.support import iceberg_files as files

ROWS = pa.table({"id": [1, 2, 3], "part": ["a", "b", "c"]})
QUERIES = ["SELECT * FROM t", "SELECT * FROM t a JOIN t b USING (id) WHERE a.part >= 'b' AND a.id > 1"]
FILES = {
    "metadata": files.metadata_file,
    "manifest list": files.manifest_list,
    "manifest": lambda table: files.manifests(table)[0],
    "data file": lambda table: files.data_files(table)[1],
}


@pytest.fixture
def table(warehouse):
    """Its Avro is not compressed, so that a changed byte reaches the decoders."""
    properties = {"write.avro.compression-codec": "null"}
    return warehouse.create("t", ROWS, ROWS, partition_by={"part": "identity"}, properties=properties)


def block_ends(content):
    """Where a cut leaves an Avro file that is sound in itself."""
    return [end for end in range(16, len(content)) if content.endswith(content[-16:], 0, end)]


@pytest.mark.parametrize("kind", FILES)
def test_a_missing_file_is_named(table, skua, kind):
    path = FILES[kind](table)
    path.unlink()
    for sql in QUERIES:
        error = skua.error(sql)
        assert (error.sqlstate, f'{path}" does not exist' in error.message) == ("58P01", True)
    path.mkdir()
    assert str(path) in skua.error(QUERIES[0]).message


@pytest.mark.parametrize("kind", FILES)
def test_a_file_cut_anywhere_is_named(table, skua, kind):
    path = FILES[kind](table)
    content = path.read_bytes()
    for size in [*range(0, len(content), 61), *block_ends(content), len(content) - 1]:
        path.write_bytes(content[:size])
        error = skua.error(QUERIES[0])
        assert (error.sqlstate, str(path) in error.message) == ("XX001", True), size
    path.write_bytes(content)
    assert len(skua.rows(QUERIES[0])) == 6


def change_summary(table, changes):
    with files.edited_metadata(table) as metadata:
        snapshot = metadata["snapshots"][-1]
        snapshot["summary"] = {key: value for key, value in (snapshot["summary"] | changes).items() if value}


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize(
    ("summary", "words"),
    [({}, "6 of its snapshot's 9 rows"), ({"total-data-files": None}, "9 rows"), ({"total-records": None}, "3 files")],
)
def test_a_manifest_list_cut_between_blocks_is_noticed(warehouse, skua, version, summary, words):
    table = warehouse.create("t", ROWS, ROWS, ROWS, properties={"format-version": version})
    files.replace_manifest_list(table, table.current_snapshot().manifests(table.io))
    change_summary(table, summary)
    assert skua.value("SELECT count(*) FROM t") == 9
    path = files.manifest_list(table)
    content = path.read_bytes()
    path.write_bytes(content[: block_ends(content)[2]])
    for sql in [*QUERIES, "SELECT count(*) FROM t"]:
        message = skua.error(sql).message
        assert f'{path}": it is cut short' in message
        assert words in message


def test_a_manifest_list_that_lost_its_delete_files_is_noticed(table, skua):
    change_summary(table, {"total-delete-files": "1"})
    assert "it lists 6 of its snapshot's 7 files" in skua.error(QUERIES[0]).message


@pytest.mark.parametrize(
    "summary",
    [
        {"total-records": "99"},
        {"total-data-files": "99"},
        {"total-records": "1", "total-data-files": "1"},
        {"total-records": None, "total-data-files": None, "total-delete-files": None},
    ],
)
def test_a_whole_manifest_list_outlives_a_faulty_summary(table, skua, summary):
    change_summary(table, summary)
    assert skua.value("SELECT count(*) FROM t") == len(skua.rows(QUERIES[0])) == 6


def test_a_manifest_cut_between_blocks_is_noticed(table, skua):
    path = files.manifests(table)[0]
    content = path.read_bytes()
    path.write_bytes(content[: block_ends(content)[2]])
    assert f'{path}": it is cut short: it has 2 of 3 entries' in skua.error(QUERIES[0]).message


@pytest.mark.parametrize("kind", FILES)
def test_a_file_of_another_kind_is_named(table, skua, kind):
    paths = {name: find(table) for name, find in FILES.items()}
    contents = [path.read_bytes() for name, path in paths.items() if name != kind]
    for content in [*contents, b"\0" * 5000, gzip.compress(b"{}")[:-3]]:
        paths[kind].write_bytes(content)
        error = skua.error(QUERIES[0])
        assert (error.sqlstate, str(paths[kind]) in error.message) == ("XX001", True), error


@pytest.mark.parametrize("changes", [200, pytest.param(5000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["metadata", "manifest list", "manifest"])
def test_any_changed_byte_gives_rows_or_an_error_that_names_a_file(table, skua, kind, changes):
    path = FILES[kind](table)
    content = path.read_bytes()
    rng = random.Random(0)
    errors = []
    for attempt in range(changes):
        damaged = bytearray(content)
        place = rng.randrange(len(content) - 700 if attempt % 4 < 2 else 0, len(content))  # records follow the schema
        damaged[place] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256), damaged[place] ^ 1 << rng.randrange(8)])
        path.write_bytes(damaged)
        try:
            skua.execute(QUERIES[attempt % 2])
        except StatementError as error:
            errors.append(error)
    # A changed name or type leaves a sound table whose columns the query cannot use.
    from_file = [error.message for error in errors if error.sqlstate[:2] not in ("42", "0A")]
    assert [message for message in from_file if "/" not in message] == []
    assert len(from_file) > changes // 10


def current_fields(metadata):
    return metadata["schemas"][0]["fields"]


def partition_field(metadata):
    return metadata["partition-specs"][-1]["fields"][0]


FALSE_METADATA = {
    '"format-version" is missing': lambda metadata: metadata.pop("format-version"),
    '"location" is missing': lambda metadata: metadata.pop("location"),
    "the current schema is missing": lambda metadata: metadata.update({"current-schema-id": 9}),
    "the current snapshot 9 is missing": lambda metadata: metadata.update({"current-snapshot-id": 9}),
    '"current-snapshot-id" is missing or malformed': lambda metadata: metadata.update({"current-snapshot-id": "9"}),
    "a main branch, but no current snapshot": lambda metadata: metadata.pop("current-snapshot-id"),
    '"field-id" is missing or malformed': lambda metadata: partition_field(metadata).update({"field-id": "1001"}),
    '"source-id" is missing or malformed': lambda metadata: partition_field(metadata).update({"source-id": 1.5}),
    '"manifest-list" is missing': lambda metadata: metadata["snapshots"][-1].pop("manifest-list"),
    "two columns have the field id 1": lambda metadata: current_fields(metadata)[1].update(id=1),
    "has no name or no id": lambda metadata: current_fields(metadata)[1].pop("id"),
    'default of column "id"': lambda metadata: current_fields(metadata)[0].update({"initial-default": "one"}),
    "format version 4 is not supported": lambda metadata: metadata.update({"format-version": 4}),
    "encryption is not supported": lambda metadata: metadata["snapshots"][-1].update({"key-id": "k"}),
}


def test_faults_of_the_metadata_file_are_explained(table, skua):
    path = files.metadata_file(table)
    sound = json.loads(path.read_text())
    for words, change in FALSE_METADATA.items():
        metadata = copy.deepcopy(sound)
        change(metadata)
        path.write_text(json.dumps(metadata))
        message = skua.error(QUERIES[0]).message
        assert words in message
        assert str(path) in message


def test_a_manifest_of_an_unknown_spec_is_an_error(table, skua):
    with files.edited_metadata(table) as metadata:
        metadata["partition-specs"].pop()
    assert f'{files.manifest_list(table)}": the table has no partition spec 1' in skua.error(QUERIES[0]).message


def test_a_data_file_with_other_rows_than_recorded_is_an_error(warehouse, skua):
    first, second = files.data_files(warehouse.create("t", ROWS, ROWS.slice(1)))
    first.write_bytes(second.read_bytes())
    assert f"{first}\": it has 2 rows, but the table's metadata states 3" in skua.error(QUERIES[0]).message


@pytest.mark.parametrize("in_one_manifest", [False, True])
def test_a_data_file_listed_twice_is_an_error(warehouse, skua, in_one_manifest):
    table = warehouse.create("t", ROWS)
    entries = [files.describe_file(table, files.write_data_file(table, ROWS)) for _ in range(120)]
    again, others = entries[0], entries[1:]
    files.append_files(table, *(others if in_one_manifest else entries))
    sound, sound_rows = table.current_snapshot().snapshot_id, 3 * len(files.data_files(table))
    files.append_files(table, *[again] * (2 if in_one_manifest else 1))
    for reference_mode in ("false", "true"):
        skua.execute(f"SET reference_mode = {reference_mode}")
        for sql in [*QUERIES, "SELECT count(*) FROM t"]:
            error = skua.error(sql)
            assert error.sqlstate == "XX001"
            assert f'data file "{again.file_path}" is listed twice in one snapshot' in error.message
        assert skua.value(f"SELECT count(id) FROM t FOR VERSION AS OF {sound}") == sound_rows


def test_a_data_file_that_was_removed_and_added_again_is_read_once(warehouse, skua):
    table = warehouse.create("t", ROWS)
    [path] = files.data_files(table)
    table.delete()
    files.append_files(table, files.describe_file(table, path))
    assert skua.value("SELECT sum(id) FROM t") == 6


def test_a_type_from_the_future_is_refused_only_when_read(table, skua):
    with files.edited_metadata(table) as metadata:
        current_fields(metadata)[0]["type"] = "timestamp_ps"
    assert skua.value("SELECT max(lower(part)) FROM t") == "c"
    error = skua.error("SELECT id FROM t")
    assert (error.sqlstate, "timestamp_ps" in error.message) == ("0A000", True)


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"file_format": FileFormat.ORC}, "data files in ORC format are not supported"),
        ({"key_metadata": b"key"}, "data files with encryption are not supported"),
    ],
)
def test_other_data_files_are_refused_by_name(warehouse, skua, stated, words):
    table = warehouse.create("t", ROWS)
    files.append_described(table, ROWS, **stated)
    error = skua.error(QUERIES[0])
    assert (error.sqlstate, error.message) == ("0A000", f'Iceberg {words}: "{files.data_files(table)[1]}"')


def test_a_file_of_another_format_than_stated_is_an_error(warehouse, skua):
    table = warehouse.create("t", ROWS)
    files.append_described(table, ROWS, file_format=FileFormat.AVRO)
    error = skua.error(QUERIES[0])
    assert (error.sqlstate, "not an Avro file" in error.message) == ("XX001", True)


@pytest.mark.parametrize("content", [DataFileContent.POSITION_DELETES, DataFileContent.EQUALITY_DELETES])
def test_a_file_in_the_wrong_kind_of_manifest_is_an_error(warehouse, skua, content):
    table = warehouse.create("t", ROWS)
    files.append_described(table, ROWS.select(["id"]), content=content)
    assert "it is a manifest of data files, but" in skua.error(QUERIES[0]).message

    deletes, data = table.current_snapshot().manifests(table.io)
    data[3] = ManifestContent.DELETES  # PyIceberg has no setter for it
    files.replace_manifest_list(table, [deletes, data])
    assert "it is a manifest of delete files, but" in skua.error(QUERIES[0]).message
