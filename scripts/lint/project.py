"""The files to check, and how the build compiles them."""

import json
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

_GENERATED_FOLDERS = ("build", "warehouse")
_COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)


class Project:
    """Paths are relative to `root`. With no `targets`, every file of the project is checked."""

    def __init__(self, root: Path, targets: Sequence[Path] = ()) -> None:
        self.root = root.resolve()
        targets = targets or [
            path for path in self.root.iterdir() if path.name[0] != "." and path.name not in _GENERATED_FOLDERS
        ]
        found = (path for target in targets for path in (target.rglob("*") if target.is_dir() else [target]))
        self._paths = sorted({path.absolute().relative_to(self.root) for path in found})

    def files(self, *suffixes: str) -> list[Path]:
        return [path for path in self._paths if path.suffix in suffixes]

    def text(self, path: Path) -> str:
        return (self.root / path).read_text()

    def code_lines(self, path: Path) -> Iterator[tuple[int, str]]:
        """The numbered lines of a C file, without comments and literals."""
        code = _COMMENT_OR_LITERAL.sub(lambda match: " " + "\n" * match[0].count("\n"), self.text(path))
        return enumerate(code.split("\n"), 1)

    @cached_property
    def build_folder(self) -> Path:
        """A configured build with assertions on, so that the code inside them is checked too."""
        subprocess.run(["cmake", "--preset", "lint"], cwd=self.root, stdout=subprocess.DEVNULL, check=True)
        return self.root / "build/lint"

    @cached_property
    def compile_flags(self) -> list[str]:
        """The language, definitions, include paths and warnings of all of the build's commands together."""
        commands = json.loads((self.build_folder / "compile_commands.json").read_text())
        lines = (command["command"].replace("-isystem ", "-isystem") for command in commands)
        flags = (flag for line in lines for flag in shlex.split(line))
        wanted = (flag for flag in flags if flag.startswith(("-std", "-D", "-I", "-isystem", "-W")))
        return [flag for flag in dict.fromkeys(wanted) if flag != "-DSKUA_ISA=avx2"]
