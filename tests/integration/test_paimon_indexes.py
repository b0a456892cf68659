"""Paimon's own file indexes, as its Java library writes them, and Skua's indexes of a Paimon table."""

import random
import struct

import pytest

from tests.support import quote_text
from tests.support.paimon_values import TYPES, literal

# Each kind, and the types that Paimon does not write it for.
KINDS = {
    "bloom-filter": ("BOOLEAN", "DECIMAL"),
    "bitmap": ("DECIMAL", "BYTES"),
    "bsi": ("BOOLEAN", "FLOAT", "DOUBLE", "CHAR", "STRING", "BYTES"),
    "range-bitmap": ("BYTES", "DECIMAL(30", "TIMESTAMP(9)"),
}
VARIANTS = {
    "bloom-filter": ("bloom-filter", {"items": "100", "fpp": "0.000001"}),
    "bitmap-1": ("bitmap", {"version": "1"}),
    "bitmap-2": ("bitmap", {"index-block-size": "64b"}),
    "bsi": ("bsi", {}),
    "range-bitmap": ("range-bitmap", {}),
    "range-bitmap-chunks": ("range-bitmap", {"chunk-size": "20b"}),
}
NO_STATISTICS = {"metadata.stats-mode": "none"}


def index_options(variant, columns):
    kind, settings = VARIANTS[variant]
    own = {f"file-index.{kind}.{column}.{name}": value for column in columns for name, value in settings.items()}
    return {f"file-index.{kind}.columns": ",".join(columns)} | own | NO_STATISTICS


def typed_columns(variant):
    kinds = [kind for kind in TYPES if not kind.startswith(KINDS[VARIANTS[variant][0]])]
    return {f"c{index}": kind for index, kind in enumerate(kinds)}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_index_on_every_type(paimon, connect, variant):
    """The first file has each value but the second, some once and some often; the other has only NULLs."""
    columns = typed_columns(variant)
    pools = [[value for value in TYPES[kind][1] if value != TYPES[kind][1][1]] + [None] for kind in columns.values()]
    rows = [[row, *(pool[row if row < len(pool) else -1 - row % 2] for pool in pools)] for row in range(30)]
    nulls = [[30 + row, *(None for _ in pools)] for row in range(2)]
    table = paimon.create("t", {"id": "INT"} | columns, rows, nulls, options=index_options(variant, columns))
    skua, reference = connect(), connect(reference_mode=True)
    for column, kind in columns.items():
        values = [literal(TYPES[kind][0], value) for value in TYPES[kind][1]]
        tests = [f"{operator} {value}" for value in values for operator in ["=", "<", ">=", "<=", "<>"]]
        for test in [*tests, "IS NULL", "IS NOT NULL", f"IN ({values[0]}, {values[-1]})"]:
            query = f"SELECT id FROM {table} WHERE {column} {test} ORDER BY id"
            expected = reference.rows(query)
            assert skua.rows(query) == expected, (kind, test)
            totals = skua.totals(query)
            assert totals["indexes_unusable"] == 0, (kind, test)
            if variant != "bloom-filter" and kind != "TIMESTAMP(9)":
                scanned_rows = {(True, False): 30, (False, True): 2, (True, True): 32, (False, False): 0}[
                    any(row < (30,) for row in expected), any(row >= (30,) for row in expected)
                ]
                assert scanned_rows - totals["rows_skipped_by_index"] == len(expected), (kind, test)
        assert skua.totals(f"SELECT id FROM {table} WHERE {column} = {values[1]}")["files_skipped_by_index"] >= 1, kind


def test_the_public_indexes_are_used(corpus, skua):
    for table, condition, counter in [
        ("bitmap_embedded", "f0 = 'Carl'", "files_skipped_by_index"),
        ("bitmap_index_file", "f0 = 'Lucy'", "rows_skipped_by_index"),
        ("bitmap_schema_evolution", "f4 = 'Alice'", "rows_skipped_by_index"),
        ("bloom_filter", "f1 = 150", "files_skipped_by_index"),
        ("bsi", "f2 < 0", "rows_skipped_by_index"),
    ]:
        totals = skua.totals(f"SELECT * FROM paimon_scan('{corpus}/paimon/{table}') WHERE {condition}")
        assert (totals[counter] > 0, totals["indexes_unusable"]) == (True, 0), table


