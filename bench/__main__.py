"""The benchmark driver. docs/benchmarks.md gives the method."""

import argparse
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path

from bench import large_statements, planning, saved, spilling, text, tpcds, upserts
from bench.baseline import compare_with_baseline
from bench.decompression import Floor
from bench.engines import PEER_MEMORY_SHARE, SKUA, Bounds, Engine, UnavailableError
from bench.groups import suite as groups
from bench.lineup import CONTROL, DUCKDB, Lineup, against_all, against_duckdb
from bench.measure import STARTUP_RUNS, Contest, process_seconds
from bench.peers import PEERS
from bench.ratios import FASTEST
from bench.report import Report
from bench.skipping import clustering
from bench.skipping import suite as skipping
from bench.suite import Query, Suite
from bench.tpch import cached, deletes, s3, shuffled
from bench.tpch import suite as tpch
from bench.web import suite as web
from bench.writers import PYICEBERG, WRITERS, written_by
from bench.writes import suite as writes
from bench.writes.case import Conditions
from bench.writes.merge import SPARK
from harness import client, spark
from harness.isolation import isolate_this_process
from harness.minio import MissingError

# Each takes a scale and a seed. Every peer runs these, on the files of any writer.
MAIN_SUITES: dict[str, Callable[[float, int], Suite]] = {
    "tpch": tpch.load,
    "tpch-shuffled": shuffled.load,
    "tpcds": tpcds.load,
    "web": web.load,
    "groups": groups.load,
}
# DuckDB alone runs these.
SUITES: dict[str, Callable[[float, int], Suite]] = {
    "position-deletes": deletes.load_with_positions,
    "deletion-vectors": deletes.load_with_vectors,
    "equality-deletes": upserts.load,
    "text": text.load,
    "spilling": spilling.load,
}
# These also choose their entrants, and keep any servers running while they are entered.
STAGED_SUITES: dict[str, Callable[[float, int], AbstractContextManager[Lineup]]] = {
    "tpch-cached": cached.stage,
    "local-planning": planning.stage_local,
    "remote-planning": planning.stage_remote,
    "tpch-s3": s3.stage_cold,
    "tpch-s3-cached": s3.stage_cached,
    "large-statements": large_statements.stage,
    "tpch-limited": spilling.stage_tpch,
    "skipping": skipping.stage_local,
    "skipping-s3": skipping.stage_remote,
}
# Their cases change tables, so they are not queries.
CHANGING_SUITES = {"writes": writes.CASES, "clustering": clustering.CASES}
ENGINES = [SKUA, *PEERS, SPARK]


class UsageError(Exception):
    pass


