"""Measures runs on both tiers beside their baselines: see docs/measurements.md."""

from __future__ import annotations

from command_line import Rows, print_rows
from run_rows import calls, idle, latency, live_output, memory, peers, throughput, tunnel
from run_rows.setting import PANDAS, TIERS, TRIVIAL

ROWS: Rows = {
    "trivial": lambda setting: latency.round_trips(setting, TRIVIAL),
    "pandas": lambda setting: latency.round_trips(setting, PANDAS),
    "sustained": throughput.sustained,
    "cold": latency.cold_runs,
    "output": live_output.live_output,
    "calls": calls.calls,
    "tunnel": tunnel.tunnel,
    "memory": memory.memory,
    "idle": idle.idle_sessions,
    "peers": peers.peers,
}


if __name__ == "__main__":
    print_rows(__doc__, ROWS, TIERS)
