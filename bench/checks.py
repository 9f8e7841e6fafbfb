"""Measures scans beside their baselines: see docs/measurements.md."""

from __future__ import annotations

from check_rows import in_process, repositories, whole_library
from command_line import Rows, print_rows

ROWS: Rows = {
    "script": in_process.script,
    "cold": whole_library.cold,
    "repeat": whole_library.repeat,
    "bandit": whole_library.beside_bandit,
    "typescript": repositories.typescript,
    "indirect": repositories.indirect,
    "many": repositories.many_files,
}


if __name__ == "__main__":
    print_rows(__doc__, ROWS)
