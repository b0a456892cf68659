"""The file cache in front of MinIO: what it saves, and that it never changes an answer."""

import io
import os
import random
import resource
import signal
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.client import CrashError
from harness.faults import CutBody, Respond, Stall
from tests.support.rest_gateway import Gateway, Reply

KB = 1024
MB = KB * KB


@pytest.fixture
def cache_dir(tmp_path):
    return tmp_path / "not" / "yet" / "made"


@pytest.fixture
def cached(connect_s3, cache_dir):
    """Like `connect_s3`, with the file cache on."""
    return lambda warehouse=None, **settings: connect_s3(
        warehouse, **{"cache_dir": cache_dir, "cache_exit_wait": "60s"} | settings
    )


def entries(cache_dir):
    return list(cache_dir.glob("*/" + "?" * 32))


def drafts(cache_dir):
    return list(cache_dir.glob("*/incoming/*"))


def names(skua):
    return [path.rpartition("/")[2] for (path,) in skua.rows("SELECT path FROM lake_file_cache.list()")]


def add(skua, url):
    return skua.value(f"SELECT lake_file_cache.add('{url}')")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def numbers(rows, seed=0):
    """They do not compress, so a file's size depends on its rows alone: 16 bytes for each."""
    chance = random.Random(seed)
    return pa.table({"id": range(rows), "n": [chance.getrandbits(40) for _ in range(rows)]})


