"""SQL as text: quoting, and cutting a script into statements."""

import re
from pathlib import Path

_TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*)
      | (?P<comment>/\*)
      | (?P<end>;)
      | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | `[^`]*` | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)
      | (?P<unclosed>[eE]?'|["`]|\$(?:[^\W\d]\w*)?\$)
      | \w[\w$]* | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class UnclosedError(ValueError):
    """The text ends inside quotes or a comment, so a `;` after it would not end the statement."""


def quote_text(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def split_statements(script: str) -> list[str]:
    """The statements without their semicolons, nor the space and comments around them."""
    statements = []
    start: int | None = None
    end = position = 0
    while token := _TOKEN.match(script, position):
        position = token.end()
        if token["unclosed"]:
            raise UnclosedError(script)
        if token["comment"]:
            position = _skip_comment(script, token.start())
        elif token["end"]:
            if start is not None:
                statements.append(script[start:end])
            start = None
        elif not token["space"]:
            start = token.start() if start is None else start
            end = position
    if start is not None:
        statements.append(script[start:end])
    return statements


def _skip_comment(script: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(script, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    raise UnclosedError(script)
