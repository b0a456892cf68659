"""Queries for which Polars's lazy API was measured to be faster than its SQL. Only its worker imports this.

A plan takes the tables, and the text literals of the query's SQL in their order.
"""

import datetime
from collections.abc import Callable, Mapping, Sequence

import polars as pl
from polars import col

Tables = Mapping[str, pl.LazyFrame]


def _shipping_priority(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    segment, day = literals[0], datetime.date.fromisoformat(literals[1])
    price = col("l_extendedprice").cast(pl.Decimal(17, 4))  # a product keeps only the larger scale
    return (
        tables["customer"]
        .filter(col("c_mktsegment") == segment)
        .join(tables["orders"].filter(col("o_orderdate") < day), left_on="c_custkey", right_on="o_custkey")
        .join(tables["lineitem"].filter(col("l_shipdate") > day), left_on="o_orderkey", right_on="l_orderkey")
        .group_by("o_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=(price * (1 - col("l_discount"))).sum())
        .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def _small_orders(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    brand, container = literals
    return (
        tables["part"]
        .filter(col("p_brand") == brand, col("p_container") == container)
        .join(tables["lineitem"], left_on="p_partkey", right_on="l_partkey")
        .filter(col("l_quantity") < 0.2 * col("l_quantity").mean().over("p_partkey"))
        .select(col("l_extendedprice").sum().cast(pl.Float64) / 7)
    )


def _waiting_suppliers(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    status, nation = literals
    is_late = col("l_receiptdate") > col("l_commitdate")
    supplier, late_supplier = col("l_suppkey"), pl.when(is_late).then("l_suppkey")
    nations = tables["nation"].filter(col("n_name") == nation)
    suppliers = tables["supplier"].join(nations, left_on="s_nationkey", right_on="n_nationkey")
    orders = tables["orders"].filter(col("o_orderstatus") == status)
    late_lines = (
        tables["lineitem"]
        .filter(is_late)
        .join(suppliers, left_on="l_suppkey", right_on="s_suppkey")
        .join(orders, left_on="l_orderkey", right_on="o_orderkey", how="semi")
    )
    held_up_by_one = (
        tables["lineitem"]
        .join(late_lines, on="l_orderkey", how="semi")
        .group_by("l_orderkey")
        .agg(low=supplier.min(), high=supplier.max(), late_low=late_supplier.min(), late_high=late_supplier.max())
        .filter(col("low") != col("high"), col("late_low") == col("late_high"))
    )
    counts = late_lines.join(held_up_by_one, on="l_orderkey", how="semi").group_by("s_name").len()
    return counts.sort("len", "s_name", descending=[True, False]).head(100)


def _sales_opportunity(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    balance = col("c_acctbal")
    coded = tables["customer"].with_columns(code=col("c_phone").str.slice(0, 2))
    customers = coded.filter(col("code").is_in(sorted(set(literals))))
    return (
        customers.join(customers.filter(balance > 0).select(mean=balance.mean()), how="cross")
        .filter(balance > col("mean"))
        .join(tables["orders"], left_on="c_custkey", right_on="o_custkey", how="anti")
        .group_by("code")
        .agg(pl.len(), balance.sum())
        .sort("code")
    )


def _users(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    return tables["views"].select(col("user_id").n_unique())


def _region_users(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    users = tables["views"].group_by("region_id").agg(users=col("user_id").n_unique())
    return users.sort("users", "region_id", descending=[True, False]).head(15)


def _url_lengths(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    """URLs are ASCII, so their bytes can be counted, as ClickHouse's `length` does."""
    sites = tables["views"].group_by("site_id").agg(col("url").str.len_bytes().mean(), pl.len())
    return sites.filter(col("len") > 500).sort("len", "site_id", descending=[True, False]).head(30)


def _top_two(tables: Tables, literals: Sequence[str]) -> pl.LazyFrame:
    best = tables["sales"].group_by("product").agg(col("price").top_k(2)).explode("price")
    return best.select(pl.len(), col("product").max(), col("price").sum())


PLANS: dict[str, Callable[[Tables, Sequence[str]], pl.LazyFrame]] = {
    "tpch 3": _shipping_priority,
    "tpch 17": _small_orders,
    "tpch 21": _waiting_suppliers,
    "tpch 22": _sales_opportunity,
    "web users": _users,
    "web region-users": _region_users,
    "web url-lengths": _url_lengths,
    "groups top-two": _top_two,
}