def put_numbers(bucket, key, rows, seed=0):
    """Gives the object's URL, its size and the sum of `n`."""
    table, file = numbers(rows, seed), io.BytesIO()
    pq.write_table(table, file, compression="none", use_dictionary=False, row_group_size=rows // 4)
    return bucket.put(key, file.getvalue()), file.tell(), sum(table["n"].to_pylist())


def sum_of(url):
    return f"SELECT sum(n) FROM read_parquet('{url}')"


def bytes_sent(proxy, path):
    return sum(request.reply_bytes for request in proxy.requests("GET", path))


def kill(skua):
    os.kill(skua.pid, signal.SIGKILL)
    with pytest.raises(CrashError, match="SIGKILL"):
        skua.close()


# ---- Hits ----


def test_one_short_run_caches_an_iceberg_table(s3_warehouse, minio, proxy, run_skua, cached, cache_dir):
    parts = [numbers(50_000, seed) for seed in range(3)]
    s3_warehouse.create("t", *parts)
    expected = sum(sum(part["n"].to_pylist()) for part in parts)
    options = "-w", s3_warehouse.path, "--set", f"cache_dir={cache_dir}", "--set", "cache_exit_wait=60s"
    done = run_skua(*options, "-c", "SELECT sum(n) FROM t", env=minio.access.through(proxy.endpoint).environment())
    assert str(expected) in done.stdout
    proxy.clear_log()
    skua = cached(s3_warehouse.path)
    assert skua.value("SELECT sum(n) FROM t") == expected
    assert skua.value("SELECT sum(id) FROM t") == 3 * sum(range(50_000))
    totals = skua.totals("SELECT sum(n) FROM t")
    assert (totals["requests"], totals["file_cache_hits"]) == (0, 3)
    assert proxy.requests() == []


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_a_plain_copy_is_checked_once_when_a_table_takes_its_file(s3_warehouse, bucket, proxy, cached, is_overwritten):
    def put(value):
        sink = io.BytesIO()
        pq.write_table(pa.table({"a": [value]}), sink, compression="none")
        return bucket.put("plain.parquet", sink.getvalue())

    url = put(1)
    size = cached().value(f"SELECT lake_file_cache.add('{url}')")
    if is_overwritten:
        assert len(bucket.get(put(2).removeprefix(bucket.url()))) == size
    s3_warehouse.create("t", pa.table({"a": [0]})).add_files([url])
    for expected_requests in [1, 0]:
        proxy.clear_log()
        with cached(s3_warehouse.path) as skua:
            assert skua.value("SELECT sum(a) FROM t") == 1 + is_overwritten
        assert len(proxy.requests(path="plain")) == expected_requests


def test_a_running_session_fills_the_cache_behind_its_queries(bucket, proxy, cached, mode):
    url, size, expected = put_numbers(bucket, "t.parquet", 40_000)
    skua = cached(**mode | {"reference_mode": False})
    assert skua.value(sum_of(url)) == expected
    wait_until(lambda: names(skua) == ["t.parquet"])
    assert skua.rows("SELECT path, file_size FROM lake_file_cache.list()") == [(url, size)]
    proxy.clear_log()
    assert skua.value(sum_of(bucket.url("*.parquet"))) == expected
    assert proxy.requests("GET", r"t\.parquet") == []


@pytest.mark.parametrize("prefetch", [False, True])
def test_a_plain_path_costs_one_request_for_its_version(bucket, proxy, cached, prefetch):
    url, size, expected = put_numbers(bucket, "t.parquet", 200_000)
    add(cached(), url)
    proxy.clear_log()
    assert cached(prefetch_whole_file=prefetch).value(sum_of(url)) == expected
    assert len(proxy.requests()) == 1
    assert bytes_sent(proxy, "") < size / 10


def test_a_cached_file_is_scanned_as_a_local_one(bucket, cached, connect_s3, tmp_path):
    """Locally a column behind a filter is read only if a row passes. From a server it is fetched beforehand."""
    url, _, _ = put_numbers(bucket, "t.parquet", 200_000)
    (tmp_path / "t.parquet").write_bytes(bucket.get("t.parquet"))
    query = "SELECT sum(n) FROM read_parquet('{}') WHERE id * id % 1000000007 = 49"
    local = connect_s3(threads=1).totals(query.format("t.parquet"))["bytes_read"]
    add(cached(), url)
    from_cache = cached(threads=1).totals(query.format(url))["bytes_read"]
    one_chunk = pq.read_metadata(tmp_path / "t.parquet").row_group(0).column(1).total_compressed_size
    assert local <= from_cache < local + one_chunk  # which the cache gives whole, and a local file by pages
    assert connect_s3().totals(query.format(url))["bytes_read"] > 1.4 * from_cache


def test_text_files_are_cached_too(bucket, proxy, cached):
    bucket.put("t.csv", b"n\n" + b"1234567\n" * 400_000)
    query = f"SELECT sum(n) FROM read_csv('{bucket.url('*.csv')}')"
    with cached() as first:
        assert first.value(query) == 1234567 * 400_000
    proxy.clear_log()
    assert cached().value(query) == 1234567 * 400_000
    assert proxy.requests("GET", r"t\.csv") == []
    proxy.clear_log()
    assert cached().value(query.replace("*.csv", "t.csv")) == 1234567 * 400_000
    assert len(proxy.requests()) == 1
    assert bytes_sent(proxy, "") < 100 * KB


def test_reference_mode_neither_reads_nor_fills_the_cache(bucket, cached):
    url, _, expected = put_numbers(bucket, "t.parquet", 20_000)
    with cached(reference_mode=True) as first:
        assert first.value(sum_of(url)) == expected
    skua = cached(reference_mode=True)
    assert names(skua) == []
    add(skua, url)
    assert skua.totals(sum_of(url))["file_cache_hits"] == 0
    assert cached().totals(sum_of(url))["file_cache_hits"] > 0


# ---- Staleness and damage ----


@pytest.mark.parametrize("pattern", ["t.parquet", "*.parquet"])
def test_an_overwritten_object_is_never_served_stale(bucket, cached, pattern):
    skua, sizes = cached(), set()
    for seed in range(3):
        _, size, expected = put_numbers(bucket, "t.parquet", 20_000, seed)
        sizes.add(size)
        query = sum_of(bucket.url(pattern))
        assert skua.value(query) == expected
        wait_until(lambda query=query: skua.totals(query)["file_cache_hits"] > 0)
        assert skua.value(query) == expected
    assert len(sizes) == 1
    assert names(skua) == ["t.parquet"]
    bucket.delete("t.parquet")
    assert skua.error(query).sqlstate == "58P01"


def test_add_replaces_an_outdated_copy_and_keeps_a_current_one(bucket, proxy, cached):
    skua = cached()
    add(skua, bucket.put("t.csv", b"n\n1\n"))
    assert add(skua, bucket.put("t.csv", b"n\n2\n" + b"0\n" * 1000)) == 2004
    proxy.clear_log()
    assert add(skua, bucket.url("t.csv")) == 2004
    assert bytes_sent(proxy, "") == 1
    assert skua.value(f"SELECT sum(n) FROM read_csv('{bucket.url('*.csv')}')") == 2
    assert len(proxy.requests("GET", r"t\.csv")) == 1


@pytest.fixture
def web(proxy):
    """A server whose answers the test sets."""
    with closing(Gateway(proxy.endpoint)) as server:
        yield server


@pytest.mark.parametrize("headers", [{}, {"ETag": 'W/"1"'}, {"Last-Modified": "Mon, 02 Jan 2023 00:00:00 GMT"}])
def test_a_file_without_a_strong_etag_is_never_served(web, cached, headers):
    reply = Reply(200, b"n\n1\n", headers)
    web.answer("", reply)
    skua, query = cached(), f"SELECT n FROM read_csv('{web.url}/t.csv')"
    add(skua, f"{web.url}/t.csv")
    assert skua.value(query) == 1
    reply.body = b"n\n2\n"
    assert skua.value(query) == 2


def test_a_url_s_query_tells_copies_apart_and_is_not_stored(web, cached, cache_dir):
    web.answer("", lambda call: Reply(200, f"n\n{call.target[-1]}\n".encode(), {"ETag": '"same"'}))
    skua, queries = cached(), {}
    for n in (1, 2):
        add(skua, f"{web.url}/t.csv?token=hush{n}")
        queries[n] = f"SELECT n FROM read_csv('{web.url}/t.csv?token=hush{n}')"
    assert [skua.value(query) for query in queries.values()] == [1, 2]
    assert skua.totals(queries[1])["file_cache_hits"] > 0
    assert skua.rows("SELECT path FROM lake_file_cache.list()") == [(f"{web.url}/t.csv",)] * 2
    assert not any(b"hush" in entry.read_bytes() for entry in entries(cache_dir))
    assert skua.value(f"SELECT lake_file_cache.remove('{web.url}/t.csv')") is True
    assert names(skua) == []


def test_a_listed_url_can_be_added(web, cached):
    web.answer("", lambda call: Reply(200, b"n\n1\n", {"ETag": '"1"'}) if "?token=" in call.target else Reply(403))
    assert cached().value(f"SELECT lake_file_cache.add(path) FROM lake_file.list('{web.url}/t.csv?token=1')") == 4


def test_a_copy_belongs_to_its_endpoint(s3_warehouse, minio, connect, cached, cache_dir):
    s3_warehouse.create("t", numbers(10))
    with cached(s3_warehouse.path) as first:
        first.execute("SELECT * FROM t")
    assert cached(s3_warehouse.path).totals("SELECT * FROM t")["requests"] == 0
    elsewhere = connect(s3_warehouse.path, minio.access.environment(), cache_dir=cache_dir)
    assert elsewhere.totals("SELECT * FROM t")["file_cache_hits"] == 0


def flip(share):
    def damage(content):
        content[int((len(content) - 1) * share)] ^= 1
        return content

    return damage


DAMAGES = {
    "header": flip(0),
    "first group": flip(0.2),
    "third group": flip(0.7),
    "footer": flip(1),
    "cut": lambda content: content[:-1],
    "emptied": lambda _: b"",
    "zeroed": lambda content: content[:4096] + bytes(len(content) - 4096),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_a_miss_and_is_replaced(bucket, proxy, cached, cache_dir, damage):
    url, _, expected = put_numbers(bucket, "t.parquet", 100_000)
    add(cached(), url)
    (entry,) = entries(cache_dir)
    sound = entry.read_bytes()
    entry.write_bytes(DAMAGES[damage](bytearray(sound)))
    proxy.clear_log()
    with cached(threads=4) as skua:
        assert skua.value(sum_of(bucket.url("*.parquet"))) == expected
        assert proxy.requests("GET", r"t\.parquet") != []
    assert entry.read_bytes() == sound


def test_a_query_that_awaits_a_lost_entry_s_bytes_can_time_out(bucket, proxy, cached, cache_dir):
    url, _, _ = put_numbers(bucket, "t.parquet", 100_000)
    add(cached(), url)
    (entry,) = entries(cache_dir)
    entry.write_bytes(flip(0.2)(bytearray(entry.read_bytes())))
    proxy.inject(Stall(30), "GET", r"t\.parquet")
    skua = cached(statement_timeout="1s", cache_exit_wait="none")
    start = time.monotonic()
    assert "statement_timeout" in skua.error(sum_of(bucket.url("*.parquet"))).message
    assert time.monotonic() - start < 15


def test_a_fill_survives_a_faulty_server(bucket, proxy, cached):
    url, size, expected = put_numbers(bucket, "t.parquet", 400_000)
    proxy.inject(Respond(503), "GET", nth=(2, 5))
    proxy.inject(CutBody(), "GET", nth=(1, 3))
    assert add(cached(), url) == size
    proxy.clear_faults()
    proxy.clear_log()
    assert cached().value(sum_of(bucket.url("*.parquet"))) == expected
    assert proxy.requests("GET", r"t\.parquet") == []


# ---- Room ----


def test_the_least_recently_used_file_leaves_first(bucket, cached, cache_dir):
    urls = {name: bucket.put(name + ".csv", b"n\n" + b"1\n" * (50 * KB)) for name in "abcde"}
    skua, other = cached(max_cache_size="350KB"), cached()
    for name in "abc":
        add(skua, urls[name])
    assert other.value(f"SELECT sum(n) FROM read_csv('{urls['a']}')") == 50 * KB
    by_time = "SELECT path FROM lake_file_cache.list() WHERE last_access_time <= now() ORDER BY last_access_time"
    assert skua.rows(by_time) == [(urls[name],) for name in "bca"]
    add(skua, urls["d"])
    assert names(skua) == ["a.csv", "c.csv", "d.csv"]
    add(skua, urls["e"])
    assert names(skua) == ["a.csv", "d.csv", "e.csv"]
    assert sum(entry.stat().st_size for entry in entries(cache_dir)) <= 350 * KB


def test_a_file_larger_than_the_cache_pushes_nothing_out(bucket, cached):
    url, _, expected = put_numbers(bucket, "large.parquet", 20_000)
    with cached(max_cache_size="100KB") as skua:
        add(skua, bucket.put("small", b"1"))
        assert add(skua, url) is None
        assert skua.value(sum_of(url)) == expected
    assert names(cached()) == ["small"]


def test_a_folder_that_cannot_be_made_fails_only_add(bucket, cached, tmp_path):
    url, _, expected = put_numbers(bucket, "t.parquet", 20_000)
    (tmp_path / "file").write_text("")
    skua = cached(cache_dir=tmp_path / "file" / "cache")
    assert skua.value(sum_of(url)) == expected
    assert "cannot write to the file cache" in skua.error(f"SELECT lake_file_cache.add('{url}')").message


def test_a_refused_write_fails_only_add(bucket, cached, cache_dir):
    url, _, expected = put_numbers(bucket, "t.parquet", 20_000)
    with cached() as skua:
        resource.prlimit(skua.pid, resource.RLIMIT_FSIZE, (100 * KB, 100 * KB))
        assert skua.value(sum_of(url)) == expected
        assert "File too large" in skua.error(f"SELECT lake_file_cache.add('{url}')").message
    assert entries(cache_dir) + drafts(cache_dir) == []


# ---- Processes ----


def test_two_processes_download_a_file_once(bucket, proxy, cached):
    url = bucket.put("large", random.Random(0).randbytes(24 * MB))
    proxy.set_latency(0.05)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda skua: add(skua, url), [cached(), cached()])) == [24 * MB] * 2
    assert bytes_sent(proxy, "") <= 30 * MB  # each reads the tail


def test_processes_that_fight_for_room_get_right_answers(bucket, cached, cache_dir):
    sums = [put_numbers(bucket, f"{number}/t.parquet", 12_000, number)[2] for number in range(6)]

    def work(seed):
        chance, hits = random.Random(seed), 0
        with cached(max_cache_size="700KB") as skua:
            for number in chance.choices(range(6), k=20):
                glob = bucket.url(f"{number}/*.parquet")
                skua.execute(
                    f"SELECT lake_file_cache.{chance.choice(['add', 'remove'])}(path) FROM lake_file.list('{glob}')"
                )
                assert skua.value(sum_of(glob)) == sums[number]
                hits += skua.totals(sum_of(glob))["file_cache_hits"]
        return hits

    with ThreadPoolExecutor() as pool:
        assert all(pool.map(work, range(3)))
    assert sum(file.stat().st_size for file in entries(cache_dir) + drafts(cache_dir)) <= 700 * KB


@pytest.mark.parametrize("ending", ["kill", "exit"])
def test_a_download_that_is_stopped_is_finished_by_the_next_process(bucket, proxy, cached, cache_dir, ending):
    url, _, expected = put_numbers(bucket, "t.parquet", 400_000)
    content = bucket.get("t.parquet")
    first = cached(cache_exit_wait="100ms")
    proxy.inject(Stall(60), "GET", nth=range(6, 1000))  # after the footer and the first four pieces
    assert first.value(f"SELECT count(*) FROM read_parquet('{url}')") == 400_000
    wait_until(lambda: len(proxy.requests()) >= 6)  # a fifth is asked for once the first is written
    assert any(request.range.startswith("bytes=0-") for request in proxy.requests())
    start = time.monotonic()
    kill(first) if ending == "kill" else first.close()
    assert time.monotonic() - start < 20
    proxy.clear_faults()
    proxy.clear_log()
    with cached() as second:
        assert names(second) == []
        assert second.value(f"SELECT count(*) FROM read_parquet('{url}')") == 400_000
    assert not any(request.range.startswith("bytes=0-") for request in proxy.requests())
    assert drafts(cache_dir) == []
    assert entries(cache_dir)[0].read_bytes().endswith(content)
    assert cached().value(sum_of(url)) == expected


