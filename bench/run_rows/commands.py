"""The baselines, and timing a command."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from figures import timed
from run_rows.setting import PYTHON, BenchError, Script, Setting, Tier

BARE_SANDBOX_NAMES = {"container": "bare bubblewrap", "kernel": "`runsc do`"}


def bare_python(script: Script) -> list[str]:
    return [PYTHON, "-I", "-c", script.code]


def bare_sandbox(tier: Tier, script: Script, setting: Setting) -> list[str]:
    """The tier's own tool, with none of the gate's scan, limits, filter or private root."""
    if tier == "container":
        wrapper = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"]
        wrapper += ["--proc", "/proc", "--dev", "/dev"]
    else:
        runsc = setting.program.parents[1] / "libexec/importgate/runsc"
        wrapper = [str(runsc), f"--root={setting.folder / 'runsc'}", "--rootless", "--network=none"]
        wrapper += ["--ignore-cgroups", "do"]
    return wrapper + bare_python(script)


def time_command(command: Sequence[str], script: Script) -> float:
    # With a timeout, subprocess would wait for the exit by sleeping, and add that to the time.
    seconds, done = timed(
        lambda: subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    )
    if done.returncode != 0:
        raise BenchError(f"{command[0]} exited with {done.returncode}: {done.stderr}")
    script.check_output(command[0], done.stdout, done.stderr)
    return seconds
