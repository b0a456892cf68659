"""Each lint check must pass a clean project, and fail on the fault that it is there to find."""

import shutil
import subprocess
import sys

import pytest

from harness import ROOT

CLEAN_FILES = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.22)
project(sample LANGUAGES C)
file(GLOB_RECURSE sources src/*.c)
add_library(sample STATIC ${sources})
target_include_directories(sample PRIVATE src)
""",
    "src/layers.txt": "# lowest first\nbase:\nsql: base\ncli: base sql\n",
    "src/base/heap.h": "/* Memory. */\n#include <stdlib.h>\n\nvoid *grab(size_t size);\n",
    "src/base/heap.c": '#include "base/heap.h"\n\nvoid *grab(size_t size) {\n    return malloc(size);\n}\n',
    "src/sql/parser.h": '/* No goto, no malloc(1). */\n#include "base/heap.h"\n\n#define WORDS "goto open("\n',
    "src/sql/parser.c": '#include "sql/parser.h"\n\n#define OPEN(table) (table)->open(table)\n',
    "src/cli/main.c": '#include <stdio.h>\n\nFILE *script(void) {\n    return fopen("a", "r");\n}\n',
    "tool.py": "def twice(number: int) -> int:\n    return number * 2\n",
}


@pytest.fixture
def lint(tmp_path):
    for name in (".clang-format", ".clang-tidy", "CMakePresets.json", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)

    def run(changed_files, *arguments):
        for name, text in (CLEAN_FILES | changed_files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "scripts.lint", "--root", tmp_path, *arguments]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    return run


def test_a_clean_project_passes(lint):
    done = lint({})
    assert (done.returncode, done.stdout.count(": ok")) == (0, 7), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("check", "name", "text", "finding"),
    [
        ("layers", "src/base/up.c", '#include "sql/parser.h"\n', "src/base/up.c:1: src/layers.txt has no edge"),
        ("layers", "src/base/up.c", '\n# include "../sql/parser.h"\n', "src/base/up.c:2"),
        ("layers", "src/base/up.c", "#include <sql/parser.h>\n", "src/base/up.c:1"),
        ("layers", "include/public.h", '#include "base/heap.h"\n', "include/public.h:1"),
        ("layers", "src/new/file.c", "", "its folder is not in src/layers.txt"),
        ("layers", "src/layers.txt", "base: sql\nsql: base\ncli: base\n", 'only folders above it, not "sql"'),
        ("conventions", "src/sql/raw.c", "/*\n*/ void *p = malloc (1);\n", "src/sql/raw.c:2: malloc()"),
        ("conventions", "src/sql/raw.c", 'int file = open("a", 0);\n', "open() is only for"),
        ("conventions", "src/cli/raw.c", "int failed = pthread_create(0, 0, 0, 0);\n", "pthread_create()"),
        ("conventions", "src/base/jump.c", "void f(void) { end: goto end; }\n", "goto is not allowed"),
        ("conventions", "src/base/bare.h", "#pragma once\n", "a header opens with a comment"),
        ("headers", "src/base/needy.h", "/* Needy. */\nsize_t size(void);\n", "size_t"),
        ("clang-format", "tests/unit/test_a.c", "int  a;\n", "tests/unit/test_a.c"),
        ("clang-tidy", "src/sql/same.c", "int f(int a) { return a > 1 && a > 1; }\n", "misc-redundant-expression"),
        ("ruff", "tests/test_a.py", "import os\n", "F401"),
        ("ruff", "tests/test_a.py", "a = ( 1 )\n", "reformatted"),
        ("mypy", "tool.py", "def twice(number):\n    return number * 2\n", "no-untyped-def"),
    ],
)
def test_a_fault_is_found(lint, check, name, text, finding):
    done = lint({name: text}, "--only", check)
    assert done.returncode == 1
    assert finding in done.stdout


@pytest.mark.slow
def test_x86_intrinsics_fail_the_arm_check(lint):
    assert lint({}, "--only", "arm").returncode == 0
    assert "src/sql/wide.c" in lint({"src/sql/wide.c": "#include <immintrin.h>\n"}, "--only", "arm").stdout


def test_only_the_named_files_are_checked(lint, tmp_path):
    faulty = {"src/sql/raw.c": "void *p = malloc(1);\n"}
    assert lint(faulty, "--only", "conventions", tmp_path / "src/base").returncode == 0
    assert lint(faulty, "--only", "conventions", tmp_path / "src/sql/raw.c").returncode == 1


def test_format_mends_the_files(lint, tmp_path):
    assert lint({"src/sql/a.c": "int  a;\n", "a.py": "a = ( 1 )\n"}, "--format").returncode == 0
    assert [(tmp_path / name).read_text() for name in ("src/sql/a.c", "a.py")] == ["int a;\n", "a = 1\n"]
