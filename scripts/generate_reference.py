#!/usr/bin/env python3
"""Writes the generated parts of the manual, from a program's --help and the registry of rules."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
REGISTRY = ROOT / "analyzer/rules/rule.cc"
COMMANDS = ROOT / "docs/reference/commands.md"
RULES = ROOT / "docs/reference/rules.md"
SIGNPOST = ROOT / "docs/rules.md"

NOTICE = "<!-- Written by scripts/generate_reference.py. Do not edit. -->"
COMMANDS_OPENING = """\
This page lists every command and option of the `importgate` program, as `--help` prints them.
A value in parentheses after a description is the default.
[Limits](limits.md) says what happens past each limit.

```sh
importgate policy explain --help
```"""
SIGNPOST_OPENING = """\
The rules are explained in [reference/rules.md](reference/rules.md).
This page stays because the reports of earlier releases name it."""

# CLI11 starts each description in this column, which may leave only one space before it.
DESCRIPTION_COLUMN = 30
# No lone script can show these, and tests/analyzer/fixture_test.cc wants an example for every
# rule of the page's first table.
PROJECT_RULES = {"indirect-import", "broken-manifest", "shell", "unscanned-magic"}
# The other headings that docs/rules.md had when it was released, and where each topic is now.
RELEASED_HEADINGS = {
    "Star imports": "rules.md#star-imports",
    "Allowed imports": "rules.md#allowlisted",
    "Invalid scripts": "rules.md#syntax",
    "Notebooks": "rules.md#rules-for-projects-and-notebooks",
    "Notices": "rules.md#notices",
    "Limits": "limits.md#python-scan",
    "Cells": "rules.md#cells",
    "What no scan can see": "rules.md#what-no-scan-can-see",
}


class Help(NamedTuple):
    summary: str
    usage: str
    sections: dict[str, list[tuple[str, str]]]  # each row is a name and its description
    footer: list[str]


class Rule(NamedTuple):
    name: str
    kind: str
    summary: str
    help: str


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines])


def flags_as_code(text: str) -> str:
    return re.sub(r"`.*?`|(?<![\w-])--[\w-]*", lambda found: f"`{found[0].strip('`')}`", text)


def read_help(program: Path, words: list[str]) -> Help:
    """Reads the layout of CLI11, and that of argparse, which `mcp` uses."""
    text = subprocess.check_output(
        [str(program), *words, "--help"],
        env={**os.environ, "COLUMNS": "1000", "NO_COLOR": "1"},
        text=True,
        timeout=60,
    )
    usage, title = "", ""
    prose: list[str] = []
    sections: dict[str, list[tuple[str, str]]] = {}
    for line in re.sub(r"\n {3,}", "  ", text).splitlines():
        if line.lower().startswith("usage: "):
            usage = re.sub(r"\[-h\].*\]", "[OPTIONS]", line.partition(" ")[2])
        elif line.startswith("  "):
            name, _, description = line.strip().partition("  ")
            if not description:
                name, description = line[:DESCRIPTION_COLUMN], line[DESCRIPTION_COLUMN:]
            if not name.startswith("-h,"):
                sections.setdefault(title, []).append((name.strip(), description.strip()))
        elif line.endswith(":"):
            title = line[:-1].lower()
        elif line:
            prose.append(line)
    return Help(prose[0], usage, sections, prose[1:])


def option_row(spelling: str, description: str) -> list[str]:
    """Turns CLI11's marks, such as REQUIRED and `Needs:`, into sentences."""
    spelling, *relations = re.split(r" (?=Needs:|Excludes:)", spelling)
    sentences = [description]
    if " REQUIRED" in spelling:
        sentences.append("Required")
    if " ..." in spelling and "repeatable" not in description.lower():
        sentences.append("Repeatable")
    for relation in relations:
        mark, *others = relation.split()
        lead, joint = ("Needs", " and ") if mark == "Needs:" else ("Not with", " or ")
        sentences.append(f"{lead} {joint.join(f'`{other}`' for other in others)}")
    spelling = re.sub(r"(?:TEXT:)?\{(.*?)\}", lambda found: found[1].replace(",", "|"), spelling)
    spelling = re.sub(r" (?:REQUIRED|TEXT|\.\.\.)", "", spelling)
    name, _, form = spelling.partition(" ")
    shown = f"`{name}` (`{form}`)" if form and not name.startswith("-") else f"`{spelling}`"
    return [shown, flags_as_code(". ".join(sentences)) + "."]


