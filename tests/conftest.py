"""Options, collection and fixtures for every test. docs/development.md shows them in use."""

import functools
import itertools
import re
from contextlib import ExitStack, closing

import pytest

from harness import ROOT, client
from harness.isolation import isolate_this_process
from harness.proxy import Proxy
from tests.support import assert_same_rows
from tests.support import paimon as paimon_support
from tests.support.collection import SqlFile, UnitFile
from tests.support.modes import select_modes
from tests.support.rest_gateway import Gateway

isolate_this_process()
_bucket_numbers = itertools.count(1)


def pytest_addoption(parser):
    parser.addoption("--modes", default="standard", help="verification modes: standard, all, or NAME,NAME...")
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--require-components", action="store_true", help="fail, not skip, where a server is missing")
    parser.addoption("--tpch-scales", default="1", help="scale factors of the slow TPC-H tests, such as 1,10")


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".test":
        return SqlFile.from_parent(parent, path=file_path)
    if file_path.match("unit/test_*.c"):
        return UnitFile.from_parent(parent, path=file_path)
    return None


def pytest_generate_tests(metafunc):
    """A test that takes `mode` runs once for each verification mode, and gets that mode's settings."""
    if "mode" in metafunc.fixturenames and not _parametrizes(metafunc, "mode"):
        modes = select_modes(metafunc.config.getoption("modes"))
        metafunc.parametrize("mode", modes.values(), ids=list(modes))


