"""lint/ must build without the gate, and on systems other than Linux."""

import re

from support.program import ROOT

STANDARD = r"<\w+>"
LIBRARY = r"<(boost/json|fmt|re2|toml\+\+)/.*>"
OURS = r'"(analyzer|lint)/.*"'


def files_that_include(is_wanted, *folders):
    return {
        (path.relative_to(ROOT).as_posix(), header)
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".h")
        for header in re.findall(r"^\s*#\s*include\s*(\S+)", path.read_text(), re.MULTILINE)
        if is_wanted(header)
    }


def test_only_the_platform_files_include_the_systems_headers():
    portable = re.compile(f"{STANDARD}|{LIBRARY}|{OURS}")
    others = files_that_include(lambda header: not portable.fullmatch(header), "lint")
    assert {path for path, _ in others} == {"lint/platform_posix.cc", "lint/platform_windows.cc"}
    assert [header for _, header in others if not header.startswith("<")] == []


def test_one_file_compiles_cli11():
    users = files_that_include(lambda header: header.startswith("<CLI/"), "cli", "lint")
    assert {path for path, _ in users} == {"cli/parser.cc"}
