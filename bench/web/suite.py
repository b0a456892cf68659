"""The suite `web`."""

from collections.abc import Mapping, Sequence

from bench.suite import EVERY_COLUMN, Query, Suite
from bench.web import data
from bench.web.queries import TEXTS
from harness import duck
from harness.warehouse import data_files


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
    queries = [Query(name, text, text, EVERY_COLUMN) for name, text in texts.items()]
    return Suite(
        f"Web analytics (synthetic), {data.row_count(scale):,} rows", warehouse, data.NAMESPACE, files, queries
    )
