"""Runs a second with pandas, with every core busy."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from figures import against_target, figure, markdown_table, percentile
from run_rows.commands import BARE_SANDBOX_NAMES, bare_python, bare_sandbox, time_command
from run_rows.daemon import connect, serve
from run_rows.setting import PANDAS, Setting, Tier

ROUNDS = 3
ROUND_SECONDS = {"container": 4, "kernel": 8}
TARGETS = {"container": 30, "kernel": 1.5}

# A run's seconds, and whether it was warm.
Run = tuple[float, bool]


@dataclass
class Load:
    """What one way of running has done, over all rounds."""

    runs: list[Run] = field(default_factory=list)
    seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.runs) / self.seconds

    def add(self, caller: Callable[[float], list[Run]], callers: int, seconds: float) -> None:
        start = time.perf_counter()
        with ThreadPoolExecutor(callers) as threads:
            for runs in threads.map(caller, [start + seconds] * callers):
                self.runs += runs
        self.seconds += time.perf_counter() - start


def repeat_until(run: Callable[[], Run], deadline: float) -> list[Run]:
    runs = [run()]
    while time.perf_counter() < deadline:
        runs.append(run())
    return runs


def _call_command(command: Sequence[str], deadline: float) -> list[Run]:
    return repeat_until(lambda: (time_command(command, PANDAS), False), deadline)


def _call_daemon(url: str, tier: Tier, deadline: float) -> list[Run]:
    with connect(url) as client:
        runs = repeat_until(partial(client.run, PANDAS, tier), deadline)
        # On the clock, or the sandboxes that were waiting at the start would come free.
        client.settle()
    return runs


def _rows_of(setting: Setting, tier: Tier) -> list[list[str]]:
    commands = {"bare processes": bare_python(PANDAS)}
    if tier == "kernel":
        commands[BARE_SANDBOX_NAMES[tier]] = bare_sandbox(tier, PANDAS, setting)
    seconds = ROUND_SECONDS[tier] * setting.scale
    ours, baselines = Load(), {name: Load() for name in commands}
    with serve(setting, tier, PANDAS.policy) as daemon:
        with connect(daemon.url) as client:
            client.warm_up(PANDAS, tier)
        # Twice the cores, which is as many as a daemon runs at once: a caller spends time waiting.
        caller, callers = partial(_call_daemon, daemon.url, tier), 2 * setting.cores
        Load().add(caller, callers, seconds / 2)
        for _ in range(ROUNDS):
            ours.add(caller, callers, seconds)
            for name, command in commands.items():
                baselines[name].add(partial(_call_command, command), setting.cores, seconds)

    times = [seconds for seconds, _ in ours.runs]
    warm_share = sum(was_warm for _, was_warm in ours.runs) / len(ours.runs)
    return [
        [
            f"Sustained, {PANDAS.name}, {tier}",
            name,
            figure(ours.rate),
            figure(baseline.rate),
            *(figure(percentile(times, percent) * 1000) for percent in (50, 99)),
            f"{warm_share:.0%}",
            f"{len(ours.runs):,} and {len(baseline.runs):,}",
            figure(ours.rate / baseline.rate) + "x",
            against_target(ours.rate / baseline.rate, TARGETS[tier], "x", least=True)
            if name == "bare processes"
            else "",
        ]
        for name, baseline in baselines.items()
    ]


def sustained(setting: Setting) -> str:
    header = ["Work", "Baseline", "Runs a second", "Baseline's", "p50 ms", "p99 ms", "Warm"]
    rows = [row for tier in setting.tiers for row in _rows_of(setting, tier)]
    return markdown_table([*header, "Samples", "Ratio", "Target"], rows, labels=2)
