"""Starts daemons as an ordinary user, when the tests run as root."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.program import GVISOR, program_without_gvisor

USERS = ["root", "user"] if os.geteuid() == 0 else ["user"]
ORDINARY_ID = 54321
# The venv may lie in a folder that only root can enter.
SYSTEM_PYTHON = Path(sys.executable).resolve()


@contextmanager
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def as_ordinary_user(folder):
    """Options for a Daemon. `folder` is open to all, and gets a copy of the program and gVisor."""
    user = {"user": ORDINARY_ID, "group": ORDINARY_ID, "extra_groups": [], "cwd": "/"}
    shutil.copytree(GVISOR, folder / "libexec/importgate", dirs_exist_ok=True)
    return {"executable": program_without_gvisor(folder), **user}
