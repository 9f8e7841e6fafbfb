"""Gate() with no URL."""

import asyncio
import os
import shutil
import signal
import socket
import stat
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
from support.program import PATIENCE, ROOT, descendants, is_alive, scripts_below, wait_until

from importgate import AsyncGate, Gate, GateError, PolicyError


def folder_of(gate):
    return Path(gate.url.removeprefix("unix:")).parent


def pid_of(gate):
    return pid_at(gate.url)


def pid_at(url):
    """The process that listens there."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(url.removeprefix("unix:"))
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("3i", credentials)[0]


@pytest.fixture
def start_parent():
    """Runs a script with a `gate`, whose daemon's pid and folder come back with the process."""
    parents = []

    def start(rest):
        script = f"""
import os, signal, sys, importgate
gate = importgate.Gate(minimum_isolation="container", policy={{"mode": "none"}})
url = gate.url
print(url, flush=True)
input()
{rest}
"""
        command = [sys.executable, "-W", "error", "-c", script]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        parents.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes))
        url = parents[-1].stdout.readline().strip()
        pid = pid_at(url)
        print(file=parents[-1].stdin, flush=True)
        return parents[-1], pid, Path(url.removeprefix("unix:")).parent

    yield start
    for parent in parents:
        with parent:
            parent.kill()


def test_scripts_get_the_callers_packages_under_gvisor():
    with Gate(policy="data-science", pool_memory_bytes=0) as gate:
        pid, folder = pid_of(gate), folder_of(gate)
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        result = gate.run("import pandas; print(pandas.__version__)", timeout_seconds=2 * PATIENCE)
        assert (result.stdout, result.record.isolation) == (version("pandas") + "\n", "kernel")
        assert gate.run("import pandas", policy="calculator").refusal.reason == "policy"
    assert not is_alive(pid)
    assert not folder.exists()


def test_the_example():
    output = subprocess.check_output([sys.executable, ROOT / "examples/gate.py"], timeout=PATIENCE)
    assert b"refused" in output
    assert b"mean: 4.0" in output


def test_it_outlives_its_thread_and_ends_with_the_last_reference(tmp_path, monkeypatch):
    too_long = tmp_path / ("t" * 110)
    too_long.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(too_long))
    gates = []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: gates.append(Gate(minimum_isolation="container"))).result()
    pid = pid_of(gates[0])
    assert gates[0].run("print(1)").stdout == "1\n"
    assert pid_of(gates[0]) == pid
    gates.clear()
    assert not is_alive(pid)


def test_it_is_started_again_with_the_same_policy(gate_to, tmp_path, monkeypatch):
    (tmp_path / "p.toml").write_text('allow = ["time"]')
    monkeypatch.chdir(tmp_path)
    gate = gate_to(policy="p.toml", python=os.path.relpath(sys.executable))
    monkeypatch.chdir(ROOT)
    pid, folder = pid_of(gate), folder_of(gate)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(gate.run, "import time; time.sleep(280)", timeout_seconds=290)
        wait_until(lambda: scripts_below(pid), "the sandbox is up")
        os.kill(pid, signal.SIGKILL)
        assert (running.result().ran, running.result().status) == ("unknown", "lost")
    assert gate.run("import time").status == "completed"
    assert gate.run("import math").refusal.reason == "policy"
    assert not folder.exists()


def test_it_is_started_again_if_its_socket_is_deleted(gate_to):
    gate = gate_to(pool_memory_bytes=0)
    shutil.rmtree(folder_of(gate))
    assert gate.run("").status == "completed"


def test_it_dies_with_a_killed_parent(start_parent):
    parent, pid, folder = start_parent('gate.run("while 1: pass", timeout_seconds=290)')
    wait_until(lambda: scripts_below(pid), "the sandbox is up")
    sandbox = descendants(pid)
    parent.kill()
    wait_until(lambda: not any(map(is_alive, [pid, *sandbox])), "all of it is gone")
    assert not folder.exists()