def test_remove_stops_the_fill_of_another_process(bucket, proxy, cached, cache_dir):
    url, _, _ = put_numbers(bucket, "t.parquet", 20_000)
    remover = cached()
    with cached() as reader:
        proxy.inject(Stall(1), "GET", nth=range(2, 1000))
        reader.execute(f"SELECT count(*) FROM read_parquet('{url}')")
        wait_until(lambda: drafts(cache_dir))
        remover.execute(f"SELECT lake_file_cache.remove('{url}')")
    assert drafts(cache_dir) == []
    assert names(remover) == []


def test_the_cache_is_private_and_holds_no_secret(bucket, minio, cached, cache_dir):
    previous = os.umask(0)
    try:
        skua = cached()
    finally:
        os.umask(previous)
    add(skua, bucket.put("t.csv", b"n\n1\n"))
    files = list(cache_dir.rglob("*"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600, 0o700}
    assert not any(minio.access.secret.encode() in file.read_bytes() for file in files if file.is_file())


# ---- The functions ----


def test_files_are_listed_added_and_removed(bucket, cached, mode):
    keys = {"2026/a b+c%20=é'.parquet": b"123", "2026/empty.parquet": b"", "2026/z.parquet": b"12345"}
    bucket.put_all(keys | {"2026/other.csv": b"1", "2025/old.parquet": b"1"})
    expected = [(bucket.url(key), len(content)) for key, content in keys.items()]
    skua, listing = cached(**mode), f"lake_file.list('{bucket.url('2026/*.parquet')}')"
    assert skua.rows(f"SELECT * FROM {listing} ORDER BY path") == expected
    assert skua.rows(f"SELECT path, lake_file_cache.add(path) FROM {listing} ORDER BY path") == expected
    listed = skua.execute("SELECT * FROM lake_file_cache.list() ORDER BY path")
    assert listed.names == ["path", "file_size", "last_access_time"]
    assert [row[:2] for row in listed.rows] == expected
    assert skua.value("SELECT pg_size_pretty(sum(file_size)) FROM lake_file_cache.list()") == "8 bytes"

    remove = "SELECT lake_file_cache.remove(path) FROM lake_file_cache.list()"
    assert skua.rows(f"{remove} ORDER BY file_size DESC LIMIT 1") == [(True,)]
    assert names(skua) == ["a b+c%20=é'.parquet", "empty.parquet"]
    assert skua.value(f"SELECT count(*) FROM ({remove})") == 2
    assert names(skua) == []
    assert skua.value(f"SELECT lake_file_cache.remove('{expected[2][0]}')") is False


def test_add_downloads_files_side_by_side(bucket, proxy, cached):
    bucket.put_all({f"{number}.csv": b"n\n1\n" for number in range(40)})
    proxy.set_latency(0.2)
    skua = cached()
    assert skua.value(f"SELECT sum(lake_file_cache.add(path)) FROM lake_file.list('{bucket.url('*.csv')}')") == 160
    assert proxy.peak_concurrency() >= 8
    assert len(names(skua)) == 40


def test_errors_are_not_taken_for_empty_lists(bucket, cached):
    skua, url = cached(), bucket.put("t.csv", b"n\n1\n")
    assert skua.rows(f"SELECT * FROM lake_file.list('{url}')") == [(url, 4)]
    assert skua.rows(f"SELECT * FROM lake_file.list('{bucket.url('*.json')}')") == []
    assert "no-such-bucket" in skua.error("SELECT * FROM lake_file.list('s3://no-such-bucket/*')").message
    for name in ("absent.csv", "absent", "absent/"):
        assert skua.error(f"SELECT * FROM lake_file.list('{bucket.url(name)}')").sqlstate == "58P01"
    assert skua.error(f"SELECT lake_file_cache.add('{bucket.url('absent.csv')}')").sqlstate == "58P01"


def test_local_files_are_listed(skua, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/a.csv").write_text("12")
    (tmp_path / "d/b.json").write_text("")
    assert skua.rows("SELECT * FROM lake_file.list('d')") == [("d/a.csv", 2), ("d/b.json", 0)]
    assert skua.rows("SELECT * FROM lake_file.list('**/*.csv')") == [("d/a.csv", 2)]
    assert skua.rows("SELECT * FROM lake_file.list('d/a.csv')") == [("d/a.csv", 2)]
