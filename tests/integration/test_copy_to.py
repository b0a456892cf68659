"""COPY TO: its text files, their order, and that a file appears whole or not at all."""

import csv
import gzip
import json
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest
import zstandard

from harness import client
from harness.faults import LoseReply, Reset, Respond, Stall
from tests.integration.copy_samples import TEXTS, fill_table

ROWS = "SELECT * FROM (VALUES (1, 'a,b', [1.5]), (2, '', NULL), (NULL, '=1', [])) t(n, s, n)"
CSV = 'n,s,n_2\n1,"a,b",[1.5]\n2,"",\n,=1,[]\n'
JSON = ['{"n":1,"s":"a,b","n_2":[1.5]}', '{"n":2,"s":"","n_2":null}', '{"n":null,"s":"=1","n_2":[]}']
MANY = "SELECT n, md5(n::TEXT) AS s FROM range(100000) t(n)"
LARGE = "SELECT n, repeat('x', 1000) AS s FROM range(20000) t(n)"
DENIED = Respond(403, b"<Error><Code>AccessDenied</Code></Error>")
every_format = pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.json.gz"])


def text_of(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data).decode()
    return zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read().decode()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("'t.CSV'", CSV),
        ("'t.json' WITH (FORMAT csv)", CSV),
        ("'t' WITH CSV HEADER", CSV),
        ("'t.tsv'", 'n\ts\tn_2\n1\t"a,b"\t[1.5]\n2\t""\t\n\t=1\t[]\n'),
        ("'t.csv' (HEADER false, DELIMITER '|', NULL '2', QUOTE '~')", "1|~a,b~|[1.5]\n~2~|~~|2\n2|=1|[]\n"),
        ("'t.csv' (ESCAPE_FORMULAS)", CSV.replace("=1", '"\'=1"')),
        ("'t.json'", "\n".join(JSON) + "\n"),
        ("'t.json' (ARRAY true)", "[\n" + ",\n".join(JSON) + "\n]\n"),
    ],
)
def test_the_text(skua, tmp_path, target, expected):
    assert skua.execute(f"COPY ({ROWS}) TO {target}").names == []
    assert list(files_in(tmp_path).values()) == [expected.encode()]


def test_the_setting_escapes_formulas_in_names_and_text_but_not_numbers(connect, tmp_path):
    connect(escape_formulas=True).execute("""COPY (SELECT '-1' AS "=a", -1 AS b) TO 't.csv' (NULL 'NA')""")
    assert (tmp_path / "t.csv").read_text() == '"\'=a",b\n"\'-1",-1\n'


def test_others_read_awkward_text(skua, duck, tmp_path):
    fill_table(skua, {"VARCHAR": TEXTS, "INT": ["1"] * (len(TEXTS) + 1)})
    skua.execute("DELETE FROM t WHERE c1 IS NULL; COPY t TO 't.csv'; COPY t TO 't.json'")
    expected = [*TEXTS, None]
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [row["c0"] for row in csv.DictReader(file)] == [*TEXTS, ""]
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    nulls = pyarrow.csv.ConvertOptions(null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False)
    assert pyarrow.csv.read_csv(tmp_path / "t.csv", None, parsing, nulls)["c0"].to_pylist() == expected
    assert pyarrow.json.read_json(tmp_path / "t.json")["c0"].to_pylist() == expected
    for source in (f"read_csv('{tmp_path}/t.csv', allow_quoted_nulls = false)", f"'{tmp_path}/t.json'"):
        assert duck.sql(f"SELECT list(c0) FROM {source}").fetchone() == (expected,)


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_the_runs_of_several_threads_make_one_compressed_stream(connect, duck, tmp_path, suffix):
    skua = connect(threads=4)
    skua.execute(f"COPY ({MANY}) TO 't.csv.{suffix}' (COMPRESSION_LEVEL 1)")
    skua.execute(f"COPY ({MANY}) TO 't.json.{suffix}' (ARRAY, COMPRESSION_LEVEL 1)")
    assert sorted(row["n"] for row in json.loads(text_of(tmp_path / f"t.json.{suffix}"))) == list(range(100000))
    assert sorted(pyarrow.csv.read_csv(tmp_path / f"t.csv.{suffix}")["n"].to_pylist()) == list(range(100000))
    for name in ("csv", "json"):
        query = f"SELECT count(DISTINCT n), count(*) FROM '{tmp_path}/t.{name}.{suffix}' WHERE s = md5(n::TEXT)"
        assert duck.sql(query).fetchall() == skua.rows(query) == [(100000, 100000)]


