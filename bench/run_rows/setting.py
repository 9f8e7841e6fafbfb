"""What is run, and on what."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Tier = Literal["container", "kernel"]
TIERS: Sequence[Tier] = ("container", "kernel")
# For sandboxes and baselines alike. It is the interpreter itself, never a launcher on PATH.
PYTHON = sys.executable
# Bounds every wait, in seconds.
PATIENCE = 120


class BenchError(Exception):
    """A figure would not be what its label says."""


@dataclass(frozen=True)
class Script:
    name: str
    code: str
    output: str
    # The narrowest of the default policy and `data-science` that allows it. Both have the guard on.
    policy: str
    packages: frozenset[str] = frozenset()

    def check_output(self, who: str, output: str, complaint: object) -> None:
        if output != self.output:
            raise BenchError(f"{who} printed {output!r}, not {self.output!r}: {complaint}")


TRIVIAL = Script("trivial", "print(6 * 7)", "42\n", "standard")
PANDAS = Script(
    "`import pandas`", "import pandas\nprint(6 * 7)", "42\n", "data-science", frozenset({"pandas"})
)
PLOT = Script(
    "a small plot",
    "import io\nimport matplotlib.pyplot as plt\nplt.plot([1, 4, 9])\n"
    "plt.savefig(io.BytesIO(), format='png')\nplt.close()\nprint(6 * 7)",
    "42\n",
    "data-science",
    frozenset({"matplotlib"}),
)


@dataclass(frozen=True)
class Setting:
    program: Path
    folder: Path
    tiers: Sequence[Tier]
    scale: float

    @property
    def cores(self) -> int:
        return len(os.sched_getaffinity(0))

    def samples(self, usual: int) -> int:
        return max(round(usual * self.scale), 2)
