"""Who can reach a session, and the ways in which it ends."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime, timedelta, timezone

import pytest
from support.daemon import NO_POOLS, Daemon
from support.pools import keepers_of
from support.program import PATIENCE, ROOT, descendants, importgate, wait_until
from support.sessions import (
    SPIN,
    await_end,
    await_spinning,
    leaving_no_session,
    open_sessions,
    value_of,
)

from importgate import GateError, SessionEndedError

ATTACH = """
import sys, importgate
with importgate.Gate(sys.argv[1], minimum_isolation="container") as gate:
    with gate.attach(sys.argv[2]) as session:
        print(session.isolation, session.run("x += 1; x").value)
"""


def assert_ended(session):
    for result in session.run("1"), session.run_command("true"):
        assert (result.ran, result.status, result.session_ended) == (False, "refused", True)
    for call in session.read_file, session.list_files, lambda path: session.write_file(path, ""):
        with pytest.raises(SessionEndedError):
            call("a")
    session.close()


@pytest.fixture(scope="module")
def daemon(open_policy, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", open_policy, *NO_POOLS)
    yield daemon
    daemon.close()


@pytest.fixture
def processes_of(daemon):
    """Those that the daemon has started since the test began."""
    before = set(descendants(daemon.process.pid))
    return lambda: set(descendants(daemon.process.pid)) - before


def test_another_process_attaches_to_a_private_daemons_session(gate_to, tier):
    gate = gate_to(minimum_isolation=tier)
    with gate.session() as session:
        session.run("x = 1")
        command = [sys.executable, "-c", ATTACH, gate.url, session.id]
        assert subprocess.check_output(command, text=True, timeout=PATIENCE) == f"{tier} 2\n"
        assert value_of(session, "x") == "2"
        # The session goes with the daemon, which leaves nothing for `with` to do.
        gate.close()


def test_closing_destroys_it_and_twice_is_fine(gate, daemon, processes_of, tier):
    before = datetime.now(timezone.utc) - timedelta(seconds=1)
    with leaving_no_session(daemon), gate.session(minimum_isolation=tier) as session:
        assert before <= session.expires_at - timedelta(minutes=15) <= datetime.now(timezone.utc)
        attached = gate.attach(session.id)
        session.run_command("sleep 200 &")
        processes = processes_of()
    await_end(processes)
    assert_ended(session)
    assert_ended(attached)
    with pytest.raises(SessionEndedError):
        gate.attach(session.id)


def test_an_idle_session_ends(gate, processes_of, tier):
    session = gate.session(idle_seconds=3, minimum_isolation=tier)
    processes = processes_of()
    # A call in flight is not idleness.
    assert session.run_command("sleep 200 & sleep 3.2").status == "completed"
    await_end(processes)
    assert_ended(session)


def test_its_lifetime_ends_a_session_in_the_middle_of_a_cell(gate, processes_of, tier):
    session = gate.session(lifetime_seconds=4, minimum_isolation=tier)
    processes = processes_of()
    result = session.run("import time; time.sleep(200)", timeout_seconds=PATIENCE)
    assert (result.ran, result.status, result.session_ended) == (True, "timed_out", True)
    await_end(processes)
    assert_ended(session)


def test_the_cpu_limit_is_for_each_call(serve, gate_to, tier):
    daemon = serve("--policy", "none", "--cpu", 2, "--min-isolation", tier, *NO_POOLS)
    session = gate_to(daemon.url).session()
    # Under gVisor a system call costs the cgroup more than the guest is told.
    burn = """
