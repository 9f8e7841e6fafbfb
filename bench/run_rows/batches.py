"""Grading: many solutions, each with several inputs, with every core busy."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import importgate
from figures import against_target, figure, markdown_table, timed
from run_rows.daemon import connect
from run_rows.setting import PYTHON, TRIVIAL, BenchError, Setting, Tier

SOLUTIONS = 200
ROUNDS = 4
INPUTS = [" ".join(map(str, range(count, 0, -1))) for count in range(10, 110, 10)]
TARGETS = {"container": 4, "kernel": 0.5}


def _solution(number: int) -> str:
    return f"import sys\nprint(sorted(map(int, sys.stdin.read().split()))[-1] + {number})"


def _grade_plainly(folder: Path, number: int) -> list[str]:
    path = folder / f"solution{number}.py"
    path.write_text(_solution(number))
    run = partial(subprocess.run, [PYTHON, "-I", path], capture_output=True, text=True, check=True)
    return [run(input=stdin).stdout for stdin in INPUTS]


def _grade_in(gate: importgate.Gate, number: int) -> list[str]:
    return [result.stdout for result in gate.run_each(_solution(number), stdins=INPUTS)]


def _grade_all(grade: Callable[[int], list[str]], numbers: Sequence[int], callers: int) -> None:
    with ThreadPoolExecutor(callers) as threads:
        for number, outputs in zip(numbers, threads.map(grade, numbers)):
            if outputs != [f"{int(stdin.split()[0]) + number}\n" for stdin in INPUTS]:
                raise BenchError(f"solution {number} printed {outputs}")


def _row(setting: Setting, tier: Tier) -> list[str]:
    count = setting.samples(SOLUTIONS // ROUNDS)
    ours = plain = 0.0
    with (
        importgate.Gate(minimum_isolation=tier, python=PYTHON) as gate,
        connect(str(gate.url)) as client,
    ):
        client.warm_up(TRIVIAL, tier)
        for first in range(0, ROUNDS * count, count):
            numbers = range(first, first + count)
            ours += timed(
                partial(_grade_all, partial(_grade_in, gate), numbers, 2 * setting.cores)
            )[0]
            ours += timed(client.settle)[0]
            grade = partial(_grade_plainly, setting.folder)
            plain += timed(partial(_grade_all, grade, numbers, setting.cores))[0]
    runs = ROUNDS * count * len(INPUTS)
    return [
        f"{ROUNDS * count} solutions with {len(INPUTS)} inputs each, {tier}",
        "plain subprocesses",
        figure(runs / ours),
        figure(runs / plain),
        figure(plain / ours) + "x",
        against_target(plain / ours, TARGETS[tier], "x", least=True),
    ]


def batches(setting: Setting) -> str:
    header = ["Work", "Baseline", "Inputs a second", "Baseline's", "Ratio", "Target"]
    return markdown_table(header, [_row(setting, tier) for tier in setting.tiers], labels=2)
