"""Fills a folder with a release's files, and their checksums."""

from __future__ import annotations

import argparse
import hashlib
import os
import platform
import shutil
import sys
from pathlib import Path

from dist import notices, wheels
from dist.compiled import Compiled
from dist.debian import Debian
from dist.targets import PYTHONS, TARGETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("output", type=lambda path: Path(path).resolve())
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--pythons", nargs="+", choices=PYTHONS, default=PYTHONS)
    parser.add_argument("--no-sources", action="store_true", help="for wheels that only a test gets")
    parser.add_argument("--npm-package", type=Path, help="the folder that `make npm` filled")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    if (release, platform.machine()) != ("bookworm", "x86_64"):
        sys.exit("A release is built on Debian 12 for x86-64, whose glibc decides where it runs.")

    os.umask(0o022)
    output: Path = options.output
    output.mkdir(parents=True, exist_ok=True)
    for old in (*output.glob("importgate-*"), output / "SHA256SUMS"):
        old.unlink(missing_ok=True)
    debian = Debian(options.build / "dist/debian")
    targets = [TARGETS[name] for name in options.targets]

    client = wheels.build_client(output, with_sdist=not options.no_sources)
    version = client.name.split("-")[1]
    for target in targets:
        compiled = Compiled(target, options.build, debian, options.jobs)
        wheels.build_platform(client, compiled, options.pythons)
    if not options.no_sources:
        notices.write_sources(output / notices.sources_name(version), targets, debian)
    if options.npm_package:
        shutil.copy(options.npm_package / f"importgate-{version}.tgz", output)

    sums = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
        for file in sorted(output.glob("importgate-*"))
    ]
    (output / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
