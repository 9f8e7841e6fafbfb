"""Fetches Debian's sources and static libraries. apt checks their signatures.

apt works in a folder of its own, so the machine's lists and architectures stay as they are.
"""

from __future__ import annotations

import getpass
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

_SOURCE_LISTS = ("/etc/apt/sources.list", "/etc/apt/sources.list.d/debian.sources")


class Debian:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _apt(self) -> list[str]:
        state = self.folder / "apt"
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        (state / "parts").mkdir(exist_ok=True)
        for path in filter(Path.exists, map(Path, _SOURCE_LISTS)):
            text = re.sub(r"(?m)^deb-src .*", "", path.read_text())
            text = re.sub(r"(?m)^deb (.*)", r"deb \1\ndeb-src \1", text)
            text = re.sub(r"(?m)^Types:.*", "Types: deb deb-src", text)
            (state / "parts" / path.name).write_text(text)
        settings = {
            "Dir::Etc::SourceList": "/dev/null",
            "Dir::Etc::SourceParts": state / "parts",
            "Dir::State::Lists": state / "lists",
            "Dir::State::Status": "/dev/null",
            "Dir::Cache": state,
            "APT::Architectures": "amd64,arm64",
            "APT::Sandbox::User": getpass.getuser(),
        }
        command = ["apt-get", "-qq", *(f"-o={name}={value}" for name, value in settings.items())]
        subprocess.run([*command, "update"], check=True)
        return command

    def _download(self, folder: Path, *arguments: str) -> Path:
        if not folder.exists():
            draft = _fresh(folder.with_name(folder.name + ".new"))
            subprocess.run([*self._apt, *arguments], cwd=draft, check=True)
            draft.rename(folder)
        return folder

    def source_package(self, name: str) -> Path:
        """The folder of its archives. `name` may end in =VERSION."""
        return self._download(self.folder / "archives" / name, "source", "--download-only", name)

    def source(self, name: str) -> Path:
        """With Debian's patches."""
        folder = self.folder / "sources" / name
        if not folder.exists():
            (description,) = self.source_package(name).glob("*.dsc")
            draft = _fresh(folder.with_name(name + ".new")) / name
            command = ["dpkg-source", "-q", "--no-check", "--extract", str(description), str(draft)]
            subprocess.run(command, check=True)
            draft.rename(folder)
            shutil.rmtree(draft.parent)
        return folder

    def unpack(self, packages: Iterable[str], architecture: str, root: Path) -> Path:
        for package in packages:
            name = f"{package}:{architecture}"
            (archive,) = self._download(self.folder / "packages" / name, "download", name).iterdir()
            if not (mark := root / f".{package}").exists():
                root.mkdir(parents=True, exist_ok=True)
                subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
                mark.touch()
        return root


def field_of_installed(package: str, field: str) -> str:
    return subprocess.check_output(["dpkg-query", f"-f=${{{field}}}", "-W", package], text=True)


def _fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
