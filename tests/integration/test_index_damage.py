"""A file index that is missing, damaged or from the future means a scan, and sys.rewrite_file_index repairs it."""

import pytest

from tests.support.indexes import (
    KINDS,
    REWRITE,
    contents,
    files_opened,
    fill,
    index_folder,
    insert,
    key_of,
    listed,
    select_keys,
    unindexed,
)
from tests.support.maintenance import EVERYTHING, plant

FILES = 4
# A pointer of format version 2, with its checksum.
LATER_POINTER = bytes.fromhex("534b5541494e44580201020304050607081e1947dc930dbfa1")


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


def harms(data, others):
    """None deletes the file."""
    yield from (None, b"", data[: len(data) // 2], data[:-1], data + b"\0", b"\0" + data, bytes(len(data)))
    yield from (flipped(data, at) for at in (0, 8, len(data) // 3, len(data) // 2, len(data) - 12, len(data) - 1))
    yield from others


def restore(folder, saved):
    for path in folder.iterdir():
        path.unlink()
    for path, data in saved.items():
        path.write_bytes(data)


@pytest.mark.parametrize("victim", ["current", "*.manifest", "*.pack"])
@pytest.mark.parametrize("kind", KINDS)
def test_damage_means_a_scan_until_it_is_repaired(warehouse, skua, kind, victim):
    properties = {f"file-index.{kind}.columns": "key"}
    fill(skua, properties, FILES)
    skua.execute(REWRITE)
    folder = index_folder(warehouse.path)
    saved = contents(folder)
    skua.execute(f"CREATE TABLE u TBLPROPERTIES ({listed(properties)}) AS {select_keys(9000, FILES * 1000)}")
    others = [*saved.values(), *contents(folder.parent.parent / "u/_skua").values()]
    path = max(folder.glob(victim), key=lambda each: each.stat().st_size)
    numbers = range(0, FILES * 1000, 37)
    many = "SELECT id FROM t WHERE key IN ({}) ORDER BY id".format(", ".join(f"'{key_of(each)}'" for each in numbers))
    greatest = [(max(range(FILES * 1000), key=key_of),)]
    noticed = 0
    for harm in harms(saved[path], [data for data in others if data != saved[path]]):
        restore(folder, saved)
        path.unlink() if harm is None else path.write_bytes(harm)
        assert skua.rows(many) == [(number,) for number in numbers]
        assert skua.rows("SELECT id FROM t ORDER BY key DESC LIMIT 1") == greatest
        noticed += skua.totals(many)["indexes_unusable"]
        assert unindexed(skua) <= FILES
        ((rebuilt, _, _, damaged),) = skua.rows(REWRITE)
        assert (rebuilt > 0, damaged) == (True, victim == "*.pack")
        assert (files_opened(skua, 5), unindexed(skua), skua.totals(many)["indexes_unusable"]) == (1, 0, 0)
        assert skua.rows(REWRITE) == [(0, 0, 0, 0)]
    assert noticed >= 10


@pytest.mark.parametrize("victim", ["current", "*.manifest", "*.pack"])
@pytest.mark.parametrize("kind", ["bloom-filter", "bitmap"])
def test_a_write_goes_on_beside_damage(warehouse, skua, run_skua, kind, victim):
    fill(skua, {f"file-index.{kind}.columns": "key"}, files=1)
    (path,) = index_folder(warehouse.path).glob(victim)
    path.write_bytes(flipped(path.read_bytes(), 10))
    assert run_skua("-w", warehouse.path, "-c", f"{insert(1000)}; {insert(2000)}").stderr == ""
    assert (files_opened(skua, 5), files_opened(skua, 1005), unindexed(skua)) == (1, 2, 1)


def test_a_later_version_is_scanned_and_never_overwritten(warehouse, skua, run_skua):
    fill(skua, {"file-index.bloom-filter.columns": "key"})
    folder = index_folder(warehouse.path)
    (folder / "current").write_bytes(LATER_POINTER)
    plant(folder / "00000000000000aa.pack")
    before = contents(folder)
    assert files_opened(skua, 5) == 4
    for statement in (insert(4000), "VACUUM t", f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)"):
        done = run_skua("-w", warehouse.path, "-c", statement)
        assert (done.returncode, "format version 2 are not supported" in done.stderr) == (0, True)
    for statement in (REWRITE, 'SELECT * FROM "t$file_indexes"'):
        error = skua.error(statement)
        assert (error.sqlstate, "format version 2" in error.message) == ("0A000", True)
    assert contents(folder) == before