@pytest.mark.parametrize("settings", [{}, {"debug_force_spill": True}], ids=["memory", "spilled"])
def test_order_by_is_kept(connect, tmp_path, settings):
    skua = connect(threads=4, **settings)
    ordered = "SELECT n, 'some words to fill a run' AS s FROM range(150000) t(n) ORDER BY n DESC"
    skua.execute(f"COPY ({ordered}) TO 't.parquet' (ROW_GROUP_SIZE 7000); COPY ({ordered}) TO 't.csv.zst'")
    skua.execute(f"COPY ({ordered}) TO 't.json' (ARRAY)")
    expected = list(range(150000))[::-1]
    assert pq.read_table(tmp_path / "t.parquet")["n"].to_pylist() == expected
    assert pyarrow.csv.read_csv(tmp_path / "t.csv.zst")["n"].to_pylist() == expected
    assert [row["n"] for row in json.loads((tmp_path / "t.json").read_text())] == expected


# ---- Local files ----


@every_format
def test_an_error_midway_leaves_the_old_file_or_none(connect, tmp_path, name):
    skua = connect(threads=3)
    failing = f"COPY (SELECT *, 1 / (n - 99000) FROM ({MANY})) TO '{name}'"
    assert skua.error(failing).sqlstate == "22012"
    assert files_in(tmp_path) == {}
    (tmp_path / name).write_bytes(b"old")
    assert skua.error(failing).sqlstate == "22012"
    assert files_in(tmp_path) == {name: b"old"}


@every_format
def test_a_full_disk_ends_the_statement_and_nothing_else(connect, tmp_path, name):
    skua = connect(threads=3)
    (tmp_path / name).write_bytes(b"old")
    resource.prlimit(skua.pid, resource.RLIMIT_FSIZE, (1 << 19, resource.RLIM_INFINITY))
    error = skua.error(f"COPY ({MANY}) TO '{name}'")
    assert (error.sqlstate, error.message) == ("53100", f'cannot write file "{name}": File too large')
    assert files_in(tmp_path) == {name: b"old"}
    skua.execute(f"COPY (SELECT 7 AS n) TO '{name}'")
    assert skua.value(f"FROM '{name}'") == 7


def test_a_timeout_leaves_no_file(connect, tmp_path):
    endless = "COPY (SELECT n % 2 FROM range(1000000000000) t(n)) TO 't.parquet'"
    assert connect(statement_timeout="100ms").error(endless).sqlstate == "57014"
    assert files_in(tmp_path) == {}


