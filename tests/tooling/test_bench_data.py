"""The generated data of the main suites, its copies by other writers, and the floor that decompression sets."""

from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench import decompression
from bench.decompression import Floor, compressed_pages, named_columns, read_chunk
from bench.engines import PeerEngine, SkuaEngine
from bench.groups import data as groups_data
from bench.groups import suite as groups
from bench.measure import Contest
from bench.tpch import shuffled
from bench.tpch import suite as tpch
from bench.web import data as web_data
from bench.web import suite as web
from bench.writers import written_by
from harness.duck import create_views


def read(paths):
    return pa.concat_tables(pq.read_table(path) for path in paths)


@pytest.fixture
def own_data(tmp_path, monkeypatch):
    monkeypatch.setenv("SKUA_BENCH_DATA", str(tmp_path))


@pytest.mark.parametrize(("load", "count"), [(web.load, 40), (groups.load, 15)], ids=["web", "groups"])
def test_skua_agrees_with_duckdb_on_every_query_and_none_is_empty(load, count):
    suite = load(0.01, 0)
    assert len(suite.queries) == count
    with closing(SkuaEngine(suite, {})) as skua, closing(PeerEngine("duckdb", suite, 2)) as peer:
        contest = Contest({"skua": skua, "duckdb": peer})
        for query in suite.queries:
            assert (query.name, contest.measure(query, repeats=0).problem) == (query.name, "")
            rows = skua.run(query).rows
            assert rows, query.name
            assert any(rows[0]), query.name
            assert None not in rows[0], query.name


