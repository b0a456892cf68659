"""Runs as JSON. A file holds a list of them, one for each title."""

import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench import machine, replace_text
from bench.measure import Measurement, Outcome
from bench.ratios import Times, with_fastest


class FormatError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    title: str
    command: str
    hardware: str
    versions: Mapping[str, str]  # by label
    peers: Sequence[str]
    outcomes: Sequence[Outcome]

    @property
    def valid(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.problem]

    @property
    def times(self) -> Times:
        return {
            outcome.query: with_fastest({label: m.seconds for label, m in outcome.measurements.items()}, self.peers)
            for outcome in self.valid
        }


def describe_run(title: str, versions: Mapping[str, str], peers: Sequence[str], outcomes: Sequence[Outcome]) -> Run:
    """The run that this process has just made."""
    return Run(title, f"python -m bench {shlex.join(sys.argv[1:])}", machine.description(), versions, peers, outcomes)


def load(path: Path) -> list[Run]:
    try:
        runs = json.loads(path.read_text())
        for run in runs:
            for outcome in run["outcomes"]:
                outcome["measurements"] = {label: Measurement(**m) for label, m in outcome["measurements"].items()}
            run["outcomes"] = [Outcome(**outcome) for outcome in run["outcomes"]]
        return [Run(**run) for run in runs]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise FormatError(f"{path} does not hold runs that `python -m bench --save` wrote") from None


def add(path: Path, run: Run) -> None:
    """In the place of an earlier run with the same title, or else at the end."""
    runs = {earlier.title: earlier for earlier in (load(path) if path.exists() else [])} | {run.title: run}
    replace_text(path, json.dumps([asdict(each) for each in runs.values()], indent=1))
