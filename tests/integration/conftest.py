"""Fixtures for the tests of storage."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness import client
from tests.support.mock_server import MockServer
from tests.support.shortcuts import Checker


@pytest.fixture
def in_background():
    """`in_background(function, *arguments)` gives a future."""
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.fixture
def serve():
    """`serve(answer, certificate=None)` starts a MockServer."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(MockServer(*arguments, **options))


@pytest.fixture
def store_client(request):
    """Runs tests/programs/store_client.c to its end, by way of `proxy` if the test has a `bucket`. Output is bytes."""
    variables = client.environment()
    if "bucket" in request.fixturenames:
        variables |= (
            request.getfixturevalue("minio").access.through(request.getfixturevalue("proxy").endpoint).environment()
        )

    def run(*arguments, stdin=b"", env=None, descriptors=None):
        limit = ["sh", "-c", f'ulimit -n {descriptors} && exec "$0" "$@"'] if descriptors else []
        command = [*limit, client.program().parent.parent / "programs/store_client", *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, env=variables | (env or {}), timeout=120, check=False
        )
        client.check_exit(done.returncode, done.stderr.decode(errors="replace"))
        return done

    return run


@pytest.fixture
def check(connect, warehouse):
    return Checker(connect, warehouse.path)
