"""The policy that scripts/lint.sh holds this project's own Python to."""

import shutil

from support.program import ROOT
from support.project import Project


def test_it_passes_the_package_and_keeps_each_import_in_its_place(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(ROOT / ".ci", project.root / ".ci")
    skipped = shutil.ignore_patterns("_bin", "*.so", "__pycache__")
    shutil.copytree(ROOT / "python", project.root / "python", ignore=skipped)
    strays = {
        "python/importgate/_client.py": ("import google.adk", "google.adk"),
        "python/importgate/_report.py": ("import socket", "socket"),
        "python/importgate/crewai.py": ("import langchain_core", "langchain_core"),
        "python/importgate/mcp.py": ("import subprocess", "subprocess"),
        "python/importgate/_rules.py": ("__import__(input())", None),
    }
    for path, (line, _) in strays.items():
        with open(project.root / path, "a") as file:
            file.write(line + "\n")
    refused = project.refused("--policy=.ci/policy.toml", "--baseline=.ci/baseline.txt")
    assert refused == {path: [name] for path, (_, name) in strays.items()}
