"""The suite `web`."""

import re
from collections.abc import Mapping, Sequence

from bench.suite import EVERY_COLUMN, Query, Suite
from bench.web import data
from bench.web.queries import TEXTS
from harness import duck
from harness.warehouse import data_files

_POLARS_PLANS = ["users", "region-users", "url-lengths"]
_LARGE_SUMS = ["sums", "many-sums"]  # Polars sums 32-bit integers in 32 bits


def _query(name: str, text: str) -> Query:
    widened = re.sub(r"sum\((screen_width|load_ms[^()]*)\)", r"sum(CAST(\1 AS BIGINT))", text)
    dialects = {"polars": widened} if name in _LARGE_SUMS else {}
    plan = f"web {name}" if name in _POLARS_PLANS else ""
    return Query(name, text, text, EVERY_COLUMN, dialects=dialects, polars_plan=plan)


def _some_user(files: Mapping[str, Sequence[str]]) -> int:
    with duck.connect() as connection:
        duck.create_views(connection, files)
        ((user_id,),) = connection.sql("SELECT arg_min(user_id, view_id) FROM views WHERE site_id = 24").fetchall()
    return int(user_id or 0)


def load(scale: float, seed: int) -> Suite:
    """Builds the data if it is missing. The queries are the same for every seed."""
    warehouse = data.build(scale)
    files = data_files(warehouse, data.NAMESPACE)
    user_id = _some_user(files)
    texts = {name: " ".join(text.format(user_id=user_id).split()) for name, text in TEXTS.items()}
    queries = [_query(name, text) for name, text in texts.items()]
    return Suite(
        f"Web analytics (synthetic), {data.row_count(scale):,} rows", warehouse, data.NAMESPACE, files, queries
    )
