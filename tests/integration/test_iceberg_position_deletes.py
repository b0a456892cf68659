"""Position delete files and deletion vectors take exactly their rows out of a scan, and are read only when needed."""

import random
import struct
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.types import LongType, NestedField, StringType
from pyroaring import BitMap64

from harness.delete_tables import EXISTING, PATH_FIELD, REMOVED, DeleteTable, Spec, vector_blob

ID, NOTE = NestedField(1, "id", LongType()), NestedField(2, "note", StringType())
KINDS = pytest.mark.parametrize("kind", ["positions", "vector"])


@pytest.fixture
def table(tmp_path):
    return DeleteTable(tmp_path / "t", ID, NOTE, version=3)


def delete(table, kind, data, positions):
    if kind == "vector":
        return table.vectors((data, positions))[0]
    return table.positions([(data.path, position) for position in positions], referenced_data_file=data.path)


def ids(skua, table, condition="true"):
    return [row[0] for row in skua.rows(f"SELECT id FROM {table.scan()} WHERE {condition} ORDER BY id")]


def files_read(skua, table, condition="true"):
    totals = skua.totals(f"SELECT id FROM {table.scan()} WHERE {condition}")
    return totals["files_scanned"], totals["delete_files_scanned"]


def id_bounds(least, greatest):
    return {"lower_bounds": {1: struct.pack("<q", least)}, "upper_bounds": {1: struct.pack("<q", greatest)}}


@KINDS
def test_positions_count_through_skipped_row_groups(table, skua, kind):
    data = table.data({"id": range(200)}, {"row_group_size": 100})
    table.commit(data)
    table.commit(delete(table, kind, data, [199]))
    assert ids(skua, table, "id >= 100") == list(range(100, 199))
    totals = skua.totals(f"SELECT id FROM {table.scan()} WHERE id >= 100")
    counted = ("files_scanned", "delete_files_scanned", "row_groups_scanned", "row_groups_skipped", "rows_scanned")
    assert [totals[name] for name in counted] == [1, 1, 1, 1, 100]


@KINDS
def test_positions_count_through_skipped_pages(table, skua, kind):
    data = table.data({"id": range(1000)}, {"write_page_index": True, "max_rows_per_page": 100})
    table.commit(data)
    table.commit(delete(table, kind, data, [1, 300, 901]))
    assert ids(skua, table, "id IN (300, 301, 900, 901)") == [301, 900]
    assert skua.totals(f"SELECT id FROM {table.scan()} WHERE id IN (300, 301, 900, 901)")["rows_scanned"] == 200


@KINDS
def test_a_deleted_null_does_not_come_back(table, skua, kind):
    data = table.data({"id": [1], "note": [None]}, null_value_counts={2: 1})
    table.commit(data)
    table.commit(delete(table, kind, data, [0]))
    assert ids(skua, table, "note IS NULL") == []
    assert skua.value(f"SELECT count(*) FROM {table.scan()}") == 0


@KINDS
def test_no_error_sees_a_deleted_row(table, connect, mode, kind):
    notes = pa.array([b"1", b"\xff", b"x", b"4"]).view(pa.string())
    data = table.data({"id": [1, 0, 0, 4], "note": notes}, {"use_dictionary": False, "write_statistics": False})
    table.commit(data)
    skua = connect(**mode)
    conditions = ["8 / id > 0", "CAST(note AS INT) > 0", "note <> 'y'"]
    for condition in conditions:
        skua.error(f"SELECT id FROM {table.scan()} WHERE {condition}")
    table.commit(delete(table, kind, data, [1, 2]))
    for condition in conditions:
        assert ids(skua, table, condition) == [1, 4]


def test_a_value_that_cannot_be_decoded_matters_only_in_a_live_row(table, connect, mode):
    notes = pa.array([b"\xff" if row in (5000, 9000) else b"n%d" % (row % 2) for row in range(12000)]).view(pa.string())
    options = {"use_dictionary": False, "write_statistics": False, "data_page_size": 4096}
    data = table.data({"id": range(12000), "note": notes}, options)
    table.commit(data, delete(table, "positions", data, [5000]))
    skua = connect(**mode)
    assert "not valid UTF-8" in skua.error(f"SELECT id FROM {table.scan()} WHERE id > 0 AND note <> 'n1'").message
    table.commit(delete(table, "positions", data, [9000]))
    assert ids(skua, table, "id > 0 AND note <> 'n1'") == [row for row in range(2, 12000, 2) if row not in (5000, 9000)]


