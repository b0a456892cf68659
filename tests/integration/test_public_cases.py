"""Public tables and files from Spark, Impala, Dremio, DuckDB and others give their recorded answers."""

import json
import math
from decimal import Decimal

import pytest

from tests.support import StatementError


def agrees(actual, expected):
    if isinstance(expected, float) and isinstance(actual, float | Decimal):
        return math.isclose(actual, expected, rel_tol=1e-6)
    return actual == expected


def outcome(session, case, corpus):
    """None for the right answer."""
    try:
        rows = session.rows(case["sql"].replace("{root}", str(corpus)))
    except StatementError as error:
        return error.message
    cells = [pair for row in zip(rows, case["rows"], strict=False) for pair in zip(*row, strict=True)]
    return None if len(rows) == len(case["rows"]) and all(agrees(*pair) for pair in cells) else f"wrong rows: {rows}"


@pytest.mark.parametrize("reference_mode", [False, True])
@pytest.mark.parametrize("part", ["iceberg", "paimon", "parquet"])
def test_public_cases(corpus, connect, part, reference_mode):
    session = connect(reference_mode=reference_mode)
    cases = [json.loads(line) for line in (corpus / "cases.jsonl").read_text().splitlines()]
    outcomes = {case["name"]: outcome(session, case, corpus) for case in cases if case["name"].startswith(f"{part}/")}
    assert {name: found for name, found in outcomes.items() if found} == {}
    assert list(outcomes.values()).count(None) >= 30
