"""The suite `groups`. A large result is summed up by an outer query that needs each of its columns."""

from bench.groups import data
from bench.suite import EVERY_COLUMN, Query, Suite
from harness.warehouse import data_files


def _summary(inner: str, *parts: str) -> str:
    columns = ", ".join(f"{part} AS check_{place}" for place, part in enumerate(parts, 1))
    return f"SELECT count(*) AS row_count, {columns} FROM ({inner}) AS result"


def _join(kind: str, table: str, condition: str) -> str:
    """The product needs both sides of each pair."""
    key, code, fee = (f"{table[0]}_{column}" for column in ("id", "code", "fee"))
    inner = f"SELECT o_parcel, o_amount, {key}, {code}, {fee} FROM orders {kind} JOIN {table} ON {condition}"
    return _summary(inner, "max(o_parcel)", "sum(o_amount)", f"sum(o_amount * {fee})", f"max({key})", f"max({code})")


TEXTS = {
    "few-texts": "SELECT region, sum(units) AS total FROM sales GROUP BY region ORDER BY region",
    "two-texts": _summary(
        "SELECT region, channel, sum(units) AS total FROM sales GROUP BY region, channel",
        *("max(region)", "max(channel)", "sum(CAST(total AS BIGINT) * total)"),
    ),
    "many-texts": _summary(
        "SELECT account, sum(units) AS total, avg(price) AS mean FROM sales GROUP BY account",
        *("max(account)", "sum(CAST(total AS BIGINT) * total)", "sum(mean)"),
    ),
    "few-numbers": """SELECT aisle, avg(units) AS mean_units, avg(rating) AS mean_rating, avg(price) AS mean_price
        FROM sales GROUP BY aisle ORDER BY aisle""",
    "many-numbers": _summary(
        """SELECT product, sum(units) AS total, sum(rating) AS points, sum(price) AS revenue
            FROM sales GROUP BY product""",
        *("max(product)", "sum(CAST(total AS BIGINT) * points)", "max(revenue)"),
    ),
    "median": _summary(
        "SELECT aisle, shelf, median(price) AS middle, stddev(price) AS spread FROM sales GROUP BY aisle, shelf",
        *("max(aisle)", "max(shelf)", "sum(middle)", "sum(spread)"),
    ),
    "range": _summary(
        "SELECT account, max(rating) - min(units) AS gap FROM sales GROUP BY account", "max(account)", "sum(gap)"
    ),
    "top-two": _summary(
        """SELECT product, price FROM (SELECT product, price,
            row_number() OVER (PARTITION BY product ORDER BY price DESC) AS place FROM sales) AS ranked
            WHERE place <= 2""",
        *("max(product)", "sum(price)"),
    ),
    "correlation": _summary(
        "SELECT channel, aisle, corr(rating, price) AS fit FROM sales GROUP BY channel, aisle HAVING count(*) > 9",
        *("max(channel)", "max(aisle)", "sum(fit * fit)"),
    ),
    "six-keys": _summary(
        """SELECT region, channel, account, aisle, shelf, product, sum(price) AS revenue, count(*) AS copies
            FROM sales GROUP BY region, channel, account, aisle, shelf, product""",
        *("max(region)", "max(channel)", "max(account)", "max(aisle)", "max(shelf)", "max(product)"),
        "sum(revenue * copies)",
    ),
    "join-small": _join("INNER", "depots", "o_depot = d_id"),
    "join-medium": _join("INNER", "sellers", "o_seller = s_id"),
    "join-left": _join("LEFT", "sellers", "o_seller = s_id"),
    "join-text": _join("INNER", "sellers", "o_seller_code = s_code"),
    "join-large": _join("INNER", "parcels", "o_parcel = p_id"),
}
_POLARS_PLANS = {"top-two": "groups top-two"}


def load(scale: float, seed: int) -> Suite:
    """Builds the data if it is missing. The queries are the same for every seed."""
    warehouse = data.build(scale)
    texts = {name: " ".join(text.split()) for name, text in TEXTS.items()}
    queries = [
        Query(name, text, text, EVERY_COLUMN, polars_plan=_POLARS_PLANS.get(name, "")) for name, text in texts.items()
    ]
    title = f"Groups and joins (synthetic), {data.row_count(scale):,} rows"
    return Suite(title, warehouse, data.NAMESPACE, data_files(warehouse, data.NAMESPACE), queries)
