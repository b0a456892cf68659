"""Polars, through its SQL and its lazy API, on both of its engines."""

import json
import os
import re

import pyarrow as pa

from bench.peers.opening import Opened, Opening, Way, prefer_peers_packages
from bench.suite import Query

_ENGINES = ["streaming", "in-memory"]


def ways(text: str, query: Query) -> list[Way]:
    texts = {"SQL": text.replace("regexp_matches(", "regexp_like(")}
    if query.polars_plan:
        texts["lazy API"] = json.dumps([query.polars_plan, re.findall("'([^']*)'", text)])
    return [Way(text, f"{language}, {engine}") for engine in _ENGINES for language, text in texts.items()]


def open_peer(opening: Opening) -> Opened:
    prefer_peers_packages()
    os.environ["POLARS_MAX_THREADS"] = str(opening.threads)
    import polars

    from bench.peers.polars_plans import PLANS

    tables = {name: polars.scan_parquet(list(paths), glob=False) for name, paths in opening.files.items()}
    context = polars.SQLContext(tables)
    language = engine = ""

    def set_mode(mode: str) -> None:
        nonlocal language, engine
        language, engine = mode.split(", ")

    def run(text: str) -> pa.Table:
        if language == "SQL":
            plan = context.execute(text)
        else:
            name, literals = json.loads(text)
            plan = PLANS[name](tables, literals)
        return plan.collect(engine=engine).to_arrow()

    return Opened(polars.__version__, run, set_mode)
