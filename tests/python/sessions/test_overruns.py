"""What a session keeps when it passes a limit, and its life between calls."""

import shutil
import time

import pytest
from support.daemon import NO_POOLS, create_token
from support.http_session import HttpSession
from support.ordinary_user import SYSTEM_PYTHON, USERS, as_ordinary_user, open_folder
from support.program import wait_until

HOG = "held = []\nwhile True: held.append(bytes(range(256)) * 4096)"


@pytest.fixture(params=USERS)
def either_daemon(request, serve, daemon, open_policy):
    """An ordinary user has no cgroup here, and so has the watchdog."""
    if request.param == USERS[0]:
        yield daemon
        return
    with open_folder() as folder:
        flags = "--policy", shutil.copy(open_policy, folder), "--python", SYSTEM_PYTHON
        yield serve(*flags, *NO_POOLS, **as_ordinary_user(folder))


def outcome(result):
    return result["status"], result["record"]["limit_reached"], result["variables_lost"]


def test_passing_a_limit_costs_as_little_as_it_can(either_daemon, tier):
    with HttpSession(either_daemon, memory_bytes=200 << 20, minimum_isolation=tier) as session:
        session.cell("x = 1; open('kept', 'w').write('file')")
        assert outcome(session.cell("while True: pass", cpu_seconds=0.3)) == (
            "timed_out",
            "cpu",
            False,
        )
        assert outcome(session.command(f"python -c '{HOG}'")) == ("out_of_memory", "memory", False)
        assert session.cell("x")["value"] == "1"
        for hog in HOG, "held = b'x' * (300 << 20)":
            assert outcome(session.cell(hog)) == ("out_of_memory", "memory", True)
            after = session.cell("open('kept').read(), 'x' in globals()")
            assert (after["value"], after["variables_lost"]) == ("('file', False)", False)


def test_no_session_goes_on_with_files_that_pass_its_memory(daemon):
    with HttpSession(daemon, memory_bytes=64 << 20) as session:
        result = session.command("head -c 200M /dev/zero >large")
        assert result["status"] == "out_of_memory"
        assert result["session_ended"] or result["changed_files"][0]["size_bytes"] < 64 << 20


def test_jobs_go_on_between_calls_only_within_their_budget(serve, tier, tmp_path):
    signals = tmp_path / "signals"
    signals.mkdir(mode=0o755)
    (tmp_path / "policy.toml").write_text('mode = "denylist"\ndeny = ["socket"]')
    flags = "--policy", tmp_path / "policy.toml", "--mount", signals, "--background-cpu", "1.5"
    daemon = serve(*flags, *NO_POOLS)
    with HttpSession(daemon, minimum_isolation=tier) as session:
        session.cell("""
import os, threading, time
def job():
    while not os.listdir("/data/signals"): time.sleep(0.02)
    import colorsys
    with open("count", "wb", buffering=0) as file:
        while True: sum(range(1_000_000)), file.write(b".")
threading.Thread(target=job).start()
""")
        (signals / "go").touch()

        def count():
            time.sleep(0.7)
            answer = session.request("GET", "files/count")
            return len(answer.body) if answer.status == 200 else 0

        wait_until(count, "the job has run, with no cell or command")
        stalled = wait_until(lambda: (first := count()) == count() and first, "its budget is spent")
        session.cell("pass")
        wait_until(lambda: count() > stalled + 10, "it has a new budget")


def test_a_job_that_runs_out_of_memory_is_reported_by_the_next_cell(serve, open_policy):
    daemon = serve("--policy", open_policy, "--background-cpu", "30")
    with HttpSession(daemon, memory_bytes=200 << 20) as session:
        session.cell("x = 1")
        session.command(f"(until [ -e go ]; do sleep 0.05; done; python -c '{HOG}') &")
        session.request("PUT", "files/go", b"")
        refusal = wait_until(lambda: time.sleep(2) or session.cell("1")["refusal"], "it is killed")
        assert "a background job passed the memory limit" in refusal["message"]
        assert session.cell("import os; os.listdir(), 'x' in dir()")["value"] == "(['go'], False)"


def test_sessions_are_listed_for_their_token_and_extended_within_the_most(serve, tmp_path):
    own, other = (create_token(tmp_path / "tokens", name) for name in ("own", "other"))
    daemon = serve("--tokens", tmp_path / "tokens", "--max-session-lifetime", "500")
    opened = daemon.request("POST", "/v1/sessions", {"lifetime_seconds": 200}, token=own).json[
        "session"
    ]
    assert daemon.request("GET", "/v1/sessions", token=own).json["sessions"] == [opened]
    assert daemon.request("GET", "/v1/sessions", token=other).json["sessions"] == []

    def extend(seconds, token=own):
        path = f"/v1/sessions/{opened['id']}/extend"
        return daemon.request("POST", path, {"lifetime_seconds": seconds}, token=token)

    assert extend(400, other).status == 410
    assert extend(400).json["session"]["expires_at"] > opened["expires_at"]
    assert "at most 500 s" in extend(500).json["refusal"]["message"]
    extend(0.1)
    wait_until(
        lambda: not daemon.request("GET", "/v1/sessions", token=own).json["sessions"], "it ends"
    )