@pytest.mark.parametrize(("load", "data"), [(web.load, web_data), (groups.load, groups_data)], ids=["web", "groups"])
def test_the_rows_are_the_same_however_they_are_cut_into_parts(load, data, tmp_path, monkeypatch):
    tables = []
    for rows_per_part in (2000, 1100):
        monkeypatch.setenv("SKUA_BENCH_DATA", str(tmp_path / str(rows_per_part)))
        monkeypatch.setattr(data, "ROWS_PER_PART", rows_per_part)
        files = load(0.0001, 0).files
        assert max(map(len, files.values())) == -(-2000 // rows_per_part)
        tables.append({name: read(paths) for name, paths in files.items()})
    assert tables[0] == tables[1]


def test_page_views_are_skewed_and_come_in_runs(duck):
    files = web.load(0.01, 0).files
    views = read(files["views"])
    assert (views.num_rows, views.num_columns) == (200_000, 45)
    assert views.select(["site_id", "view_date"]) == views.select(["site_id", "view_date"]).sort_by(
        [("site_id", "ascending"), ("view_date", "ascending")]
    )
    create_views(duck, files)
    url_bytes, empty_share, foreign_share, views_per_session = duck.sql("""
        SELECT avg(strlen(url)), avg((search_phrase = '')::INT), avg((strlen(title) > length(title))::INT),
            count(*) / count(DISTINCT session_id) FROM views""").fetchone()
    assert 70 < url_bytes < 100
    assert 0.8 < empty_share < 0.9
    assert 0.1 < foreign_share < 0.4
    assert 4 < views_per_session < 8
    for column in ("user_id", "url", "title", "search_phrase"):
        counts = f"SELECT count(*) AS n FROM views WHERE {column}::VARCHAR <> '' GROUP BY {column}"
        assert duck.sql(f"SELECT max(n) / median(n) FROM ({counts})").fetchone()[0] > 100, column


def test_join_keys_are_unique_unordered_and_match_nine_times_in_ten():
    files = groups.load(0.01, 0).files
    ordered, parcels = (read(files[t])[key].to_pylist() for t, key in [("orders", "o_parcel"), ("parcels", "p_id")])
    assert (sorted(ordered), sorted(parcels)) == (list(range(200_000)), list(range(20_000, 220_000)))
    for keys in (ordered, parcels):
        assert len({keys[n + 1] - keys[n] for n in range(1000)}) > 950


@pytest.mark.usefixtures("own_data")
def test_shuffling_spreads_keys_and_rows_and_keeps_every_join(duck, monkeypatch):
    monkeypatch.setattr(shuffled, "ROWS_PER_PART", 25_000)
    facts = """SELECT c_name, s_name, p_name, theirs.n_name, r_name, o_comment, l_comment, l_linenumber, ps_availqty
        FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
        JOIN partsupp ON (l_partkey, l_suppkey) = (ps_partkey, ps_suppkey) JOIN part ON l_partkey = p_partkey
        JOIN supplier ON l_suppkey = s_suppkey JOIN nation AS theirs ON c_nationkey = theirs.n_nationkey
        JOIN nation AS ours ON s_nationkey = ours.n_nationkey JOIN region ON ours.n_regionkey = r_regionkey
        ORDER BY ALL"""
    plain, mixed = tpch.load(0.01, 0), shuffled.load(0.01, 0)
    create_views(duck, plain.files)
    expected = duck.sql(facts).fetchall()
    create_views(duck, mixed.files)
    assert len(expected) > 60_000
    assert duck.sql(facts).fetchall() == expected

    for table, paths in mixed.files.items():
        rows = read(paths)
        for name in (name for name in rows.column_names if name.endswith("key")):
            keys = sorted(set(rows[name].to_pylist()))
            assert keys[-1] - keys[0] > 2**60, (table, name)
    parts = [read([path])["l_orderkey"].to_pylist() for path in mixed.files["lineitem"]]
    assert len(parts) == 3
    assert sum(parts[0][n] == parts[0][n + 1] for n in range(10_000)) < 10
    assert len(set(parts[0]) & set(parts[2])) > 5000  # an order's lines lie all over the table


@pytest.mark.usefixtures("own_data")
@pytest.mark.parametrize(("writer", "signature", "codec"), [("duckdb", "DuckDB", "SNAPPY"), ("skua", "skua", "ZSTD")])
def test_a_writers_copy_has_the_same_rows_in_the_same_order(writer, signature, codec, monkeypatch):
    monkeypatch.setattr(web_data, "ROWS_PER_PART", 700)
    original = web.load(0.0001, 0)
    left_over = original.warehouse.with_name(f"{original.warehouse.name}-by-{writer}") / "catalog.db"
    left_over.parent.mkdir()
    left_over.write_text("of an interrupted build")
    copy = written_by(writer, original)
    assert read(copy.files["views"]).to_pydict() == read(original.files["views"]).to_pydict()
    footer = pq.read_metadata(copy.files["views"][0])
    assert signature.lower() in footer.created_by.lower()
    assert footer.row_group(0).column(0).compression == codec
    with closing(SkuaEngine(copy, {})) as skua:
        assert skua.run(copy.queries[0]).rows == [(2000,)]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_the_pages_of_a_chunk_decompress_to_its_values(tmp_path, version, codec):
    path = str(tmp_path / "t.parquet")
    texts = [None if n % 7 == 0 else f"value {n:05} " * 3 for n in range(5000)]
    options = {"data_page_version": version, "use_dictionary": False, "data_page_size": 10_000}
    pq.write_table(pa.table({"t": texts}), path, compression=codec, **options)
    pages = list(compressed_pages(read_chunk(path, pq.read_metadata(path).row_group(0).column(0))))
    plain = b"".join(pa.decompress(page.compressed, page.size_bytes, codec, asbytes=True) for page in pages)
    assert len(pages) > 3
    assert plain.count(b"value ") == 3 * sum(text is not None for text in texts)


def test_pages_that_are_stored_as_they_are_cost_nothing(tmp_path):
    path = str(tmp_path / "t.parquet")
    noise = read(web.load(0.01, 0).files["views"]).select(["view_id", "url"])
    pq.write_table(noise, path, compression="snappy", data_page_version="2.0", use_dictionary=False)
    group = pq.read_metadata(path).row_group(0)
    assert [bool(list(compressed_pages(read_chunk(path, group.column(n))))) for n in (0, 1)] == [False, True]
    pq.write_table(noise, path, compression="none")
    assert decompression.column_seconds([path], "url") == 0


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FROM t", ""),
        ("SELECT A FROM t WHERE b = 'c'", "t.a t.b"),
        ("SELECT * FROM u", "u.a u.d"),
        ("SELECT * FROM (SELECT b FROM t) WHERE EXISTS ( SELECT * FROM u WHERE d = b)", "t.b u.d"),
    ],
)
def test_the_floor_is_of_the_columns_that_a_query_names(sql, expected):
    assert list(map(".".join, named_columns(sql, {"t": ["a", "b", "c"], "u": ["a", "d"]}))) == expected.split()


def test_the_floor_is_measured_once_and_shared_among_threads(tmp_path, monkeypatch):
    files = web.load(0.01, 0).files
    urls, flags = (Floor(tmp_path, files).seconds(f"SELECT {name} FROM views", 1) for name in ("url", "is_robot"))
    assert urls > 10 * flags >= 0
    monkeypatch.delattr(decompression, "column_seconds")
    assert Floor(tmp_path, files).seconds("SELECT url, is_robot FROM views", 2) == pytest.approx((urls + flags) / 2)
