"""Changes to a REST catalog whose answers are lost, late or wrong."""

import json
import re
import threading
import uuid

import pytest

from harness.faults import CutBody, LoseReply, Reset, Respond
from harness.proxy import Proxy
from tests.support.attaching import attach, ids
from tests.support.rest_gateway import LOAD, Reply, error

INSERT = "INSERT INTO t VALUES (2)"
TIMEOUT = error(504, "GatewayTimeout")
TABLE = "/v1/{prefix}/namespaces/{namespace}/tables/{table}"


@pytest.fixture
def open_session(rest, gateway, connect):
    """Starts a session in a catalog whose table `t` holds the id 1."""
    rest.create("t", ids(1))

    def start(url=gateway.url, **options):
        session = connect()
        session.execute(f"{attach(url, **options)}; USE prod")
        return session

    return start


@pytest.fixture
def prod(open_session):
    return open_session()


@pytest.fixture
def rival(rest, open_session):
    return open_session(rest.url)


def stored(rest, name="t"):
    return sorted(rest.catalog.load_table(f"default.{name}").scan().to_arrow()["id"].to_pylist())


def changes(gateway):
    return [call for call in gateway.take_calls() if call.method != "GET"]


def data_files(rest):
    return len(list(rest.path.rglob("*.parquet")))


def in_turn(*steps):
    """A rule that runs the steps, and answers with the last if that is a reply."""

    def run(call):
        for step in steps:
            if isinstance(step, Reply):
                return step
            step(call)
        return None

    return run


def running(session, sql):
    return lambda _: session.execute(sql)


@pytest.mark.parametrize(
    ("fault", "sends"), [(LoseReply(), 1), (CutBody(), 1), (Reset(), 2), (Respond(500), 2), (Respond(429), 2)], ids=str
)
def test_a_commit_lands_once(rest, open_session, fault, sends):
    with Proxy(rest.url) as faulty:
        faulty.inject(fault, "POST", nth=1)
        open_session(faulty.endpoint).execute(INSERT)
        assert len(faulty.requests("POST")) == sends
    assert stored(rest) == [1, 2]


@pytest.mark.parametrize("lands", [True, False])
def test_every_kind_of_change_outlasts_a_lost_answer(rest, gateway, prod, lands):
    pending = []

    def lose_once(call):
        if call.method == "GET" or b'"stage-create"' in call.body or not pending:
            return None
        pending.clear()
        return in_turn(gateway.forward, TIMEOUT)(call) if lands else TIMEOUT

    gateway.answer("", lose_once)
    for sql in [
        "CREATE SCHEMA s",
        "CREATE TABLE s.a (id BIGINT)",
        "CREATE TABLE s.b AS SELECT 7::BIGINT AS id",
        "ALTER TABLE t ADD COLUMN d DECIMAL(9, 2), ADD PARTITION FIELD bucket(4, id), SET SORTED BY (d)",
        "ALTER TABLE t SET ('k' = 'v'), CREATE TAG old RETAIN 1 DAYS",
        "BEGIN; INSERT INTO t VALUES (2, 1); INSERT INTO s.b VALUES (8); COMMIT",
        "ALTER TABLE t DROP TAG old, UNSET TBLPROPERTIES ('k')",
        "ALTER TABLE s.b RENAME TO default.b",
        "DROP TABLE s.a",
        "DROP SCHEMA s",
    ]:
        pending.append(sql)
        prod.execute(sql)
        sent = [call for call in changes(gateway) if b'"stage-create"' not in call.body]
        assert len(sent) == (1 if lands else 2), sql
    table = rest.catalog.load_table("default.t")
    assert (len(table.schemas()), list(table.refs()), "k" in table.properties) == (2, ["main"], False)
    assert (stored(rest), stored(rest, "b"), rest.catalog.list_namespaces()) == ([1, 2], [7, 8], [("default",)])


def test_a_conflict_with_a_gateway_s_own_first_try_is_a_success(rest, gateway, prod):
    gateway.answer_changes(LOAD, in_turn(gateway.forward))
    prod.execute(INSERT)
    assert [call.status for call in changes(gateway)] == [409]
    assert stored(rest) == [1, 2]


