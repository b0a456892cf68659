"""Public tables and files from Spark, Impala, Dremio, DuckDB and others give their recorded answers, or a refusal."""

import json
import math
import re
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


# Words of the error, and the cases that must give it. Every other case must give its rows.
REFUSED = {
    "STRUCT": r"parquet/nested_structs.*",
    "MAP": r"parquet/(incorrect_map_schema|nested_maps).*",
    "subscript": r"parquet/(datapage_v2\.|list_|map_no|nullable|old_list|repeated_no).*",
    "cardinality": r"parquet/null_list/1",
    "encoding DELTA_": r"parquet/delta_.*",
    "encoding BYTE_STREAM_SPLIT": r"parquet/byte_stream_split.*/1",
    "FLOAT16": r"parquet/(byte_stream_split.*/2|float16.*)",
    "codec LZ4_RAW": r"parquet/lz4_raw.*",
}


def is_expected(name, found):
    refusal = next((words for words, names in REFUSED.items() if re.fullmatch(names, name)), None)
    return refusal in (found or "") if refusal else found is None


@pytest.mark.parametrize("reference_mode", [False, True])
@pytest.mark.parametrize("part", ["iceberg", "parquet"])
def test_public_cases(corpus, connect, part, reference_mode):
    session = connect(reference_mode=reference_mode)
    cases = [json.loads(line) for line in (corpus / "cases.jsonl").read_text().splitlines()]
    outcomes = {case["name"]: outcome(session, case, corpus) for case in cases if case["name"].startswith(f"{part}/")}
    assert {name: found for name, found in outcomes.items() if not is_expected(name, found)} == {}
    assert list(outcomes.values()).count(None) >= 30
