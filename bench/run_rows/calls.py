"""The cost of one call of a host function, as the script sees it."""

from __future__ import annotations

import asyncio
import json
import time
from concurrent.futures import ProcessPoolExecutor

import importgate
from figures import against_target, figure, markdown_table, percentile, timed
from run_rows.setting import PYTHON, BenchError, Setting, Tier

RUNS = 8
CALLS = 250
TARGET_MS = {"container": 1, "kernel": 3}
# Long enough for the pool to replace the sandbox that the run took.
SETTLE_SECONDS = 1
SCRIPT = f"""import json, time
settle()
seconds = []
for number in range({CALLS}):
    start = time.perf_counter()
    assert negate(-number) == number
    seconds.append(time.perf_counter() - start)
print(json.dumps(seconds))"""


async def _negate(number: int) -> int:
    return -number


def _settle() -> None:
    time.sleep(SETTLE_SECONDS)


def _seconds_in(result: importgate.Result) -> list[float]:
    if result.status != "completed" or not result.record or len(result.record.calls) != CALLS + 1:
        raise BenchError(f"the script did not make its {CALLS} calls: {result}")
    return list(json.loads(result.stdout))


def _rows(setting: Setting, tier: Tier) -> list[list[str]]:
    samples: dict[str, list[float]] = {"Gate": [], "AsyncGate": []}
    baseline: list[float] = []
    with (
        ProcessPoolExecutor(1) as worker,
        importgate.Gate(policy="agent", minimum_isolation=tier, python=PYTHON) as gate,
    ):
        async_gate = importgate.AsyncGate(gate.url, minimum_isolation=tier)
        for _ in range(setting.samples(RUNS)):
            result = gate.run(SCRIPT, functions={"negate": abs, "settle": _settle})
            samples["Gate"] += _seconds_in(result)
            running = async_gate.run(SCRIPT, functions={"negate": _negate, "settle": _settle})
            samples["AsyncGate"] += _seconds_in(asyncio.run(running))
            baseline += [timed(lambda: worker.submit(abs, 1).result())[0] for _ in range(CALLS)]
    bare = percentile(baseline, 50) * 1000
    rows = []
    for kind, seconds in samples.items():
        p50, p99 = (percentile(seconds, percent) * 1000 for percent in (50, 99))
        figures = [figure(p50), figure(p99), figure(bare), str(len(seconds))]
        verdict = [figure(p50 / bare) + "x", against_target(p50, TARGET_MS[tier], " ms")]
        rows.append([f"A call, `{kind}`, {tier}", "`ProcessPoolExecutor`", *figures, *verdict])
    return rows


def calls(setting: Setting) -> str:
    header = ["Work", "Baseline", "p50 ms", "p99 ms", "Baseline p50", "Samples", "Ratio", "Target"]
    rows = [row for tier in setting.tiers for row in _rows(setting, tier)]
    return markdown_table(header, rows, labels=2)