@pytest.mark.parametrize("name", ["bitmap-index-v1", "bitmap-index-v2"])
def test_the_public_bitmaps_of_many_values(paimon, corpus, skua, name):
    wanted = [2269, 21292, 23667, 35066, 42377, 46085, 64811, 79062, 96161]
    rows = [[row, "asdfghjkl123_5000" if row in wanted else "other"] for row in range(100_000)]
    table = paimon.create(
        "t",
        {"id": "INT", "s": "STRING"},
        rows,
        options={"file-index.bitmap.columns": "s", "file-index.in-manifest-threshold": "1 b"},
    )
    [path] = table.files("*/*.index")
    head, body = path.read_bytes(), (corpus / "paimon-index" / name).read_bytes()
    size = struct.unpack(">i", head[12:16])[0]
    path.write_bytes(head[: size - 8] + struct.pack(">ii", len(body), 0) + body)
    query = f"SELECT id FROM {table} WHERE s = 'asdfghjkl123_5000' ORDER BY id"
    assert skua.rows(query) == [(row,) for row in wanted]
    assert skua.totals(query)["rows_skipped_by_index"] == 100_000 - len(wanted)


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_index_outlives_renaming_and_widening(paimon, connect, variant):
    old = {"n": "INT", "d": "DATE", "t": "TIMESTAMP(3)", "\U0001f600": "SMALLINT"}
    rows = [[1, "2025-03-01", "2025-03-01 00:00:00.001", 1], [3, "2025-03-03", "2025-03-01 00:00:00.003", 3]]
    table = paimon.create("t", old, rows, options=index_options(variant, old))
    for option in sorted(index_options(variant, old), key=lambda name: name.endswith(".columns")):
        table.alter("unset", option)  # or Paimon refuses the changes
    for name, kind in {"n": "BIGINT", "d": "TIMESTAMP(6)", "t": "TIMESTAMP(9)"}.items():
        table.alter("retype", name, type=kind)
    table.alter("rename", "n", to="m")
    skua = connect()
    for condition, count in [
        ("m = 3", 1),
        ("m = 2", 0),
        ("m = 4294967297", 0),
        ("d = '2025-03-03'", 1),
        ("d = '2025-03-03 00:00:01'", 0),
        ("t = '2025-03-01 00:00:00.003'", 1),
        ("t = '2025-03-01 00:00:00.003000001'", 0),
        ('"\U0001f600" = 2', 0),
    ]:
        assert len(skua.rows(f"SELECT m FROM {table} WHERE {condition}")) == count, condition
        assert skua.totals(f"SELECT m FROM {table} WHERE {condition}")["files_skipped_by_index"] == 1 - count
    assert skua.rows(f"SELECT m FROM {table} WHERE d > '2025-03-01 00:00:01'") == [(3,)]
    table.alter("retype", "m", type="STRING")
    query = f"SELECT m FROM {table} WHERE m = '3'"
    assert skua.rows(query) == [("3",)]
    assert 'index of "n" is not used: the column\'s type has changed' in skua.explain(query, "VERBOSE")


