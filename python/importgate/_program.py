"""Finds the native program that came with this package."""

from __future__ import annotations

import sys
from pathlib import Path


def find_program() -> Path | None:
    """The package's own program, never one from PATH. None where the package has no program."""
    name = "importgate.exe" if sys.platform == "win32" else "importgate"
    program = Path(__file__).absolute().parent / "_bin" / name
    return program if program.is_file() else None


def find_daemon() -> Path | None:
    """Elsewhere than on Linux, the program only checks."""
    return find_program() if sys.platform == "linux" else None
