"""One run at a time: through a daemon whose pool is ready, and from a cold command."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import partial

import importgate
from figures import Comparison, comparison_table, interleave, timed
from run_rows.commands import BARE_SANDBOX_NAMES, bare_python, bare_sandbox, time_command
from run_rows.daemon import Client, check_answer, connect, is_warm, serve
from run_rows.setting import PANDAS, PLOT, PYTHON, TRIVIAL, BenchError, Script, Setting, Tier

ROUND_TRIP_TARGETS = {
    (TRIVIAL, "container"): 0.33,
    (TRIVIAL, "kernel"): 0.5,
    (PANDAS, "container"): 0.05,
    (PANDAS, "kernel"): 0.15,
    (PLOT, "kernel"): 0.4,
}
# Fewer where each sample waits long for the next sandbox, or for its baseline.
ROUND_TRIP_SAMPLES = {
    (TRIVIAL, "container"): 200,
    (TRIVIAL, "kernel"): 100,
    (PANDAS, "container"): 100,
    (PANDAS, "kernel"): 25,
    (PLOT, "container"): 25,
    (PLOT, "kernel"): 25,
}
COLD_TARGETS = {"container": 1.5, "kernel": 1.25}
COLD_SAMPLES = {"container": 200, "kernel": 50}
# After the last look at the gauges, so that the daemon is asleep again, as a caller would find it.
PAUSE_SECONDS = 0.005


def when_settled(clients: Sequence[Client], sampler: Callable[[], float]) -> Callable[[], float]:
    """For baselines too: a pool that was being refilled would slow them."""

    def sample() -> float:
        for client in clients:
            client.settle()
        time.sleep(PAUSE_SECONDS)
        return sampler()

    return sample


def _only_warm(seconds: float, was_warm: bool) -> float:
    if not was_warm:
        raise BenchError("a run was cold although the pools had settled")
    return seconds


def time_warm_run(client: Client, script: Script, tier: Tier) -> float:
    return _only_warm(*client.run(script, tier))


def _time_gate_run(gate: importgate.Gate, script: Script, tier: Tier) -> float:
    seconds, result = timed(lambda: gate.run(script.code))
    answer = result.to_json()
    check_answer(script, tier, answer)
    return _only_warm(seconds, is_warm(script, answer))


def _round_trips_on(setting: Setting, script: Script, tier: Tier) -> list[Comparison]:
    with (
        serve(setting, tier, script.policy) as daemon,
        importgate.Gate(policy=script.policy, minimum_isolation=tier, python=PYTHON) as gate,
        connect(daemon.url) as client,
        connect(str(gate.url)) as private,
    ):
        client.warm_up(script, tier)
        private.warm_up(script, tier)
        samplers = [
            partial(time_command, bare_python(script), script),
            partial(time_warm_run, client, script, tier),
            partial(_time_gate_run, gate, script, tier),
        ]
        bare, over_http, through_gate = interleave(
            [when_settled([client, private], sampler) for sampler in samplers],
            setting.samples(ROUND_TRIP_SAMPLES[script, tier]),
        )
    target = ROUND_TRIP_TARGETS.get((script, tier))
    baseline = "`python -I -c`"
    return [
        Comparison(f"Round trip, {script.name}, {tier}", over_http, baseline, bare, target),
        Comparison(f"`Gate.run`, {script.name}, {tier}", through_gate, baseline, bare),
    ]


def round_trips(setting: Setting, script: Script) -> str:
    return comparison_table(
        row for tier in setting.tiers for row in _round_trips_on(setting, script, tier)
    )


def cold_runs(setting: Setting) -> str:
    path = setting.folder / "trivial.py"
    path.write_text(TRIVIAL.code)
    rows = []
    for tier in setting.tiers:
        ours = [str(setting.program), "run", str(path), "--min-isolation", tier, "--python", PYTHON]
        commands = [ours, bare_sandbox(tier, TRIVIAL, setting)]
        cold, bare = interleave(
            [partial(time_command, command, TRIVIAL) for command in commands],
            setting.samples(COLD_SAMPLES[tier]),
        )
        work = f"Cold `importgate run`, {tier}"
        rows.append(Comparison(work, cold, BARE_SANDBOX_NAMES[tier], bare, COLD_TARGETS[tier]))
    return comparison_table(rows)