@pytest.mark.parametrize("order", ["v", "v DESC", "v NULLS FIRST", "v DESC NULLS LAST"])
def test_a_range_bitmap_gives_a_top_n_its_rows(paimon, connect, order):
    numbers = random.Random(1).sample(range(9000), 9000)
    rows = [[row, None if number % 3000 == 0 else number // 2, number % 2] for row, number in enumerate(numbers)]
    options = {"file-index.range-bitmap.columns": "v", "file-index.bitmap.columns": "odd"}
    options |= {"deletion-vectors.enabled": "true"}
    table = paimon.create("t", {"id": "INT", "v": "INT", "odd": "INT"}, rows[:4500], rows[4500:], options=options)
    table.do("delete", positions=[row % 4500 for row, number in enumerate(numbers) if not 8 < number < 8990])
    skua, reference = connect(threads=1), connect(reference_mode=True)
    for condition, most_rows in [("true", 30), ("odd = 1", 30), ("id % 2 = 0", 4600)]:
        query = f"SELECT id, v FROM {table} WHERE {condition} ORDER BY {order}, id LIMIT 7 OFFSET 2"
        assert skua.rows(query) == reference.rows(query)
        totals = skua.totals(query)
        assert 4500 * totals["files_scanned"] - totals["rows_skipped_by_index"] <= most_rows, condition


def test_the_two_zeros_tie_in_a_top_n(paimon, skua):
    rows = [[1, "0.0"], [2, "-0.0"], [3, "0.0"], [4, "-0.0"]]
    table = paimon.create("t", {"id": "INT", "v": "DOUBLE"}, rows, options={"file-index.range-bitmap.columns": "v"})
    assert skua.rows(f"SELECT id FROM {table} ORDER BY v, id LIMIT 1") == [(1,)]
    assert skua.rows(f"SELECT id FROM {table} ORDER BY v DESC, id DESC LIMIT 1") == [(4,)]


def test_a_bitmap_gives_a_count_unless_indexes_are_off(paimon, connect):
    table = paimon.create("t", {"v": "INT"}, [[1], [2], [2], [3]], options={"file-index.bitmap.columns": "v"})
    query = f"SELECT count(*) FROM {table} WHERE v = 2"
    for session, files in [(connect(), 0), (connect(file_index_enabled=False), 1)]:
        assert (session.value(query), session.totals(query)["files_scanned"]) == (2, files)
    table.alter("option", "file-index.read.enabled", to="false")
    assert connect().totals(query)["files_scanned"] == 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_keys_of_a_join_probe_the_indexes(paimon, skua, variant):
    batches = [[[start + 4 * step] for step in range(50)] for start in range(4)]
    table = paimon.create("t", {"v": "INT"}, *batches, options=index_options(variant, ["v"]))
    query = f"SELECT v FROM {table} JOIN (VALUES (5), (101)) AS wanted(v) USING (v) ORDER BY v"
    assert (skua.rows(query), skua.totals(query)["files_skipped_by_index"]) == ([(5,), (101,)], 3)


def test_indexes_that_paimon_built_later(paimon, skua):
    table = paimon.create("t", {"id": "INT", "v": "INT"}, [[1, 1], [2, 9]], [[3, 1], [4, 5], [5, 9]])
    listed = "SELECT record_count, column_name, index_type, storage_type, index_file_path IS NULL, built_by FROM "
    listed += table.scan("metadata_table => 'file_indexes'") + " ORDER BY 1"
    assert skua.rows(listed) == []
    table.alter("option", "file-index.bitmap.columns", to="v")
    for threshold, storage in [("1 kb", "EMBEDDED"), ("1 b", "FILE")]:
        table.alter("option", "file-index.in-manifest-threshold", to=threshold)
        table.do("reindex")
        assert skua.rows(listed) == [(rows, "v", "bitmap", storage, storage != "FILE", "paimon") for rows in (2, 3)]
        assert skua.value(f"SELECT sum(id) FROM {table}") == 15
        assert skua.totals(f"SELECT id FROM {table} WHERE v = 5")["files_skipped_by_index"] == 1


def test_only_the_wanted_part_of_a_large_index_file_is_read(paimon, uncached):
    table = paimon.create(
        "t", dict.fromkeys("abc", "INT"), [[1, 1, 1], [3, 3, 3]], options={"file-index.bloom-filter.columns": "a,b"}
    )
    [index] = table.files("*/*.index")
    totals = uncached.totals(f"SELECT * FROM {table} WHERE b = 2")
    assert totals["files_skipped_by_index"] == 1
    assert 0 < totals["index_bytes_read"] < 0.6 * index.stat().st_size
    for condition in ["c = 2", "b > 2"]:
        assert uncached.totals(f"SELECT * FROM {table} WHERE {condition}")["index_bytes_read"] == 0


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_index_that_cannot_be_used_means_a_scan(paimon, uncached, variant):
    options = index_options(variant, ["v"]) | {"file-index.in-manifest-threshold": "1 b"}
    table = paimon.create("t", {"v": "INT"}, [[number % 9] for number in range(40)], options=options)
    [path] = table.files("*/*.index")
    whole, kind = path.read_bytes(), VARIANTS[variant][0]
    body = struct.unpack(">i", whole[12:16])[0]
    version = body + 4 * (kind == "range-bitmap")
    damages = [
        (None, "their file is missing"),
        (b"", "it is empty"),
        (whole[:-1], "its head is damaged"),
        (whole[:11] + b"\2" + whole[12:], "version 2 is not supported"),
        (whole.replace(kind.encode(), kind.upper().encode()), "that type of index is not supported"),
        (whole[:body] + bytes(len(whole) - body), "it is damaged"),
        (whole[:version] + b"\x09" + whole[version + 1 :], "damaged" if kind == "bloom-filter" else "version 9 is not"),
    ]
    query = f"SELECT count(*) FROM {table} WHERE v = 4"
    for content, note in damages:
        path.unlink(missing_ok=True)
        if content is not None:
            path.write_bytes(content)
        assert (uncached.value(query), uncached.totals(query)["indexes_unusable"]) == (4, 1), note
        assert note in uncached.explain(query, "VERBOSE")
    # With no checksum, a changed byte can change an answer. It must never make an error.
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :])
        assert uncached.value(query) <= 40
        assert len(uncached.rows(f"SELECT v FROM {table} ORDER BY v LIMIT 3")) <= 3


