"""Runs clang-tidy on each file, with precompiled library headers.

Parsing libraries takes most of clang-tidy's time, so files that use the same ones share that work.
No header of ours is ever precompiled: each is parsed and checked with every file that includes it.

Files that the build compiles in one batch are checked in that batch too. With --each-alone, each of
them is also compiled alone, which finds the missing includes and unused names that a batch hides.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Loading a header that a file does not need costs time too, so files are grouped by the first of
# these that they use.
HEAVY = (
    "gmock/",
    "gtest/",
    "boost/beast",
    "boost/asio",
    "CLI/",
    "boost/json",
    "fmt/",
    "filesystem",
)
# A header for fewer files costs more than it saves.
SMALLEST_GROUP = 4
# Clang rejects a precompiled header that differs in these, which vary from target to target.
UNIFORM_FLAGS = (
    "-O0",
    "-fPIC",
    "-pthread",
    "-fexceptions",
    "-fno-stack-protector",
    "-Wno-unknown-warning-option",
    "-Wno-unused-command-line-argument",
)
# These checks look only at the file that is named, and only at lines like these.
MAIN_FILE_CHECKS = (
    "misc-unused-using-decls",
    "misc-unused-alias-decls",
    "readability-redundant-preprocessor",
)
MAIN_FILE_LINES = re.compile(r"^\s*(using [\w:]+;|namespace \w+ =|#if)", re.MULTILINE)
# A batch includes .cc files, and two of them may take one name with `using`.
UNFIT_FOR_BATCHES = ("bugprone-suspicious-include", *MAIN_FILE_CHECKS)


@functools.cache
def includes_of(file: Path) -> list[tuple[str, str]]:
    return re.findall(r'^#include ([<"])(.+?)[>"]', file.read_text("utf-8"), re.MULTILINE)


def library_headers(source: Path) -> set[str]:
    """Those that a file includes, by itself or through our own headers."""
    headers = set()
    files = [source]
    for file in files:
        for bracket, name in includes_of(file):
            if bracket == "<":
                headers.add(name)
            elif (ROOT / name).is_file() and ROOT / name not in files:
                files.append(ROOT / name)
    # A file may define a macro that changes how OpenSSL's headers are read.
    return {name for name in headers if not name.startswith("openssl/")} - {"boost/json/fwd.hpp"}


def heaviest_library(source: Path) -> str | None:
    headers = library_headers(source)
    return next((start for start in HEAVY if any(name.startswith(start) for name in headers)), None)


def shared_flags(commands: list[list[str]]) -> list[str]:
    """The flags of all the commands that bear on how a header from the system's folders is read."""
    kinds = ("-D", "-std=")
    flags = [flag for flag in commands[0] if flag.startswith(kinds)]
    return [flag for flag in flags if all(flag in command for command in commands)]


def precompile(files: list[Path], commands: dict[Path, list[str]], stem: Path) -> list[str]:
    """Precompiles what most of the files include, and gives the flags that make use of it."""
    if len(files) < SMALLEST_GROUP:
        return []
    uses = Counter(name for file in files for name in library_headers(file))
    common = sorted(name for name, count in uses.items() if 3 * count >= len(files))
    header, compiled = stem.with_suffix(".h"), stem.with_suffix(".pch")
    header.write_text(
        "".join(f"#if __has_include(<{n}>)\n#include <{n}>\n#endif\n" for n in common)
    )
    flags = [*shared_flags([commands[file] for file in files]), *UNIFORM_FLAGS]
    options = ["-fpch-instantiate-templates", "-x", "c++-header", str(header), "-o", str(compiled)]
    subprocess.run(["clang++-22", *flags, *options], check=True)
    return ["-include-pch", str(compiled)]


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(done.stdout)
    sys.stdout.buffer.flush()
    return done.returncode == 0


def tidy_command(build: Path, file: Path, flags: list[str], checks: list[str]) -> list[str]:
    options = ["-p", str(build), "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    options.append("--experimental-custom-checks")
    if checks:
        options.append(f"--checks={','.join(checks)}")
    return ["clang-tidy-22", *options, *(f"--extra-arg={flag}" for flag in flags), str(file)]


def syntax_command(command: list[str], flags: list[str]) -> list[str]:
    output = command.index("-o")
    arguments = [flag for flag in (*command[1:output], *command[output + 2 :]) if flag != "-c"]
    return ["clang++-22", "-fsyntax-only", *arguments, "-Werror", *flags]


def members_of(batch: Path) -> list[Path]:
    return [ROOT / name for _, name in includes_of(batch)]


def main(build: Path, files: list[Path], each_alone: bool) -> int:
    database = json.loads((build / "compile_commands.json").read_text("utf-8"))
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in database}
    batches = [
        batch
        for batch in commands
        if batch.is_relative_to(build / "batches") and set(members_of(batch)) <= set(files)
    ]
    batched = {file for batch in batches for file in members_of(batch)}
    if not each_alone:
        files = [file for file in files if file not in batched]
    groups: dict[str | None, list[Path]] = defaultdict(list)
    for file in filter(commands.__contains__, [*batches, *files]):
        groups[heaviest_library(file)].append(file)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            (group, pool.submit(precompile, group, commands, Path(folder, str(number))))
            for number, group in enumerate(groups.values())
        ]
        header_flags = {file: job.result() for group, job in jobs for file in group}

        def command_for(file: Path) -> list[str]:
            flags = [*UNIFORM_FLAGS, "-fno-caret-diagnostics", *header_flags.get(file, [])]
            if file in batches:
                return tidy_command(build, file, flags, [f"-{name}" for name in UNFIT_FOR_BATCHES])
            if file not in batched:
                return tidy_command(build, file, flags, [])
            if MAIN_FILE_LINES.search(file.read_text("utf-8")):
                checks = ["-*", "clang-diagnostic-*", *MAIN_FILE_CHECKS]
                return tidy_command(build, file, flags, checks)
            return syntax_command(commands[file], flags)

        results = list(pool.map(passes, map(command_for, [*batches, *files])))
    return 0 if all(results) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each-alone", action="store_true")
    parser.add_argument("build", type=os.path.realpath)
    parser.add_argument("files", type=os.path.realpath, nargs="+")
    options = parser.parse_args()
    sys.exit(main(Path(options.build), list(map(Path, options.files)), options.each_alone))
