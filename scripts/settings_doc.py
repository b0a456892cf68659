"""Rewrites the table in docs/settings.md from the program's own list of settings."""

import re

from harness import ROOT, client

PAGE = ROOT / "docs/settings.md"
_TABLE = re.compile(r"^\| Setting \|.*\n(?:\|.*\n)*", re.MULTILINE)


def current_page() -> str:
    """The page as it should be."""
    with client.Session() as session:
        settings = session.rows("SELECT name, type, default_value, description FROM skua_settings() ORDER BY name")
    table = "| Setting | Type | Default | Meaning |\n|---|---|---|---|\n" + "".join(
        f"| `{name}` | {kind} | {default or 'empty'} | {meaning} |\n" for name, kind, default, meaning in settings
    )
    page, tables_found = _TABLE.subn(lambda _: table, PAGE.read_text())
    if tables_found != 1:
        raise ValueError(f"{PAGE} must have one table of settings")
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page())