def test_skuas_own_indexes_serve_a_paimon_table(paimon, connect, tmp_path):
    batches = [[[start + 4 * step, start % 2] for step in range(50)] for start in range(4)]
    table = paimon.create("t", {"v": "INT", "k": "INT"}, *batches, partition=["k"])
    before = table.files("**/*")
    skua = connect()
    skua.execute(f"{paimon.attach()}; USE p")
    build = "CALL sys.rewrite_file_index(table => 't', options => map('file-index.bitmap.columns', 'v'){})"
    assert "index_location" in skua.error(build.format("")).hint
    skua.execute(f"SET index_location = {quote_text(str(tmp_path / 'indexes'))}")
    assert skua.rows(build.format(", partitions => 'k=1'"))[0][0] == 2
    assert skua.rows(build.format(", where => 'k = 0'"))[0][0] == 2
    for source in ["t", table]:
        assert skua.rows(f"SELECT k FROM {source} WHERE v = 101") == [(1,)]
        assert skua.totals(f"SELECT k FROM {source} WHERE v = 101")["files_skipped_by_index"] == 3
    listed = 'SELECT column_name, index_type, built_by, count(DISTINCT file_path) FROM "t$file_indexes" GROUP BY ALL'
    assert skua.rows(listed) == [("v", "bitmap", "skua", 4)]
    assert table.files("**/*") == before
    table.alter("retype", "v", type="TINYINT")
    assert skua.rows("SELECT k FROM t WHERE v = -127") == [(1,)]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 25))])
def test_random_queries_agree_with_reference_mode(paimon, connect, seed):
    chance = random.Random(seed)
    columns, options = {"id": "INT", "wide": "BIGINT", "word": "STRING"}, {}
    pools = {"wide": [str(n) for n in range(-3000, 3000)], "word": [f"w{n}" for n in range(500)]}
    for index, kind in enumerate(chance.sample(list(TYPES), 4)):
        columns[f"c{index}"], pools[f"c{index}"] = kind, TYPES[kind][1]
    for variant in {VARIANTS[name][0]: name for name in chance.sample(list(VARIANTS), 3)}.values():
        fitting = [name for name in pools if not columns[name].startswith(KINDS[VARIANTS[variant][0]])]
        options |= index_options(variant, chance.sample(fitting, (len(fitting) + 1) // 2))
    options |= {"metadata.stats-mode": chance.choice(["none", "counts", "full", "truncate(2)"])}
    has_buckets = seed % 3 == 2
    if has_buckets:
        options |= {"bucket": "3", "bucket-key": "word"}
    else:
        options |= {"deletion-vectors.enabled": "true", "deletion-vectors.bitmap64": str(seed % 2 == 1).lower()}
    table = paimon.create("t", columns, options=options)
    for start, size in enumerate([1, 300, 70_000 if seed else 5000, 3000]):
        own = [[*chance.sample(pool, chance.randint(1, len(pool))), None] for pool in pools.values()]
        table.write([[start * 100_000 + row, *map(chance.choice, own)] for row in range(size)])
        if start == 2 and not has_buckets:
            table.do("delete", positions=chance.sample(range(5000), 1500))

    def condition():
        name = chance.choice(list(pools))
        a, b, *many = (literal(TYPES[columns[name]][0], chance.choice(pools[name])) for _ in range(50))
        tests = [f"= {a}", f"<> {a}", f"< {a}", f">= {a}", f"BETWEEN {a} AND {b}", "IS NULL", "IS NOT NULL"]
        return f"{name} {chance.choice([*tests, f'NOT IN ({a}, {b})', 'IN (' + ', '.join(many) + ')'])}"

    skua, reference = connect(), connect(reference_mode=True)
    skipped = 0
    for _ in range(150):
        where = chance.choice(["true", "{}", "{}", "{} AND {}", "{} OR {}", "NOT ({} AND {})"])
        source, name = f"{table} WHERE {where.format(condition(), condition())}", chance.choice(list(pools))
        order = f"{name} {chance.choice(['ASC', 'DESC'])} NULLS {chance.choice(['FIRST', 'LAST'])}"
        query = chance.choice(
            [
                f"SELECT count(*), sum(id) FROM {source}",
                f"SELECT count(*) FROM {source}",
                f"SELECT count({name}), min({name}) IS NULL, max(wide), min(word) FROM {source}",
                f"SELECT id FROM {source} ORDER BY {order}, id LIMIT {chance.choice([1, 10, 400])}",
            ]
        )
        assert skua.rows(query) == reference.rows(query), query
        totals = skua.totals(query)
        assert totals["indexes_unusable"] == 0, query
        skipped += totals["rows_skipped_by_index"] + totals["files_skipped_by_index"]
    assert skipped > 0
