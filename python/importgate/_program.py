"""Finds the native program that came with this package."""

from __future__ import annotations

from pathlib import Path


def find_program() -> Path | None:
    """The package's own program, never one from PATH. None where only the binding was built."""
    program = Path(__file__).absolute().parent / "_bin" / "importgate"
    return program if program.is_file() else None
