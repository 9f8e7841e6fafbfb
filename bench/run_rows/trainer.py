"""Test cases a second through POST /run_code, as a trainer's reward workers send them."""

from __future__ import annotations

import subprocess
from functools import partial
from typing import Any

from figures import figure, markdown_table, percentile, timed
from run_rows.daemon import connect, serve
from run_rows.setting import PYTHON, BenchError, Setting, Tier
from run_rows.throughput import ROUNDS, Load, Run, repeat_until

# As many as verl sends at once.
CALLERS = 64
ROUND_SECONDS = 4
SOLUTION = """\
import json
import sys
from collections import Counter
from typing import List

def most_common(numbers: List[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]

print(most_common(json.loads(sys.stdin.read())))
"""
STDIN, STDOUT = "[3, 1, 3, 2]", "3\n"


def _ask(url: str) -> Run:
    def post() -> dict[str, Any]:
        # verl opens a connection for each case.
        with connect(url) as client:
            return client.post_to(
                "/run_code", code=SOLUTION, language="python", stdin=STDIN, memory_limit_MB=1024
            )

    seconds, answer = timed(post)
    if answer["status"] != "Success" or answer["run_result"]["stdout"] != STDOUT:
        raise BenchError(f"a case failed: {answer}")
    return seconds, answer["record"]["pool"] is not None


def _start_python() -> Run:
    command = [PYTHON, "-I", "-c", SOLUTION]
    seconds, output = timed(lambda: subprocess.check_output(command, input=STDIN, text=True))
    if output != STDOUT:
        raise BenchError(f"Python printed {output!r}")
    return seconds, False


def _row_of(setting: Setting, tier: Tier) -> list[str]:
    ours, bare, seconds = Load(), Load(), ROUND_SECONDS * setting.scale
    with serve(setting, tier, "standard", "--sandbox-fusion") as daemon:
        caller = partial(repeat_until, partial(_ask, daemon.url))
        Load().add(caller, setting.cores, seconds)
        for _ in range(ROUNDS):
            ours.add(caller, CALLERS, seconds)
            with connect(daemon.url) as client:
                ours.seconds += timed(client.settle)[0]
            bare.add(partial(repeat_until, _start_python), setting.cores, seconds)
    times = [seconds for seconds, _ in ours.runs]
    return [
        f"`/run_code`, {CALLERS} callers, {tier}",
        "bare processes",
        figure(ours.rate),
        figure(bare.rate),
        *(figure(percentile(times, percent) * 1000) for percent in (50, 99)),
        f"{len(ours.runs):,} and {len(bare.runs):,}",
        figure(ours.rate / bare.rate) + "x",
    ]


def trainer(setting: Setting) -> str:
    header = ["Work", "Baseline", "Cases a second", "Baseline's", "p50 ms", "p99 ms"]
    rows = [_row_of(setting, tier) for tier in setting.tiers]
    return markdown_table([*header, "Samples", "Ratio"], rows, labels=2)
