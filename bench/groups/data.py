"""`sales` is for grouping. `orders` is joined to `depots`, `sellers` and `parcels`, which are small, medium and large.

Rows are in random order, and values are uniform.
"""

from pathlib import Path
from random import Random

from bench.sql_data import build_warehouse, draw, row_ranges

NAMESPACE = "shop"
ROWS_PER_SCALE = 20_000_000
ROWS_PER_PART = 2_097_152  # two whole row groups
FEW = 100
DEPOTS = 20
ROWS_PER_ACCOUNT = 100
ROWS_PER_SELLER = 1000
_SHUFFLE_ROUNDS = 24


def _label(prefix: str, number: str, digits: int) -> str:
    return f"'{prefix}' || lpad(({number})::VARCHAR, {digits}, '0')"


def _amount(stream: int) -> str:
    return f"{draw('n', stream, 10**8)} / 1e6"


def _sales(numbers: str, rows: int) -> str:
    many = max(1, rows // ROWS_PER_ACCOUNT)
    return f"""SELECT {_label("r", draw("n", 1, FEW), 4)} AS region, {_label("c", draw("n", 2, FEW), 4)} AS channel,
        {_label("ac", draw("n", 3, many), 10)} AS account, 1 + {draw("n", 4, FEW)}::INT AS aisle,
        1 + {draw("n", 5, FEW)}::INT AS shelf, 1 + {draw("n", 6, many)}::INT AS product,
        1 + {draw("n", 7, 5)}::INT AS units, 1 + {draw("n", 8, 15)}::INT AS rating, {_amount(9)} AS price
        FROM {numbers}"""


def _with_unique_key(numbers: str, rows: int, stream: int) -> str:
    """Adds `place`, which takes each value below `rows` once, in an order that looks random.

    It is a swap-or-not shuffle: each round pairs the values off, and a coin of each pair says whether they swap.
    """
    sql = f"SELECT n, n AS place FROM {numbers}"
    for step in range(stream, stream + _SHUFFLE_ROUNDS):
        partner = f"({Random(step).randrange(rows) + rows} - place) % {rows}"
        coin = draw(f"greatest(place, {partner})", step, 2)
        sql = f"SELECT n, CASE WHEN {coin} = 1 THEN {partner} ELSE place END AS place FROM ({sql})"
    return f"({sql})"


def _orders(numbers: str, rows: int, sellers: int) -> str:
    return f"""SELECT depot::INT AS o_depot, seller::INT AS o_seller, place::INT AS o_parcel,
        {_label("s", "seller", 10)} AS o_seller_code, {_amount(10)} AS o_amount
        FROM (SELECT *, {draw("n", 11, DEPOTS)} AS depot, {draw("n", 12, sellers)} AS seller
              FROM {_with_unique_key(numbers, rows, 100)})"""


def _dimension(numbers: str, rows: int, prefix: str, stream: int) -> str:
    """Its keys start a tenth higher than those of `orders`, so a tenth of each side has no match."""
    key = f"place + {rows // 10}"
    return f"""SELECT ({key})::INT AS {prefix}_id, {_label(prefix, key, 10)} AS {prefix}_code,
        {_amount(stream)} AS {prefix}_fee FROM {_with_unique_key(numbers, rows, stream + 1)}"""


def row_count(scale: float) -> int:
    return max(1, round(ROWS_PER_SCALE * scale))


def build(scale: float) -> Path:
    rows = row_count(scale)
    sellers = max(1, rows // ROWS_PER_SELLER)
    parts = {
        "sales": [_sales(numbers, rows) for numbers in row_ranges(rows, ROWS_PER_PART)],
        "orders": [_orders(numbers, rows, sellers) for numbers in row_ranges(rows, ROWS_PER_PART)],
    }
    for table, size, stream in [("depots", DEPOTS, 200), ("sellers", sellers, 300), ("parcels", rows, 400)]:
        parts[table] = [_dimension(numbers, size, table[0], stream) for numbers in row_ranges(size, ROWS_PER_PART)]
    return build_warehouse(f"groups-{scale:g}", NAMESPACE, parts)
