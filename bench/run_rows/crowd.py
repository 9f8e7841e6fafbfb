"""Many callers at once, on a daemon's default settings."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from figures import figure, markdown_table, percentile, timed
from run_rows.daemon import check_answer, connect, serve
from run_rows.setting import PANDAS, Setting, Tier

CALLERS = 50
SECONDS = 60


def _call(url: str, tier: Tier, deadline: float) -> list[float | None]:
    """Each run's seconds, or None for a refusal."""
    runs: list[float | None] = []
    with connect(url) as client:
        while time.perf_counter() < deadline:
            seconds, answer = timed(partial(client.post, code=PANDAS.code))
            if answer["refusal"] is None:
                check_answer(PANDAS, tier, answer)
            runs.append(None if answer["refusal"] else seconds)
    return runs


def _row(setting: Setting, tier: Tier) -> list[str]:
    with serve(setting, tier, PANDAS.policy) as daemon, ThreadPoolExecutor(CALLERS) as threads:
        start = time.perf_counter()
        call = partial(_call, daemon.url, tier)
        callers = threads.map(call, [start + SECONDS * setting.scale] * CALLERS)
        runs = [run for caller in callers for run in caller]
        elapsed = time.perf_counter() - start
    times = [seconds for seconds in runs if seconds is not None]
    return [
        f"{CALLERS} callers for {SECONDS * setting.scale:g} s, {PANDAS.name}, {tier}",
        figure(len(times) / elapsed),
        *(figure(percentile(times, percent) * 1000) for percent in (50, 99)),
        f"{len(times):,}",
        f"{len(runs) - len(times):,}",
    ]


def crowd(setting: Setting) -> str:
    header = ["Work", "Runs a second", "p50 ms", "p99 ms", "Runs", "Refusals"]
    return markdown_table(header, [_row(setting, tier) for tier in setting.tiers])