def test_a_conflict_that_cannot_be_looked_into_deletes_nothing(rest, gateway, prod):
    def refuse_loads(_):
        gateway.answer(LOAD, lambda call: error(403, "ForbiddenException") if call.method == "GET" else None)

    gateway.answer_changes(LOAD, in_turn(gateway.forward, refuse_loads, error(409, "CommitFailedException")))
    failure = prod.error(INSERT)
    assert (stored(rest), failure.sqlstate) == ([1, 2], "40003")


def test_a_first_try_that_lands_late_is_recognised(rest, gateway, prod):
    held = []
    gateway.answer_changes(LOAD, in_turn(held.append, TIMEOUT), in_turn(lambda _: gateway.forward(held[0])))
    prod.execute(INSERT)
    first, second = changes(gateway)
    assert (first.body, second.status) == (second.body, 409)
    assert stored(rest) == [1, 2]


@pytest.mark.parametrize("version", [1, 2])
def test_a_commit_that_can_no_longer_land_is_made_again(rest, gateway, prod, rival, version):
    rival.execute(f"DROP TABLE t; CREATE TABLE t WITH ('format-version' = '{version}') AS SELECT 1::BIGINT AS id")
    overtake = running(rival, "INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)")
    gateway.answer_changes(LOAD, in_turn(overtake, TIMEOUT))
    prod.execute(INSERT)
    assert gateway.forward(changes(gateway)[0]).status == 409
    assert stored(rest) == [1, 2, 3, 4]


@pytest.mark.parametrize("first_answers", [[], [TIMEOUT]], ids=["at once", "after a timeout"])
def test_a_stale_sequence_number_is_a_conflict(rest, gateway, prod, first_answers):
    def to_a_branch(_):
        rest.catalog.load_table("default.t").append(ids(9), branch="b")

    prod.execute("ALTER TABLE t CREATE BRANCH b")
    gateway.answer_changes(LOAD, *first_answers, in_turn(to_a_branch, error(400, "ValidationException")))
    prod.execute(INSERT)
    assert stored(rest) == [1, 2]


def test_a_commit_that_may_have_expired_is_not_repeated(rest, gateway, prod, rival):
    def bury(_):
        rival.execute("INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)")
        table = rest.catalog.load_table("default.t")
        table.maintenance.expire_snapshots().by_ids([each.snapshot_id for each in table.snapshots()[:-1]]).commit()

    gateway.answer_changes(LOAD, in_turn(gateway.forward, bury, TIMEOUT))
    assert prod.error(INSERT).sqlstate == "40003"
    assert stored(rest) == [1, 2, 3, 4]


def test_a_table_that_was_renamed_meanwhile_keeps_its_files(rest, gateway, prod, rival):
    gateway.answer_changes(LOAD, in_turn(gateway.forward, running(rival, "ALTER TABLE t RENAME TO u"), TIMEOUT))
    assert prod.error(INSERT).sqlstate == "40003"
    assert stored(rest, "u") == [1, 2]


@pytest.mark.parametrize("later", [error(503, "Unavailable"), error(403, "ForbiddenException")], ids=["503", "403"])
def test_an_unknown_outcome_deletes_nothing(rest, gateway, prod, later):
    gateway.answer_changes(LOAD, TIMEOUT, *[later] * 20)
    failure = prod.error(INSERT)
    assert (failure.sqlstate, stored(rest)) == ("40003", [1])
    assert f"HTTP {later.status}" in failure.message
    assert gateway.forward(changes(gateway)[0]).status == 200
    assert stored(rest) == [1, 2]


@pytest.mark.parametrize("lands", [True, False])
def test_a_cancelled_commit_is_looked_for(rest, gateway, prod, lands):
    over = threading.Event()
    gateway.answer_changes(LOAD, in_turn(gateway.forward if lands else id, lambda _: over.wait(30), TIMEOUT))
    prod.execute("SET statement_timeout = '2s'")
    if lands:
        prod.execute(INSERT)
    else:
        assert prod.error(INSERT).sqlstate == "40003"
    over.set()
    assert (len(changes(gateway)), data_files(rest), stored(rest)) == (1, 2, [1, 2] if lands else [1])


