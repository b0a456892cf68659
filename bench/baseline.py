"""Compares Skua's time over a peer's with an earlier run. Ratios hold steadier than times on a shared machine."""

import json
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

TOLERATED_LOSS = 1.05


def compare_with_baseline(path: Path, key: str, ratios: Mapping[str, float], replace: bool) -> bool:
    """Returns False if the geomean is more than 5% worse. Queries that the file lacks are saved to it."""
    saved: dict[str, dict[str, float]] = json.loads(path.read_text()) if path.exists() else {}
    earlier = {} if replace else saved.get(key, {})
    changes = {query: ratio / earlier[query] for query, ratio in ratios.items() if query in earlier}
    if len(changes) < len(ratios):
        saved[key] = {**ratios, **earlier}
        path.write_text(json.dumps(saved, indent=2) + "\n")
        print(f"Saved the ratios to {path}")
    if not changes:
        return True

    overall = geometric_mean(changes.values())
    print(f"Against {path}: geomean {overall - 1:+.1%}" + (", a LOSS of over 5%" if overall > TOLERATED_LOSS else ""))
    if losses := [f"{query} ({change - 1:+.0%})" for query, change in changes.items() if change > TOLERATED_LOSS]:
        print(f"Queries more than 5% worse: {', '.join(losses)}")
    return overall <= TOLERATED_LOSS