def test_random_positions_in_files_of_many_groups_and_pages(table, connect, mode):
    generator = random.Random(5)
    live = []
    for number, (kind, share) in enumerate([("positions", 0.05), ("vector", 0.05), ("positions", 0.99), ("vector", 1)]):
        values = range(number * 13000, (number + 1) * 13000)
        options = {"row_group_size": 5003, "data_page_size": 512, "write_batch_size": 100, "write_page_index": True}
        data = table.data({"id": values, "note": [f"n{value % 7}" for value in values]}, options)
        deleted = {position for position in range(len(values)) if generator.random() < share}
        table.commit(data, delete(table, kind, data, sorted(deleted)))
        live += [value for position, value in enumerate(values) if position not in deleted]
    skua = connect(**mode)
    assert skua.value(f"SELECT count(*) FROM {table.scan()}") == len(live)
    assert skua.value(f"SELECT sum(id) FROM {table.scan()}") == sum(live)
    assert ids(skua, table, "id BETWEEN 11111 AND 14444") == [value for value in live if 11111 <= value <= 14444]
    assert ids(skua, table, "note = 'n3'") == [value for value in live if value % 7 == 3]


def test_one_file_serves_many_and_is_read_once(table, connect):
    files = [table.data({"id": range(first, first + 3)}) for first in range(0, 30, 3)]
    table.commit(*files)
    rows = [(data.path, 1) for data in files] * 2 + [("gone.parquet", 0), (files[0].path, 99), (files[0].path, -1)]
    table.commit(table.positions(rows), table.positions([(files[9].path, 2), (files[9].path, 1)]))
    for threads in (1, 4):
        skua = connect(threads=threads)
        assert ids(skua, table) == [value for value in range(29) if value % 3 != 1]
        assert files_read(skua, table) == (10, 2)


def test_deletes_of_skipped_files_are_not_read(table, skua):
    files = [table.data({"id": [first, first + 1]}, **id_bounds(first, first + 1)) for first in range(0, 12, 2)]
    table.commit(*files)

    def bounded(*named):
        bounds = [{PATH_FIELD.field_id: data.path.encode()} for data in (named[0], named[-1])]
        return table.positions([(data.path, 0) for data in named], lower_bounds=bounds[0], upper_bounds=bounds[1])

    table.commit(bounded(files[0]), bounded(files[1], files[2]), *table.vectors((files[3], [0]), (files[4], [0])))
    assert ids(skua, table) == [1, 3, 5, 7, 9, 10, 11]
    for condition, expected in {"id < 2": (1, 1), "id = 5": (1, 1), "id = 9": (1, 1), "id > 9": (1, 0)}.items():
        assert files_read(skua, table, condition) == expected
    assert files_read(skua, table) == (6, 4)


def test_a_limit_leaves_most_deletes_unread(table, skua):
    files = [table.data({"id": [0, 1]}) for _ in range(20)]
    table.commit(*files, *table.vectors(*((data, [0]) for data in files)))
    sql = f"SELECT id FROM {table.scan()} LIMIT 1"
    assert (skua.rows(sql), skua.totals(sql)["delete_files_scanned"]) == ([(1,)], 1)


@KINDS
def test_positions_apply_from_the_data_files_own_commit_on(table, skua, kind):
    older, same, newer = (table.data({"id": [first, first + 1]}) for first in (0, 2, 4))
    table.commit(older)
    table.commit(same, *(delete(table, kind, data, [0]) for data in (older, same, newer)))
    table.commit(newer)
    assert ids(skua, table) == [1, 3, 4, 5]


def test_position_files_keep_to_their_partition(table, skua):
    table.specs.append(Spec([NOTE]))
    files = [table.data({"id": [n, n + 1]}, partition={"note": note}) for n, note in [(0, "a"), (2, ""), (4, None)]]
    table.commit(*files)
    table.commit(table.positions([(data.path, 0) for data in files], partition={"note": None}))
    assert ids(skua, table) == [0, 1, 2, 3, 5]
    assert files_read(skua, table, "note = 'a'") == (1, 0)


def test_a_vector_replaces_position_files_but_not_keys(table, skua):
    data = table.data({"id": range(5)})
    table.commit(data)
    table.commit(table.positions([(data.path, 0)]), delete(table, "positions", data, [1]), table.keys({"id": [2]}))
    table.commit(delete(table, "vector", data, [3]))
    assert ids(skua, table) == [0, 1, 4]
    assert files_read(skua, table) == (1, 2)


def test_a_vector_that_outlived_its_data_file_deletes_nothing(table, skua):
    old = table.data({"id": range(100)})
    vector = delete(table, "vector", old, range(10))
    old.status, vector.status, vector.sequence_number = REMOVED, EXISTING, 1
    table.commit(old, vector, table.data({"id": range(10, 100)}))
    assert skua.value(f"SELECT count(*) FROM {table.scan()}") == 90
    assert files_read(skua, table) == (1, 0)


def test_deletes_name_a_moved_file_by_its_recorded_path(tmp_path, skua):
    table = DeleteTable(tmp_path / "t", ID)
    data = table.data({"id": [1, 2]})
    table.commit(data, table.positions([(data.path, 0)]))
    name = Path(table.scan().split("'")[1]).name
    moved = table.folder.rename(tmp_path / "moved")
    (moved / "metadata").mkdir()
    (moved / name).rename(moved / "metadata" / name)
    assert skua.rows(f"SELECT id FROM iceberg_scan('{moved}/metadata/{name}', allow_moved_paths => true)") == [(2,)]