@pytest.mark.parametrize(("status", "sqlstate"), [(400, "58030"), (401, "28000"), (403, "42501"), (501, "0A000")])
def test_a_refused_commit_leaves_nothing(rest, gateway, prod, status, sqlstate):
    gateway.answer_changes(LOAD, error(status, "Refusal"))
    assert prod.error(INSERT).sqlstate == sqlstate
    assert (len(changes(gateway)), data_files(rest)) == (1, 1)


def test_a_gateway_s_page_is_no_success(rest, gateway, prod):
    gateway.answer_changes(LOAD, Reply(200, b"<html>Sign in</html>"), *[Reply(200, b"<html></html>")] * 20)
    assert prod.error(INSERT).sqlstate == "40003"


def test_half_a_transaction_keeps_its_files(rest, gateway, prod):
    def commit_only_the_first(call):
        call.body = json.dumps({"table-changes": json.loads(call.body)["table-changes"][:1]}).encode()
        gateway.forward(call)

    rest.create("u", ids(1))
    gateway.answer_changes("/transactions/", in_turn(commit_only_the_first, error(409, "CommitFailedException")))
    assert prod.error(f"BEGIN; {INSERT}; INSERT INTO u VALUES (2); COMMIT").sqlstate == "40003"
    assert (stored(rest), stored(rest, "u")) == ([1, 2], [1])


def test_a_change_has_one_idempotency_key_where_they_are_taken(gateway, open_session):
    open_session().execute(INSERT)
    assert "idempotency-key" not in changes(gateway)[0].headers
    gateway.configure(**{"idempotency-key-lifetime": "PT30M"})
    gateway.answer_changes(LOAD, TIMEOUT)
    open_session(token="secret").execute(f"{INSERT}; {INSERT}")
    calls = changes(gateway)
    first, again, other = (call.headers["idempotency-key"] for call in calls)
    assert (first == again != other, uuid.UUID(first).version) == (True, 7)
    assert {call.headers["authorization"] for call in calls} == {"Bearer secret"}


def test_routes_that_the_server_lacks_are_refused_by_name(rest, gateway, open_session):
    rest.create("u", ids(1))
    listings = ["GET /v1/{prefix}/namespaces", "GET /v1/{prefix}/namespaces/{namespace}/tables"]
    gateway.configure(endpoints=[*listings, f"GET {TABLE}", f"POST {TABLE}"])
    prod = open_session()
    for sql, route in {
        f"BEGIN; {INSERT}; INSERT INTO u VALUES (2); COMMIT": "POST .*/transactions/commit",
        "CREATE TABLE v (id INT)": 'POST .*/tables"',
        "DROP TABLE t": "DELETE .*table}",
        "ALTER TABLE t RENAME TO v": "POST .*/rename",
        "CREATE SCHEMA s": 'POST .*/namespaces"',
    }.items():
        failure = prod.error(sql)
        assert failure.sqlstate == "0A000"
        assert re.search(route, failure.message)
    assert (changes(gateway), data_files(rest)) == ([], 2)


def test_an_etag_that_never_changes_hides_no_commit_of_one_s_own(gateway, prod):
    gateway.edit(LOAD, lambda reply: reply.headers.update(ETag='"same"'))
    gateway.answer(LOAD, lambda call: Reply(304) if "if-none-match" in call.headers else None)
    assert prod.value("SELECT sum(id) FROM t") == 1
    assert prod.value(f"{INSERT}; SELECT sum(id) FROM t") == 3


def test_a_staged_table_is_written_with_the_credentials_that_come_with_it(s3_rest, gateway, bucket, connect):
    def vend(reply):
        reply.body["config"] = bucket.access.pyiceberg()

    gateway.edit("/tables$", vend)
    connect().execute(f"{attach(gateway.url)}; CREATE TABLE prod.default.t AS SELECT 1::BIGINT AS id")
    assert changes(gateway)[0].headers["x-iceberg-access-delegation"] == "vended-credentials"
    assert stored(s3_rest) == [1]