def has_file_open(process, folder):
    try:
        return any(str(link.readlink()).startswith(str(folder)) for link in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def test_a_killed_process_leaves_nothing(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("the file system has no nameless files")
    endless = "COPY (SELECT n % 2 FROM range(1000000000000) t(n)) TO 't.parquet'"
    with subprocess.Popen([client.program(), "-c", endless], cwd=tmp_path, env=client.environment()) as process:
        deadline = time.monotonic() + 60
        while not (was_open := has_file_open(process, tmp_path)) and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()
    assert (was_open, process.returncode, files_in(tmp_path)) == (True, -signal.SIGKILL, {})


def test_a_file_may_replace_the_one_that_it_reads(skua):
    skua.execute("COPY (SELECT 1 AS n) TO 'new/folder/t.parquet'")
    for _ in range(2):
        skua.execute("COPY (SELECT n * 3 AS n FROM 'new/folder/t.parquet') TO 'new/folder/t.parquet'")
    assert skua.value("FROM 'new/folder/t.parquet'") == 9


def test_replacing_keeps_permissions_and_follows_links(skua, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/link").symlink_to("data")
    (tmp_path / "t.csv").symlink_to("real/link")
    skua.execute("COPY (SELECT 1 AS n) TO 't.csv'")
    (tmp_path / "real/data").chmod(0o640)
    skua.execute("COPY (SELECT 2 AS n) TO 't.csv'")
    assert (tmp_path / "t.csv").is_symlink()
    assert files_in(tmp_path / "real") == {"link": b"n\n2\n", "data": b"n\n2\n"}
    assert stat.S_IMODE((tmp_path / "real/data").stat().st_mode) == 0o640


def test_what_is_no_regular_file_is_not_replaced(skua, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    (tmp_path / "to_pipe").symlink_to("pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "kept").write_text("old")
    (tmp_path / "kept").chmod(0o444)
    for name, sqlstate, cause in [
        ("pipe", "42809", "it is not a regular file"),
        ("to_pipe", "42809", "it is not a regular file"),
        ("/proc/self/fd/2", "42809", "it is not a regular file"),  # the session's log, which is one
        ("folder", "42809", "it is a folder"),
        ("loop", "58030", "Too many levels of symbolic links"),
        ("kept", "42501", "it is read-only"),
        ("kept/t", "58030", "Not a directory"),
    ]:
        error = skua.error(f"COPY (SELECT 1) TO '{name}' (FORMAT csv)")
        assert (error.sqlstate, error.message) == (sqlstate, f'cannot write file "{name}": {cause}')
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)
    assert (tmp_path / "kept").read_text() == "old"


# ---- S3 ----


@every_format
def test_out_to_s3_and_back(bucket, connect_s3, name):
    skua = connect_s3()
    skua.execute(f"COPY (SELECT 1 AS n, 'x' AS s) TO '{bucket.url(f'a b/{name}')}'")
    skua.execute(f"CREATE TEMP TABLE t (n INT, s TEXT); COPY t FROM '{bucket.url(f'a b/*{name}')}'")
    assert (bucket.keys(), skua.rows("FROM t")) == ([f"a b/{name}"], [(1, "x")])


def test_an_upload_survives_faults(bucket, proxy, connect_s3):
    proxy.inject(Respond(503), "PUT", "partNumber=1", nth=1)
    proxy.inject(Reset(), "PUT", "partNumber=2", nth=1)
    proxy.inject(LoseReply(), "POST", r"\?uploadId=", nth=1)
    connect_s3(threads=3).execute(f"COPY ({LARGE}) TO '{bucket.url('t.csv')}' (HEADER false)")
    assert sorted(bucket.get("t.csv").decode().splitlines()) == sorted(f"{n},{'x' * 1000}" for n in range(20000))


@pytest.mark.parametrize(("method", "path"), [("PUT", "partNumber=2"), ("POST", r"\?uploadId="), (None, None)])
def test_a_failed_upload_is_aborted_and_leaves_the_old_object(bucket, proxy, connect_s3, method, path):
    url = bucket.put("t.csv", b"old")
    if method:
        proxy.inject(DENIED, method, path)
    query = LARGE if method else f"SELECT *, 1 / (n - 19999) FROM ({LARGE})"
    with connect_s3(threads=1) as skua:
        assert skua.error(f"COPY ({query}) TO '{url}'").sqlstate == ("42501" if method else "22012")
    assert (bucket.get("t.csv"), len(proxy.requests("DELETE", "uploadId"))) == (b"old", 1)


@pytest.mark.slow
@pytest.mark.parametrize("options", ["FORMAT csv", "FORMAT parquet, COMPRESSION none"])
def test_a_slow_store_holds_the_query_back(bucket, proxy, connect_s3, options):
    proxy.inject(Stall(0.5), "PUT", "partNumber=1&")
    skua = connect_s3(threads=2, memory_limit="64MB")
    skua.execute(f"COPY (SELECT n || repeat('x', 1000) AS s FROM range(90000) t(n)) TO '{bucket.url('t')}' ({options})")
    assert len(bucket.get("t")) > 90_000_000