def describe_command(program: Path, words: list[str]) -> list[str]:
    """The paragraphs for a command and all its subcommands."""
    found = read_help(program, words)
    parts = [
        f"{'#' * max(2, len(words) + 1)} {' '.join(['importgate', *words])}",
        f"{found.summary.rstrip('.')}.",
        f"```\n{found.usage}\n```",
    ]
    subcommands = found.sections.pop("subcommands", [])
    for title, rows in found.sections.items():
        heading = {"positionals": "Argument", "options": "Option"}.get(title, f"Option, {title}")
        parts.append(table([flags_as_code(heading), "Meaning"], [option_row(*row) for row in rows]))
    if subcommands:
        anchor = "-".join(["#importgate", *words])
        links = [[f"[`{name}`]({anchor}-{name})", f"{text}."] for name, text in subcommands]
        parts.append(table(["Command", "Purpose"], links))
    parts += map(flags_as_code, found.footer)
    for name, _ in subcommands:
        parts += describe_command(program, [*words, name])
    return parts


def read_rules() -> list[Rule]:
    source = REGISTRY.read_text(encoding="utf-8")
    literal = r'"(?:[^"\\]|\\.)*"'
    text = rf"\s*((?:{literal}\s*)+)"
    rules = [
        Rule(name, kind, *("".join(map(json.loads, re.findall(literal, each))) for each in texts))
        for name, kind, *texts in re.findall(
            rf'return \{{"([\w-]+)",\s*RuleKind::(\w+),{text},{text}\}}', source
        )
    ]
    if len(rules) != source.count("case Rule::"):
        sys.exit(f"{REGISTRY} has a rule in a form that this script cannot read")
    return rules


def rules_page(rules: list[Rule]) -> str:
    """The committed page, with the text between each pair of markers replaced."""
    rows: dict[str, list[list[str]]] = {}
    blocks = {}
    for rule in rules:
        group = "project rules" if rule.name in PROJECT_RULES else "script rules"
        group = "notices" if rule.kind.endswith("notice") else group
        rows.setdefault(group, []).append([f"[`{rule.name}`](#{rule.name})", rule.summary])
        advice = f"\n\n**Help:** {rule.help}" if rule.help else ""
        blocks[rule.name] = flags_as_code(rule.summary + advice)
    blocks.update({group: table(["Rule", "Meaning"], each) for group, each in rows.items()})

    page = RULES.read_text(encoding="utf-8")
    for name, block in blocks.items():
        start = f"<!-- generated: {name} -->\n"
        start = start if name in rows else f"## {name}\n\n{start}"
        before, _, rest = page.partition(start)
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            sys.exit(f"{RULES} needs these lines, and then an explanation:\n{start}<!-- end -->")
        page = f"{before}{start}{block}\n\n{end}{after}"
    return page


def signpost_page(rules: list[Rule]) -> str:
    targets = {**{rule.name: f"rules.md#{rule.name}" for rule in rules}, **RELEASED_HEADINGS}
    headings = [f"## [{heading}](reference/{target})" for heading, target in targets.items()]
    return "\n\n".join(["# Rules", NOTICE, SIGNPOST_OPENING, "\n".join(headings)]) + "\n"


def generate(program: Path) -> dict[Path, str]:
    rules = read_rules()
    commands = ["# Commands", NOTICE, COMMANDS_OPENING, *describe_command(program, [])]
    return {
        COMMANDS: "\n\n".join(commands) + "\n",
        RULES: rules_page(rules),
        SIGNPOST: signpost_page(rules),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="importgate, with the Python package beside it")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a page is old")
    options = parser.parse_args()
    stale = {
        path: text
        for path, text in generate(options.program.absolute()).items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    if options.check and stale:
        names = ", ".join(str(path.relative_to(ROOT)) for path in stale)
        sys.exit(f"Out of date: {names}. Run `make reference`.")
    for path, text in stale.items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
