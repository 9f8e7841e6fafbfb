"""What the adapters' tests share."""

import asyncio
import os
import subprocess
import sys

import pytest

from support.program import PATIENCE, ROOT, scripts_below, wait_until

# It outlasts every wait, so only a cancellation ends it in time. Give it `LONG_SECONDS`.
SLEEP = "import time; time.sleep(280)"
LONG_SECONDS = 290
PLOT = "import matplotlib.pyplot as plt; plt.plot([1, 2])"
PNG = b"\x89PNG"
# uv installs packages uncompiled, and compiling a framework takes longer than importing it.
BYTECODE = ROOT / "build/pycache"


async def assert_cancelling_stops_the_sandbox(call, pid):
    task = asyncio.ensure_future(call)
    await asyncio.to_thread(wait_until, lambda: scripts_below(pid), "the script runs")
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.to_thread(wait_until, lambda: not scripts_below(pid), "the script is gone")


def attempts(*calls):
    """Code that prints a line for each expression: its value, or its exception."""
    attempt = "try: print({})\nexcept Exception as e: print(type(e).__name__, repr(str(e)))"
    return "\n".join(map(attempt.format, calls))


def output_of_example(name, folder, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(BYTECODE), "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.check_output(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        text=True,
        timeout=3 * PATIENCE,
    )


def script(*calls):
    """A model's call of `run_code` with the `attempts` of these calls."""
    return "run_code", {"code": attempts(*calls)}


def printed(answer):
    """The lines of standard output in what a model is told."""
    return answer.partition("stdout:\n")[2].splitlines()
