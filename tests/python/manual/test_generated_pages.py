"""The generated pages match the program, and the anchors of released reports still exist."""

import re
import subprocess
import sys

from support.program import PATIENCE, PROGRAM, ROOT

# Released reports name docs/rules.md, which had these anchors. Never remove one.
RELEASED_ANCHORS = {
    "not-allowlisted",
    "denylisted",
    "computed-import",
    "module-escape",
    "star-imports",
    "introspection",
    "exec",
    "denied-effect",
    "unscanned-module",
    "type-checking",
    "allowed-imports",
    "invalid-scripts",
    "notebooks",
    "notices",
    "limits",
    "cells",
    "what-no-scan-can-see",
}


def test_each_committed_page_is_what_the_generator_gives():
    command = [sys.executable, "-B", ROOT / "scripts/generate_reference.py", PROGRAM, "--check"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr


def test_the_page_of_commands_has_no_parser_marks_or_local_paths():
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert "### importgate token create" in page and "`--stateful`" in page
    assert re.findall(r"\bTEXT\b|REQUIRED|Excludes:|Needs:|/home/|/tmp/|build/bin", page) == []


def test_the_signpost_keeps_every_released_anchor():
    headings = re.findall(r"(?m)^## \[(.*?)\]", (ROOT / "docs/rules.md").read_text())
    assert RELEASED_ANCHORS - {heading.lower().replace(" ", "-") for heading in headings} == set()
