"""An expression on a dictionary column is computed once for each entry, which must not show in answers or errors."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import assert_same_rows

ENTRY_COUNT = 4096  # two whole batches, so that the entry for NULL starts a third


@pytest.fixture
def numbers(tmp_path):
    """Each number three times, ascending, and then NULL; in `price` and `word` too. The second row group has others."""
    values = [*range(ENTRY_COUNT), None] * 3 + [*range(-50, 0), None] * 3
    table = pa.table(
        {
            "id": pa.array(range(len(values)), pa.int32()),
            "n": pa.array(values, pa.int64()),
            "price": pa.array([n if n is None else Decimal(n) / 100 for n in values], pa.decimal128(18, 2)),
            "word": [n if n is None else f"entry number {n}" for n in values],
        }
    )
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=(ENTRY_COUNT + 1) * 3, use_dictionary=True)
    return values


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        # Only the later entries need more than 64 bits.
        ("price * 3000000000000000", lambda n: n if n is None else n * 30000000000000),
        ("coalesce(n, -7)", lambda n: -7 if n is None else n),
        ("nullif(n, 3000)", lambda n: None if n == 3000 else n),
        ("word IS NULL", lambda n: n is None),
        ("upper(word) || '!'", lambda n: n if n is None else f"ENTRY NUMBER {n}!"),
        ("word LIKE '%er 40%'", lambda n: n if n is None else str(n).startswith("40")),
        ("CASE WHEN n <> 0 THEN 4000 % n END", lambda n: 4000 % abs(n) if n else None),
    ],
)
def test_each_row_gets_its_entrys_value(numbers, skua, sql, expected):
    assert skua.rows(f"SELECT {sql} FROM 't.parquet' ORDER BY id") == [(expected(n),) for n in numbers]


def test_entries_with_one_result_make_one_group(numbers, skua):
    rows = skua.rows("SELECT abs(n) % 2, count(*), count(DISTINCT left(word, 5)) FROM 't.parquet' GROUP BY 1")
    half = (ENTRY_COUNT + 50) * 3 // 2
    assert_same_rows(rows, [(0, half, 1), (1, half, 1), (None, 6, 0)])


def test_an_entry_fails_only_if_a_surviving_row_uses_it(numbers, skua):
    total = "SELECT sum(4000 / n) FROM 't.parquet' WHERE id < 12000 AND "
    assert skua.value(total + f"id % {ENTRY_COUNT + 1} <> 0") == sum(4000 // n for n in numbers[:12000] if n)
    assert skua.error(total + "id > 0").message == "division by zero"