def _parametrizes(metafunc, name):
    return any(
        name in re.findall(r"\w+", str(mark.args[0])) for mark in metafunc.definition.iter_markers("parametrize")
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture
def connect(request, tmp_path):
    """`connect(warehouse=None, env={}, **settings)` starts a `skua` in tmp_path, which must exit cleanly."""
    # On a busy machine any request can straggle, and its second one would upset a count of the server's log.
    usual = {"hedged_requests_enabled": False} if {"proxy", "serve"} & set(request.fixturenames) else {}
    with ExitStack() as sessions:
        yield lambda warehouse=None, env=None, **settings: sessions.enter_context(
            client.Session(warehouse, usual | settings, tmp_path, env=env)
        )


@pytest.fixture
def skua(request, connect):
    """A session in tmp_path, on the `warehouse` fixture if the test uses that."""
    return connect(request.getfixturevalue("warehouse").path if "warehouse" in request.fixturenames else None)


@pytest.fixture
def uncached(connect):
    """A session for counting what is read: whether a new local file gets cached depends on its age in milliseconds."""
    return connect(metadata_cache_enabled=False)


@pytest.fixture
def run_skua(tmp_path):
    """`run_skua(*arguments, stdin="", env={})` runs the program to its end in tmp_path."""
    return functools.partial(client.run, cwd=tmp_path)


@pytest.fixture(scope="session")
def plain_build():
    """The build folder of `skua`. Sanitizers change how it links and uses memory, so with them the test is skipped."""
    folder = client.program().parent.parent
    if "SKUA_SANITIZE:STRING=\n" not in (folder / "CMakeCache.txt").read_text():
        pytest.skip("needs a build without sanitizers")
    return folder


@pytest.fixture
def warehouse(tmp_path):
    """An empty warehouse, to be filled through PyIceberg."""
    from tests.support.warehouse import Warehouse  # slow to import, and most tests do without it

    created = Warehouse(tmp_path / "warehouse")
    with created.catalog:
        yield created


@pytest.fixture(scope="session")
def minio(request, tmp_path_factory):
    """One MinIO for all the tests of a process."""
    from harness.minio import Minio, MissingError  # slow to import, and most tests do without it

    try:
        server = Minio(tmp_path_factory.mktemp("minio"))
    except MissingError as error:
        (pytest.fail if request.config.getoption("require_components") else pytest.skip)(str(error))
    with server:
        yield server


@pytest.fixture
def bucket(minio):
    """An empty bucket. What a test does through this object goes straight to MinIO, not through `proxy`."""
    return minio.bucket(f"test-{next(_bucket_numbers)}")


@pytest.fixture
def proxy(minio):
    """A proxy in front of MinIO, with no latency and no faults until the test asks for them."""
    with Proxy(minio.endpoint) as started:
        yield started


@pytest.fixture
def s3_warehouse(tmp_path, bucket):
    """Like `warehouse`, with the tables in `bucket`. Only catalog.db is in the folder `path`."""
    from tests.support.warehouse import Warehouse

    created = Warehouse(tmp_path / "s3-warehouse", warehouse=bucket.url("warehouse"), **bucket.access.pyiceberg())
    with created.catalog:
        yield created


@pytest.fixture
def connect_s3(minio, proxy, connect):
    """Like `connect`, for a `skua` that reaches MinIO through `proxy`."""
    variables = minio.access.through(proxy.endpoint).environment()
    return lambda warehouse=None, env=None, **settings: connect(warehouse, variables | (env or {}), **settings)


@pytest.fixture(scope="session")
def paimon_writer(tmp_path_factory):
    """One JVM with Paimon's library for all the tests of a process. If that is not installed, they fail."""
    with paimon_support.running_writer(tmp_path_factory.mktemp("paimon")) as run:
        yield run


@pytest.fixture
def paimon(paimon_writer, tmp_path):
    """An empty Paimon warehouse, to be filled by Paimon's Java library."""
    return paimon_support.Warehouse(paimon_writer, tmp_path / "paimon")


@pytest.fixture(scope="session")
def spark_jvm(tmp_path_factory):
    """One JVM for all the tests of a process. Without Spark they fail, so that no run passes by skipping them."""
    from tests.support.spark import running_jvm  # slow to import, and most tests do without it

    with running_jvm(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def spark(spark_jvm, warehouse):
    """Spark with Iceberg, on the catalog of the `warehouse` fixture."""
    from tests.support.spark import Spark

    with closing(Spark(spark_jvm, warehouse.path)) as session:
        yield session


@pytest.fixture(scope="session")
def rest_jvm(tmp_path_factory):
    """One JVM for the REST catalog servers of a process. Without it they fail, as Spark's tests do."""
    from tests.support.rest_server import running_jvm  # slow to import, and most tests do without it

    with running_jvm(tmp_path_factory.mktemp("rest")) as java:
        yield java


@pytest.fixture
def rest(rest_jvm, tmp_path):
    """Iceberg's REST catalog server, with its tables in a local folder. Like `warehouse`, and with a `url`."""
    from tests.support.rest_server import RestServer

    with closing(RestServer(rest_jvm, tmp_path / "rest")) as server:
        yield server


@pytest.fixture
def s3_rest(rest_jvm, tmp_path, bucket):
    """Like `rest`, with the tables in `bucket`."""
    from tests.support.rest_server import RestServer

    with closing(RestServer(rest_jvm, tmp_path / "s3-rest", bucket.url("rest"), bucket.access.pyiceberg())) as server:
        yield server


@pytest.fixture
def gateway(request):
    """A gateway in front of `s3_rest` if the test uses that, and else of `rest`."""
    server = request.getfixturevalue("s3_rest" if "s3_rest" in request.fixturenames else "rest")
    with closing(Gateway(server.url)) as started:
        yield started


@pytest.fixture
def duck():
    """A DuckDB connection."""
    from harness.duck import connect  # slow to import, and most tests do without it

    with connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def postgres_server(request):
    """One PostgreSQL for all the tests of a process."""
    from harness.postgres import MissingError, Postgres  # slow to import, and most tests do without it

    try:
        server = Postgres()
    except MissingError as error:
        (pytest.fail if request.config.getoption("require_components") else pytest.skip)(str(error))
    with server:
        with server.connect() as connection:
            connection.execute("CREATE EXTENSION fuzzystrmatch; CREATE EXTENSION unaccent")
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A psycopg connection in autocommit mode. Tests share the database, so they keep to temporary tables."""
    with postgres_server.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def corpus():
    """The folder of public test files that other projects wrote, which is kept outside the repository."""
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the public test files are not in ../shared/corpus")
    return folder.resolve()


@pytest.fixture
def rows(warehouse, connect):
    """`rows(sql)` gives the answer that a query has both with and without shortcuts."""
    sessions = connect(warehouse.path), connect(warehouse.path, reference_mode=True)

    def run(sql):
        fast, plain = (session.rows(sql) for session in sessions)
        assert_same_rows(fast, plain)
        return fast

    return run