@pytest.mark.parametrize("with_runs", [False, True])
def test_every_kind_of_roaring_container(table, skua, with_runs):
    generator = random.Random(1)
    shapes = [
        [*generator.sample(range(65536), 4096), *generator.sample(range(65536, 131072), 4097)],
        [*range(63, 65), *range(128, 192), *range(1000, 70001), *range(199990, 200100)],
        [*range(5, 300000, 3), *range(400000, 500000), 2**32 + 1, 2**40, 2**64 - 1],
        [],
    ]
    data = table.data({"id": range(200003)})
    for positions in shapes:
        bitmap = BitMap64(positions, optimize=with_runs)
        table.manifests.clear()
        table.commit(data, *table.vectors((data, vector_blob(bitmap.serialize()))))
        live = set(range(200003)).difference(positions)
        expected = (len(live), sum(live), sum(value * value for value in live))
        assert skua.rows(f"SELECT count(*), sum(id), sum(id * id) FROM {table.scan()}") == [expected]


@pytest.mark.parametrize(
    ("name", "deleted"),
    [("empty", []), ("small-alternating-values", [1, 3, 5, 7, 9]), ("small-and-large-values", [100, 101])],
)
def test_public_vectors(table, skua, corpus, name, deleted):
    data = table.data({"id": range(200)})
    table.commit(data, *table.vectors((data, (corpus / f"iceberg-puffin/{name}-position-index.bin").read_bytes())))
    assert ids(skua, table) == [value for value in range(200) if value not in deleted]


def bucket(*parts, count=1):
    return vector_blob(struct.pack("<QI", count, 0) + b"".join(parts))


def halves(*values):
    return struct.pack(f"<{len(values)}H", *values)


GOOD = vector_blob(BitMap64([1]).serialize())
PLAIN, RUNS = struct.pack("<II", 12346, 1), halves(12347, 0) + b"\x01"
DAMAGED = [
    ("checksum does not match", GOOD[:-5] + b"\x07" + GOOD[-4:]),
    ("no deletion vector starts there", GOOD[1:]),
    ("no deletion vector starts there", GOOD[:6]),
    ("length is not the one", GOOD + b"\x00"),
    ("cut short", vector_blob(BitMap64([1]).serialize()[:-1])),
    ("cut short", bucket(struct.pack("<II", 12346, 2**32 - 1))),
    ("cut short", bucket(struct.pack("<II", 12346, 0), count=2**63)),
    ("ends too early", vector_blob(BitMap64([1]).serialize() + b"\x00")),
    ("unknown cookie", bucket(struct.pack("<II", 1, 1))),
    ("bucket out of order", bucket(struct.pack("<IIIII", 12346, 0, 0, 12346, 0), count=2)),
    ("container out of place", bucket(PLAIN, halves(0, 0), struct.pack("<I", 99), halves(1))),
    ("positions out of order", bucket(PLAIN, halves(0, 1), struct.pack("<I", 16), halves(2, 1))),
    ("wrong count", bucket(PLAIN, halves(0, 5000), struct.pack("<I", 16), bytes(8192))),
    ("wrong count", bucket(RUNS, halves(0, 7), halves(1, 0, 3))),
    ("runs out of order", bucket(RUNS, halves(0, 9), halves(1, 65530, 9))),
]


def test_a_damaged_vector_is_an_error_that_names_it(table, skua):
    data = table.data({"id": range(5)})
    for words, blob in DAMAGED:
        (vector,) = table.vectors((data, blob))
        table.manifests.clear()
        table.commit(data, vector)
        error = skua.error(f"SELECT count(*) FROM {table.scan()}")
        assert error.sqlstate == "XX001"
        assert f'Puffin file "{vector.path}", deletion vector at byte 4' in error.message
        assert words in error.message


def test_faulty_delete_files_are_errors_that_name_them(table, skua):
    data = table.data({"id": range(5)})

    def vector(**stated):
        entry = delete(table, "vector", data, [1])
        entry.file |= stated
        return entry

    def altered(entry, change):
        change(Path(entry.path))
        return entry

    cases = [
        ("NULL path or position", [table.positions([(data.path, None)])]),
        ("NULL path or position", [table.positions([(None, 1)])]),
        ('column "file_path" does not exist', [table.data({"id": [1]}, content=1)]),
        ("delete files in ORC format are not supported", [table.positions([(data.path, 1)], file_format="ORC")]),
        ("delete files with encryption are not supported", [vector(key_metadata=b"key")]),
        ("has two deletion vectors", [vector(), vector()]),
        ("no data file, offset or size", [vector(content_offset=None)]),
        ("", [vector(content_size_in_bytes=2**50)]),
        ("", [altered(vector(), Path.unlink)]),
        ("", [altered(table.positions([(data.path, 1)]), lambda path: path.write_bytes(path.read_bytes()[:-9]))]),
    ]
    for words, entries in cases:
        table.manifests.clear()
        table.commit(data, *entries)
        message = skua.error(f"SELECT count(*) FROM {table.scan()}").message
        assert words in message
        assert entries[0].path in message