def test_it_survives_ctrl_c_and_ends_at_exit(start_parent):
    parent, pid, folder = start_parent("""
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
os.killpg(0, signal.SIGINT)
print(gate.run("print(1)").stdout, gate.url == url)
""")
    assert parent.wait(PATIENCE) == 0
    assert (parent.stdout.read(), parent.stderr.read()) == ("interrupted\n1\n True\n", "")
    assert not is_alive(pid)
    assert not folder.exists()


def test_a_forked_child_leaves_its_parents_daemon_alone(start_parent):
    parent, _, _ = start_parent("""
gate.run("")
for uses_it in (True, False):
    if os.fork() == 0:
        if uses_it:
            print(gate.run("print('child')").stdout, gate.url == url)
        sys.exit()
    os.wait()
print(gate.run("print('parent')").stdout, gate.url == url)
""")
    assert parent.wait(PATIENCE) == 0
    assert (parent.stdout.read(), parent.stderr.read()) == ("child\n False\nparent\n True\n", "")


def test_a_forked_child_makes_its_own_connections(proxy):
    script = """
import os, sys, importgate
gate = importgate.Gate(sys.argv[1], minimum_isolation="container")
gate.describe()
if os.fork():
    assert os.wait()[1] == 0
assert gate.run("").ran is True
"""
    subprocess.run([sys.executable, "-c", script, proxy.url], check=True, timeout=PATIENCE)
    first, child, parent = (exchange.client for exchange in proxy.received)
    assert first is parent is not child


@pytest.mark.parametrize(("floor", "missing"), [("kernel", "runsc"), ("container", "bubblewrap")])
def test_a_missing_sandbox_is_refused_with_its_remedy(
    gate_to, tmp_path, monkeypatch, floor, missing
):
    if missing == "runsc":
        (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
        monkeypatch.setenv("IMPORTGATE_RUNSC", "runsc")
    monkeypatch.setenv("PATH", str(tmp_path))
    gate = gate_to(minimum_isolation=floor)
    result = gate.run("print(1)")
    assert (result.ran, result.refusal.reason) == (False, "isolation")
    assert missing in result.refusal.message
    assert "install" in result.refusal.message
    assert gate.check("import socket").verdict == "refused"


def test_a_platform_without_the_program_refuses_runs(tmp_path):
    unwanted = shutil.ignore_patterns("_bin")
    shutil.copytree(ROOT / "python/importgate", tmp_path / "importgate", ignore=unwanted)
    script = """
import importgate
result = importgate.Gate().run("")
print(result.ran, result.refusal.reason, "Linux" in result.refusal.message)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=PATIENCE)
    assert output == b"False isolation True\n"


@pytest.mark.parametrize("kind", [Gate, AsyncGate])
@pytest.mark.parametrize("policy", ["standrd", {"alow": []}, {"extends": "a.toml"}, Path("none")])
def test_a_bad_policy_raises_at_once(kind, policy):
    with pytest.raises(PolicyError):
        kind(policy=policy)


def test_a_start_up_error_is_told_and_leaves_nothing(tmp_path, monkeypatch):
    policy = tmp_path / "policy.toml"
    policy.write_text("")
    gate = AsyncGate(policy=policy)
    # The gate has read the file, and its daemon has yet to.
    policy.write_text("misspelt = 1")

    async def start():
        async with gate:
            pass

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        with pytest.raises(GateError, match=r"did not start.*misspelt"):
            asyncio.run(start())
        assert os.listdir(folder) == []


def test_tasks_share_one_daemon_and_wait_their_turn():
    gate = AsyncGate(minimum_isolation="container", policy={"allow": []})

    async def main():
        try:
            results = await asyncio.gather(*(gate.run(f"print({n})") for n in range(20)))
            return [int(result.stdout) for result in results], pid_of(gate)
        finally:
            await gate.close()

    printed, pid = asyncio.run(main())
    assert printed == list(range(20))
    assert not is_alive(pid)