def _names(text: str) -> list[str]:
    return text.split(",")


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def positive_float(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def scale_list(text: str) -> list[float]:
    return [positive_float(scale) for scale in _names(text)]


def assignment(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Compare Skua with other engines.")
    add = parser.add_argument
    suites = [*MAIN_SUITES, *SUITES, *STAGED_SUITES, *CHANGING_SUITES]
    add("--suite", choices=suites, help="default: tpch, or none with --startup")
    add("--scale", type=scale_list, default=[1.0], metavar="N,...", help="scale factors (default: 1)")
    add("--seed", type=int, default=0, help="draw the queries' parameters at random (default: 0, the standard ones)")
    add("--queries", type=_names, metavar="NAME,...", help="or the cases of writes or clustering (default: all)")
    add("--engines", type=_names, default=ENGINES, metavar="NAME,...", help="default: all of the suite's")
    add("--threads", type=positive_int, default=2, help="for every engine (default: %(default)s)")
    add("--repeats", type=positive_int, default=3, help="timed runs after the warm-up (default: %(default)s)")
    add("--set", type=assignment, action="append", default=[], metavar="NAME=VALUE", help="a setting for Skua")
    add("--writer", choices=WRITERS, default=PYICEBERG, help="of the tables' files (default: %(default)s)")
    add("--discard", action="store_true", help="afterwards delete the copy that --writer or tpch-cached needs")
    patience = "for one run of a peer other than DuckDB in the main suites (default: %(default)s)"
    add("--peer-seconds", type=positive_float, default=60, metavar="N", help=patience)
    memory = f"the most memory for a peer (default: {PEER_MEMORY_SHARE * 100:g}%% of the machine's)"
    add("--peer-gigabytes", type=positive_float, metavar="N", help=memory)
    add("--save", type=Path, metavar="FILE", help="add the run to this JSON file, for `python -m bench.publish`")
    add("--scaling", action="store_true", help="also run Skua on one thread")
    add("--startup", action="store_true", help='time `skua -c "SELECT 1"` as a whole process')
    add("--baseline", type=Path, metavar="FILE", help="compare with the ratios there, or save them if it has none")
    add("--new-baseline", action="store_true", help="replace the ratios in the baseline")
    add("--print-sql", action="store_true", help="print Skua's queries and run nothing")
    return parser


def check_options(options: argparse.Namespace) -> None:
    if not set(options.engines) <= set(ENGINES):
        raise UsageError(f"the engines are: {', '.join(ENGINES)}")
    if options.suite in CHANGING_SUITES and (options.scaling or options.baseline or options.print_sql or options.save):
        raise UsageError(f"the suite {options.suite} has no --scaling, --baseline, --print-sql or --save")
    if options.writer != PYICEBERG and (options.suite or "tpch") not in MAIN_SUITES:
        raise UsageError(f"--writer is for the suites {', '.join(MAIN_SUITES)}")
    if options.save and not options.save.parent.is_dir():
        raise UsageError(f"there is no folder {options.save.parent}")
    if options.save and options.save.exists():
        saved.load(options.save)  # a file that holds something else is refused before the run
    if options.suite in CHANGING_SUITES and SKUA not in options.engines:
        raise UsageError(f"the suite {options.suite} needs the engine skua")
    if options.scaling and SKUA not in options.engines:
        raise UsageError("--scaling needs the engine skua")
    if options.baseline and (SKUA not in options.engines or not set(options.engines) & set(PEERS)):
        raise UsageError("--baseline needs the engine skua and a peer")
    if options.new_baseline and not options.baseline:
        raise UsageError("--new-baseline needs --baseline")


def select_queries(suite: Suite, names: list[str] | None) -> list[Query]:
    known = {query.name: query for query in suite.queries}
    if not set(names or ()) <= set(known):
        raise UsageError(f"the queries are: {', '.join(known)}")
    return [known[name] for name in names or known]


def start_engines(lineup: Lineup, options: argparse.Namespace, running: ExitStack) -> dict[str, Engine]:
    engines = {}
    bounds = Bounds(memory_bytes=round(options.peer_gigabytes * 1e9)) if options.peer_gigabytes else Bounds()
    for label, entrant in lineup.entrants.items():
        if entrant.engine in options.engines:
            own = replace(bounds, seconds=options.peer_seconds) if label in lineup.rivals else bounds
            try:
                engines[label] = running.enter_context(closing(entrant.start(options.threads, dict(options.set), own)))
            except UnavailableError as error:
                print(f"{label} is left out: {error}")
    if not engines:
        raise UsageError("none of these engines runs this suite")
    return engines


def full_title(subject: str, options: argparse.Namespace) -> str:
    return f"{subject}, {options.threads} threads" + "".join(f", {name}={value}" for name, value in options.set)


def make_report(lineup: Lineup, labels: list[str], queries: list[Query]) -> Report:
    peers = [label for label in labels if lineup.entrants[label].engine != SKUA]
    known = {*labels, FASTEST} if set(peers) & set(lineup.rivals) else set(labels)
    ratios = [ratio for ratio in lineup.ratios if {ratio.numerator, ratio.denominator} <= known]
    width = max(len(query.name) for query in queries)
    return Report(labels, ratios, peers, lineup.has_floor, lineup.proxy is not None, width)


def run_lineup(lineup: Lineup, options: argparse.Namespace) -> bool:
    """Returns whether all answers agreed and the baseline held."""
    suite = lineup.suite
    queries = select_queries(suite, options.queries)
    if options.print_sql:
        print(*(f"{query.sql};" for query in queries), sep="\n")
        return True
    title = full_title(suite.title, options)
    floor = Floor(suite.warehouse, suite.files) if lineup.has_floor and suite.warehouse else None
    with ExitStack() as running:
        engines = start_engines(lineup, options, running)
        report = make_report(lineup, list(engines), queries)
        if options.baseline and not report.ratios:
            raise UsageError("--baseline needs a peer that runs this suite")
        versions = {label: lineup.entrants[label].describe(engine.version) for label, engine in engines.items()}
        print(f"\n{title}, median of {options.repeats}: {', '.join(dict.fromkeys(versions.values()))}\n")
        contest = Contest(engines, unchecked=[CONTROL], proxy=lineup.proxy, rivals=lineup.rivals)
        report.print_heading()
        for query in queries:
            outcome = contest.measure(query, options.repeats)
            outcome.floor_seconds = floor.seconds(query.sql, options.threads) if floor else None
            report.add(outcome)
    report.print_summary(contest.idle_bytes, knows_answers=all(query.expected is not None for query in queries))
    if options.save:
        saved.add(options.save, saved.describe_run(title, versions, report.peers, report.outcomes))

    held = True
    if options.baseline:
        ratio = report.ratios[0]
        key = f"{title}: {ratio.heading}" + (f", {versions[DUCKDB]}" if DUCKDB in versions else "")
        held = compare_with_baseline(options.baseline, key, ratio.each(report.times), options.new_baseline)
    return held and len(report.valid) == len(queries)


def run_writes(scale: float, options: argparse.Namespace) -> bool:
    known = CHANGING_SUITES[options.suite]
    chosen = [writes.cases_named(name, known) for name in options.queries or known]
    if not all(chosen):
        raise UsageError(f"the cases are: {', '.join(known)}")
    engines = set(options.engines)
    if known is writes.CASES and SPARK in engines and not spark.is_installed():
        print(f"{SPARK} is left out. {spark.NOT_INSTALLED}")
        engines.remove(SPARK)
    runs = f"median of {options.repeats}" if known is writes.CASES else "one run"
    print(f"\n{full_title(f'{options.suite.capitalize()} at scale {scale:g}', options)}, {runs}\n")
    conditions = Conditions(scale, options.seed, options.threads, options.repeats, engines, dict(options.set))
    return writes.run(conditions, [case for cases in chosen for case in cases], known)


def stage(name: str, scale: float, seed: int, writer: str) -> AbstractContextManager[Lineup]:
    if name in MAIN_SUITES:
        suite = written_by(writer, MAIN_SUITES[name](scale, seed))
        return nullcontext(replace(against_all(suite), copy=None if writer == PYICEBERG else suite.warehouse))
    if name in STAGED_SUITES:
        return STAGED_SUITES[name](scale, seed)
    return nullcontext(against_duckdb(SUITES[name](scale, seed)))


def print_startup() -> None:
    skua_ms = process_seconds([client.program(), "-c", "SELECT 1"]) * 1000
    floor_ms = process_seconds(["true"]) * 1000
    print(f'skua -c "SELECT 1": {skua_ms:.2f} ms, median of {STARTUP_RUNS} processes (`true` takes {floor_ms:.2f} ms)')


def run(options: argparse.Namespace) -> bool:
    check_options(options)
    if options.startup:
        print_startup()
        if not options.suite:
            return True
    passed = True
    for scale in options.scale:
        if options.suite in CHANGING_SUITES:
            passed = run_writes(scale, options) and passed
            continue
        try:
            with stage(options.suite or "tpch", scale, options.seed, options.writer) as lineup:
                passed = run_lineup(lineup.with_one_thread() if options.scaling else lineup, options) and passed
            if options.discard and lineup.copy:
                shutil.rmtree(lineup.copy)
        except MissingError as error:
            print(f"{options.suite} is skipped: {error}")
    return passed


def main() -> int:
    isolate_this_process()
    parser = make_parser()
    try:
        return 0 if run(parser.parse_args()) else 1
    except (UsageError, saved.FormatError) as error:
        parser.error(str(error))
    except (client.CrashError, client.StatementError, OSError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
