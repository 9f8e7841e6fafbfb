import json
import os
import subprocess

from support.program import PATIENCE, importgate


class Project:
    """A folder of sources, with a cache of its own beside it and no Python environment."""

    def __init__(self, folder):
        self.root = folder / "project"
        self.root.mkdir()
        self.cache = folder / "cache/importgate/check"
        self.environment = {"XDG_CACHE_HOME": str(folder / "cache"), "PATH": ""}

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def git(self, *arguments, cwd="."):
        return subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments],
            cwd=self.root / cwd,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
            capture_output=True,
            check=True,
            timeout=PATIENCE,
        ).stdout.decode()

    def check(self, *arguments, cwd=".", **options):
        return importgate("check", *arguments, cwd=self.root / cwd, env=self.environment, **options)

    def report(self, *arguments, **options):
        done = self.check("--format=json", *arguments, **options)
        assert done.stderr == ""
        report = json.loads(done.stdout)
        assert done.returncode == (report["verdict"] != "allowed")
        return report

    def paths(self, *arguments, **options):
        return [file["path"] for file in self.report(*arguments, **options)["files"]]

    def refused(self, *arguments, **options):
        """The refused names of each file that has any."""
        return {
            file["path"]: [f["name"] for f in file["findings"] if f["decision"] == "refused"]
            for file in self.report(*arguments, **options)["files"]
            if file["verdict"] != "allowed"
        }


def notebook(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": s} for s in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