import time
end = time.process_time() + 0.8
while time.process_time() < end: sum(range(99_999))
"""
    for _ in range(3):
        value_of(session, burn)
    result = session.run(**SPIN)
    assert (result.ran, result.status, result.record.limit_reached) == (True, "timed_out", "cpu")
    assert value_of(session, "end > 0") == "True"


def test_a_call_that_waits_for_a_busy_daemon_is_not_idleness(serve, gate_to):
    daemon = serve("--policy", "none", "--concurrency", 1)
    gate = gate_to(daemon.url)
    with gate.session(idle_seconds=2) as session, ThreadPoolExecutor(1) as pool:
        pool.submit(gate.run, "import time; time.sleep(3)")
        wait_until(lambda: daemon.metric("importgate_requests_active"), "the daemon is busy")
        assert value_of(session, "1") == "1"
        wait_until(lambda: open_sessions(daemon) == 0, "it has ended, being idle")


def test_sixteen_calls_may_wait_their_turn(gate, daemon):
    cancel = threading.Event()
    with gate.session() as session, ThreadPoolExecutor(18) as pool:
        session.run("n = 0")
        pool.submit(session.run, **SPIN, cancel=cancel)
        try:
            await_spinning(daemon)
            calls = [pool.submit(session.run, "n += 1") for _ in range(17)]
            refused = next(as_completed(calls, PATIENCE)).result()
        finally:
            cancel.set()
        assert (refused.ran, refused.session_ended) == (False, False)
        assert refused.refusal.reason == "capacity"
        assert [call.result(PATIENCE).status for call in calls].count("completed") == 16
        assert value_of(session, "n") == "16"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_session_outlives_its_daemon(serve, gate_to, tier, number):
    daemon = serve("--min-isolation", tier)
    session = gate_to(daemon.url).session()
    session.run("x = 1")
    processes = descendants(daemon.process.pid)
    daemon.process.send_signal(number)
    daemon.process.wait(PATIENCE)
    await_end(processes)
    assert session.run("x").ran is False


def test_a_cell_is_lost_if_its_keeper_and_sandbox_go_in_the_same_instant(serve, gate_to, tier):
    daemon = serve("--min-isolation", tier, *NO_POOLS)
    session = gate_to(daemon.url).session()
    session.run("1")
    with ThreadPoolExecutor() as threads:
        cell = threads.submit(session.run, **SPIN)
        await_spinning(daemon)
        processes = descendants(daemon.process.pid)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            os.kill(keepers_of(daemon)[0], signal.SIGTERM)
            await_end(processes)
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        result = cell.result()
    assert (result.ran, result.status, result.session_ended) == (True, "lost", True)


def test_the_operator_bounds_sessions(serve, gate_to):
    daemon = serve("--max-sessions", 1, "--max-session-lifetime", 100)
    gate = gate_to(daemon.url)
    maximums = gate.describe().maximums
    assert (maximums.sessions, maximums.session_lifetime_ms) == (1, 100_000)
    with gate.session() as session:
        assert session.expires_at <= datetime.now(timezone.utc) + timedelta(seconds=100)
        for options, reason in (
            ({}, "capacity"),
            ({"lifetime_seconds": 101}, "request"),
            ({"minimum_isolation": "vm"}, "isolation"),
        ):
            with pytest.raises(GateError) as raised:
                gate.session(**options)
            assert raised.value.refusal.reason == reason
        assert open_sessions(daemon) == 1
        assert gate.run("print(1)").stdout == "1\n"
    gate.session().close()


def test_a_session_belongs_to_its_token(serve, gate_to, tmp_path):
    tokens, policy = tmp_path / "tokens.toml", tmp_path / "policy.toml"
    policy.write_text('extends = "standard"')

    def create(name):
        terms = "--tokens", tokens, "--policy", policy, "--concurrency", 1
        return importgate("token", "create", name, *terms).stdout.strip()

    mine, theirs = create("mine"), create("theirs")
    daemon = serve("--tokens", tokens)
    gate = gate_to(daemon.url, token=mine)
    session = gate.session()
    with pytest.raises(GateError) as raised:
        gate.session()
    assert raised.value.refusal.reason == "capacity"

    path = f"/v1/sessions/{session.id}"
    assert daemon.request("GET", path).status == 401
    assert daemon.request("GET", path, token=theirs).status == 410
    for route, body in ("cells", {"code": "1"}), ("list", {"path": "."}), ("write", {}):
        assert daemon.request("POST", f"{path}/{route}", body, token=theirs).status == 410
    assert daemon.request("DELETE", path, token=theirs).status == 200
    assert session.run("1").record.token == "mine"

    policy.write_text('extends = "calculator"')
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.events("reloaded"), "it has reloaded")
    assert_ended(session)


def test_the_example():
    command = [sys.executable, ROOT / "examples/session.py"]
    output = subprocess.check_output(command, text=True, timeout=PATIENCE)
    assert output.startswith("refused: ")
    assert output.endswith("mean: 4.0\ntimed_out, variables lost: False\n[1.0, 4.0, 7.0]\n")
