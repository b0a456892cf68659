"""The command line of `make lint` and `make format`."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import ROOT
from scripts.lint import tools
from scripts.lint.conventions import check_conventions
from scripts.lint.layers import check_layers
from scripts.lint.project import Project

Check = Callable[[Project], list[str]]

STANDARD_CHECKS: dict[str, Check] = {
    "layers": check_layers,
    "conventions": check_conventions,
    "clang-format": tools.check_clang_format,
    "ruff": tools.check_ruff,
    "mypy": tools.check_mypy,
    "headers": tools.check_headers,
    "clang-tidy": tools.check_clang_tidy,
}
CHECKS: dict[str, Check] = STANDARD_CHECKS | {"arm": tools.check_arm}


def check_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(CHECKS):
        raise argparse.ArgumentTypeError(f"the checks are: {', '.join(CHECKS)}")
    return names


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.lint", description="Check the project's code.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: all)")
    parser.add_argument("--only", type=check_names, default=list(STANDARD_CHECKS), metavar="CHECK,...")
    parser.add_argument("--skip", type=check_names, default=[], metavar="CHECK,...")
    parser.add_argument("--format", action="store_true", help="format the files instead")
    parser.add_argument("--root", type=Path, default=ROOT, help="the project's folder")
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not path.exists():
            parser.error(f'"{path}" does not exist')

    project = Project(arguments.root, arguments.paths)
    checks = {name: CHECKS[name] for name in arguments.only if name not in arguments.skip}
    failed = False
    for name, check in ({"format": tools.format_files} if arguments.format else checks).items():
        start = time.monotonic()
        findings = check(project)
        failed = failed or bool(findings)
        verdict = f"{name}: {'FAILED' if findings else 'ok'} ({time.monotonic() - start:.1f} s)"
        print(*findings, verdict, sep="\n", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
