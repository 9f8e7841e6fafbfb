"""Commands that build and install the package, which may take minutes."""

import os
import re
import shutil
import subprocess
import sys

from support.program import PROGRAM, ROOT

# The interpreter to install for: another one tries another version of Python.
PYTHON = os.environ.get("IMPORTGATE_TEST_PYTHON", sys.executable)
# With no object in ccache, a build takes minutes.
BUILD_PATIENCE = 1200

CHECK = """
import importgate
print(importgate.check("import math", policy="calculator").verdict)
print(importgate.check("import os", policy="calculator").verdict)
"""
RUN = """
import importgate
with importgate.Gate() as gate:
    print(gate.run("import math; print(math.sqrt(36))").stdout, end="")
    print(gate.run("import socket").status)
"""


def attempt(*command, cwd, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GIT_"))}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=BUILD_PATIENCE,
    )


def output(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def warning_flag():
    """With the main build's, ccache has nearly every object."""
    cache = (PROGRAM.parents[1] / "CMakeCache.txt").read_text()
    return "IMPORTGATE_WERROR=" + re.search(r"(?m)^IMPORTGATE_WERROR:\w+=(.*)$", cache)[1]


def install(folder, *arguments, **variables):
    """Gives the bin folder of a new venv, into which pip has installed."""
    output(PYTHON, "-m", "venv", "--without-pip", "venv", cwd=folder)
    scripts = folder / "venv/bin"
    pip = (sys.executable, "-m", "pip", "--python", scripts / "python")
    output(*pip, "install", "--no-cache-dir", *arguments, cwd=folder, **variables)
    return scripts


def commit_all(folder):
    """Gives the commit's id."""
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Copy"]):
        output("git", *author, *command, cwd=folder)
    return output("git", "rev-parse", "HEAD", cwd=folder).strip()


def copy_working_tree(folder):
    """What a clone would hold if the working tree were committed."""
    listed = output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder
