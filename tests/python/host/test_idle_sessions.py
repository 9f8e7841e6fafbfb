"""Between calls no thread of a session runs, on the host or inside, with or without a cgroup."""

import os
import signal
import time
from pathlib import Path

import pytest
from support.daemon import NO_POOLS
from support.ordinary_user import SYSTEM_PYTHON, USERS, as_ordinary_user, open_folder
from support.program import descendants, read_proc, status_numbers, wait_until
from support.sessions import await_end, value_of

# A timer that resumes the interpreter whenever it is stopped, and a thread that then works.
RESTLESS = """
import ctypes, signal, struct, threading, time
libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
event = struct.pack("Pii", 0, signal.SIGCONT, 0).ljust(64, b"\\0")
assert libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0
assert libc.timer_settime(timer, 0, struct.pack("4l", 0, 50_000_000, 0, 50_000_000), None) == 0
def work():
    while True: time.sleep(0.01)
threading.Thread(target=work, daemon=True).start()
"""


@pytest.fixture(params=USERS)
def daemon(request, serve, tier):
    flags = "--policy", "none", "--min-isolation", tier, *NO_POOLS
    if request.param == USERS[0]:
        yield serve(*flags)
        return
    with open_folder() as folder:
        yield serve(*flags, "--python", SYSTEM_PYTHON, **as_ordinary_user(folder))


def await_stillness(daemon_pid):
    def turns_on_a_core():
        return {
            task.name: [
                status_numbers(task.name, f"{kind}voluntary_ctxt_switches") for kind in ("", "non")
            ]
            for pid in descendants(daemon_pid)
            for task in Path(f"/proc/{pid}/task").glob("*")
        }

    def is_still():
        before = turns_on_a_core()
        time.sleep(1.5)
        return before and turns_on_a_core() == before

    wait_until(is_still, "nothing runs")


def test_even_a_session_that_resumes_itself_is_held_still_and_then_goes_on(daemon, gate_to):
    with gate_to(daemon.url).session() as session:
        value_of(session, "x = 1")
        await_stillness(daemon.process.pid)
        value_of(session, RESTLESS)
        await_stillness(daemon.process.pid)
        assert value_of(session, "x") == "1"
        await_stillness(daemon.process.pid)
        processes = descendants(daemon.process.pid)
    await_end(processes)


@pytest.mark.parametrize("victim", ["sandbox-keeper", "bwrap"])
def test_a_frozen_session_that_is_killed_leaves_nothing(serve, gate_to, tier, victim):
    daemon = serve("--min-isolation", tier, *NO_POOLS)
    session = gate_to(daemon.url).session()
    await_stillness(daemon.process.pid)
    processes = descendants(daemon.process.pid)
    os.kill(next(p for p in processes if read_proc(p, "comm") == f"{victim}\n"), signal.SIGKILL)
    await_end(processes)
    assert session.run("1").session_ended
