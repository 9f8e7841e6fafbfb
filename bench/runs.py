"""Measures runs on both tiers beside their baselines: see docs/measurements.md."""

from __future__ import annotations

from command_line import Rows, print_rows
from run_rows import (
    batches,
    bytecode,
    calls,
    crowd,
    idle,
    latency,
    live_output,
    memory,
    peers,
    throughput,
    trainer,
    tunnel,
)
from run_rows.setting import PANDAS, PLOT, TIERS, TRIVIAL

ROWS: Rows = {
    "trivial": lambda setting: latency.round_trips(setting, TRIVIAL),
    "pandas": lambda setting: latency.round_trips(setting, PANDAS),
    "plot": lambda setting: latency.round_trips(setting, PLOT),
    "sustained": throughput.sustained,
    "crowd": crowd.crowd,
    "batches": batches.batches,
    "trainer": trainer.trainer,
    "cold": latency.cold_runs,
    "bytecode": bytecode.without_bytecode,
    "output": live_output.live_output,
    "calls": calls.calls,
    "tunnel": tunnel.tunnel,
    "memory": memory.memory,
    "idle": idle.idle_sessions,
    "peers": peers.peers,
}


if __name__ == "__main__":
    print_rows(__doc__, ROWS, TIERS)
