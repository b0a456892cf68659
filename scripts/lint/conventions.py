"""The house rules that no compiler checks."""

import re
from pathlib import Path

from scripts.lint.project import Project

# Both skip the cleanups of scoped variables.
_JUMP = re.compile(r"\b(goto|(?:sig|_)?longjmp)\b")
# These go through base/ and io/, where memory is charged to a budget and a test can make a call fail.
_RAW_CALL = re.compile(
    r"""(?<![\w.])(?<!->)
    ( malloc | calloc | realloc | reallocarray | aligned_alloc | posix_memalign | free | strn?dup | v?asprintf | mmap
    | open | openat | creat | fopen | freopen | opendir
    | pthread_create | thrd_create ) \s* \(""",
    re.VERBOSE,
)
_SYSTEM_LAYERS = ("base", "io")
# The program reads scripts with stdio, and getline and libedit exchange strings that come from malloc.
_ALLOWED_IN_CLI = ("fopen", "free", "strdup", "strndup")


def check_conventions(project: Project) -> list[str]:
    findings = []
    for path in project.files(".c", ".h"):
        if path.suffix == ".h" and not project.text(path).startswith("/*"):
            findings.append(f"{path}:1: a header opens with a comment that says what it is for")
        for number, line in project.code_lines(path):
            findings += [f"{path}:{number}: {jump} is not allowed" for jump in _JUMP.findall(line)]
            findings += [
                f"{path}:{number}: {function}() is only for src/base and src/io"
                for function in _RAW_CALL.findall(line)
                if not _may_call(path, function)
            ]
    return findings


def _may_call(path: Path, function: str) -> bool:
    if path.parts[0] != "src":
        return True
    return path.parts[1] in _SYSTEM_LAYERS or (path.parts[1] == "cli" and function in _ALLOWED_IN_CLI)
