"""Holds every #include in src/ to the edges of src/layers.txt."""

import re
from collections.abc import Iterator
from pathlib import Path

from scripts.lint.project import Project

LAYERS_FILE = Path("src/layers.txt")
_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def check_layers(project: Project) -> list[str]:
    findings = []
    allowed: dict[str, set[str]] = {}
    for number, line in enumerate(project.text(LAYERS_FILE).split("\n"), 1):
        if line and not line.startswith("#"):
            layer, _, needs = line.partition(":")
            for later in sorted(set(needs.split()) - set(allowed)):
                findings.append(f'{LAYERS_FILE}:{number}: "{layer}" may include only folders above it, not "{later}"')
            allowed[layer] = {layer, *needs.split()}

    for path in project.files(".c", ".h"):
        if path.parts[0] == "src" and path.parts[1] not in allowed:
            findings.append(f"{path}: its folder is not in {LAYERS_FILE}")
        elif path.parts[0] in ("src", "include"):
            readable = [Path("include"), *(Path("src", layer) for layer in allowed.get(path.parts[1], ()))]
            for number, included in _included_files(project, path):
                if not any(included.is_relative_to(folder) for folder in readable):
                    findings.append(f'{path}:{number}: {LAYERS_FILE} has no edge from here to "{included}"')
    return findings


def _included_files(project: Project, path: Path) -> Iterator[tuple[int, Path]]:
    """The project's own files that `path` includes, found as the compiler would find them."""
    for number, line in enumerate(project.text(path).split("\n"), 1):
        if include := _INCLUDE.match(line):
            candidates = ((project.root / folder / include[1]).resolve() for folder in (path.parent, "src", "include"))
            found = next((candidate for candidate in candidates if candidate.is_file()), None)
            if found and found.is_relative_to(project.root):
                yield number, found.relative_to(project.root)
