"""What `make install` delivers works from its prefix, through pkg-config and through CMake."""

import os
import subprocess

import pytest

from harness import ROOT

USER_PROGRAM = """#include <skua.h>
#include <stdio.h>
int main(void) { return puts(skua_version()) < 0; }
"""
USER_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(skua 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user skua::skua)
"""


def output_of(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture
def prefix(plain_build, tmp_path):
    output_of("cmake", "--install", plain_build, "--prefix", tmp_path / "prefix")
    (tmp_path / "user.c").write_text(USER_PROGRAM)
    return tmp_path / "prefix"


def test_the_program_runs(prefix):
    assert output_of(prefix / "bin/skua", "--format", "csv", "-c", "SELECT 6 * 7 AS n").split() == ["n", "42"]


def test_pkg_config_finds_the_library(prefix, tmp_path):
    (description,) = prefix.rglob("skua.pc")
    flags = output_of("pkg-config", "--cflags", "--libs", description).split()
    output_of("cc", "-Wall", "-Werror", tmp_path / "user.c", "-o", tmp_path / "user", *flags)
    version = output_of(tmp_path / "user", LD_LIBRARY_PATH=description.parent.parent)
    assert version == output_of("pkg-config", "--modversion", description)


def test_the_example_of_the_manual(prefix, tmp_path):
    example = (ROOT / "docs/c-api.md").read_text().partition("```c\n")[2].partition("```")[0]
    (tmp_path / "example.c").write_text(example)
    (description,) = prefix.rglob("skua.pc")
    flags = output_of("pkg-config", "--cflags", "--libs", description).split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    output_of("cc", *strict, tmp_path / "example.c", "-o", tmp_path / "example", *flags)
    assert output_of(tmp_path / "example", LD_LIBRARY_PATH=description.parent.parent) == "5000 rows"


def test_cmake_finds_the_library(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(USER_PROJECT)
    output_of("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    assert output_of(tmp_path / "build/user") == output_of(prefix / "bin/skua", "--version").split()[-1]
