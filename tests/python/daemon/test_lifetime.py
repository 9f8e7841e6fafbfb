"""Admission, cancellation, draining and sudden death."""

import http.client
import json
import os
import select
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from support.daemon import NO_POOLS
from support.program import (
    PATIENCE,
    PROGRAM,
    descendants,
    is_alive,
    program_without_gvisor,
    read_proc,
    scripts_below,
    wait_until,
)
from support.raw_http import SLEEP, await_load, head, read_answer, send

# The host can see its memory on both tiers, and so knows that it has started.
MARKED_SLEEP = "import time\nheld = b'x' * (100 << 20)\ntime.sleep(200)"


def resident_bytes(pid):
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        # gVisor keeps its guest's memory in a file.
        files = [fd for fd in Path(f"/proc/{pid}/fd").iterdir() if "memfd:" in os.readlink(fd)]
        return pages * os.sysconf("SC_PAGESIZE") + sum(fd.stat().st_blocks * 512 for fd in files)
    except OSError:
        return 0


def start_sleeper(daemon, **fields):
    """Gives the connection and the sandbox's processes, once the script is running."""
    connection = send(daemon, MARKED_SLEEP, timeout_seconds=250, **fields)
    pid = daemon.process.pid
    wait_until(lambda: any(resident_bytes(p) > 100 << 20 for p in descendants(pid)), "it runs")
    return connection, descendants(pid)


def await_end(processes):
    wait_until(lambda: not any(map(is_alive, processes)), "the sandbox is gone")


def test_a_full_daemon_refuses_and_the_queue_moves_on(serve):
    daemon = serve("--concurrency", "1", "--queue", "2")
    running = send(daemon, SLEEP)
    await_load(daemon, 1)
    with send(daemon, "print(1)") as first:
        await_load(daemon, 1, 1)
        with send(daemon, "print(2)"):
            await_load(daemon, 1, 2)
            answer = daemon.run("print(3)")
            assert (answer.status, answer.json["refusal"]["reason"]) == (503, "capacity")
            assert int(answer.headers["Retry-After"]) >= 1
            assert daemon.request("GET", "/healthz").status == 200
        await_load(daemon, 1, 1)
        running.close()
        assert read_answer(first).json["stdout"] == "1\n"
    await_load(daemon, 0)
    assert daemon.metric('importgate_runs_total{status="completed"}') == 1


def test_nobody_waits_for_ever(serve):
    daemon = serve("--concurrency", "1", "--queue-wait", "0.1")
    with send(daemon, SLEEP):
        await_load(daemon, 1)
        assert "stayed full" in daemon.run("1").json["refusal"]["message"]


def test_large_bodies_share_a_bounded_memory(serve):
    daemon = serve("--concurrency", "1", "--max-body", "1M", "--client-timeout", "1000")
    large, nearly_all = "#" * 900_000, b" " * 1_000_000

    def announce():
        upload = daemon.socket()
        upload.sendall(head(1 << 20, "Expect: 100-continue"))
        assert b"100 Continue" in upload.recv(100)
        return upload

    def is_full():
        # While they grow side by side, more may be turned away than had to be.
        for refused in select.select(uploads, [], [], 0)[0]:
            uploads.remove(refused)
            refused.close()
        if len(uploads) < 5:
            uploads.append(announce())
            uploads[-1].sendall(nearly_all)
        return daemon.run(large).status == 503

    uploads = [announce() for _ in range(6)]
    assert daemon.run(large).status == 200
    for upload in uploads:
        upload.sendall(nearly_all)
    wait_until(is_full, "there is no room")
    assert daemon.run("1").status == 200
    for upload in uploads:
        upload.close()
    wait_until(lambda: daemon.run(large).status == 200, "there is room")


def test_each_of_many_clients_gets_its_own_answer(daemon):
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda n: daemon.run(f"print({n})").json, range(48)))
    assert [result["stdout"] for result in results] == [f"{n}\n" for n in range(48)]


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_a_closed_connection_cancels_its_run(serve, tier):
    daemon = serve("--min-isolation", tier, *NO_POOLS)
    connection, processes = start_sleeper(daemon)
    connection.close()
    await_end(processes)
    wait_until(lambda: daemon.metric('importgate_runs_total{status="cancelled"}'), "it is counted")


def test_a_drain_finishes_what_runs_and_refuses_the_rest(serve):
    daemon = serve("--concurrency", "1", "--drain-timeout", "1000", *NO_POOLS)
    code = (
        "import time\ntry: open('ready', 'w'); time.sleep(200)\nexcept KeyboardInterrupt: print(1)"
    )
    with send(daemon, code, timeout_seconds=250) as running, daemon.socket():

        def ready_scripts():
            scripts = scripts_below(daemon.process.pid)
            return [pid for pid in scripts if Path(f"/proc/{pid}/root/workspace/ready").exists()]

        [script] = wait_until(ready_scripts, "the script waits for its signal")
        with send(daemon, "print(2)") as waiting:
            await_load(daemon, 1, 1)
            daemon.process.terminate()
            assert "shutting down" in read_answer(waiting).json["refusal"]["message"]
        assert daemon.run("print(3)").json["refusal"]["reason"] == "capacity"
        assert daemon.request("GET", "/healthz").json == {"status": "draining"}
        os.kill(script, signal.SIGINT)
        answer = read_answer(running)
        assert (answer.json["stdout"], answer.headers["Connection"]) == ("1\n", "close")
        assert daemon.process.wait(PATIENCE) == 0


@pytest.mark.parametrize(("timeout", "signals"), [("0.1", 1), ("1000", 2)])
def test_a_drain_that_is_cut_short_tells_the_client(serve, timeout, signals):
    daemon = serve("--drain-timeout", timeout)
    connection, processes = start_sleeper(daemon)
    for _ in range(signals):
        daemon.process.terminate()
        wait_until(lambda: daemon.events("draining"), "it drains")
    with connection:
        answer = read_answer(connection)
    assert (answer.status, answer.json["ran"], answer.json["status"]) == (200, True, "cancelled")
    assert daemon.process.wait(PATIENCE) == 0
    assert not any(map(is_alive, processes))


def sandbox_cgroups(processes):
    names = {
        line.rpartition("/")[2]
        for pid in processes
        for line in read_proc(pid, "cgroup").splitlines()
        if line not in Path("/proc/self/cgroup").read_text()
    }
    # Unlike rglob, os.walk passes over the folders that other tests remove meanwhile.
    folders = (Path(folder) for folder, _, _ in os.walk("/sys/fs/cgroup"))
    return [folder for folder in folders if folder.name in names]


@pytest.mark.parametrize("tier", ["container", "kernel"])
@pytest.mark.parametrize("keeper_too", [False, True])
def test_kill_9_leaves_no_sandbox_and_the_next_start_clears_up(
    serve, tmp_path_factory, tier, keeper_too
):
    address = f"unix:{tmp_path_factory.mktemp('s') / 'gate'}"
    daemon = serve("--listen", address, "--min-isolation", tier, *NO_POOLS)
    has_cgroups = daemon.run("1").json["record"]["limits_enforced_by"] != "watchdog"
    connection, processes = start_sleeper(daemon)
    cgroups = sandbox_cgroups(processes)
    assert bool(cgroups) == has_cgroups
    daemon.process.send_signal(signal.SIGSTOP)
    if keeper_too:
        os.kill(processes[0], signal.SIGKILL)
    daemon.kill()
    await_end(processes)
    connection.close()

    assert serve("--listen", address).request("GET", "/healthz").status == 200
    assert not any(path.exists() for path in cgroups)


def test_without_a_sandbox_it_checks_and_names_the_remedy(serve, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    daemon = serve(
        "--min-isolation",
        "kernel",
        program=program_without_gvisor(tmp_path),
        env={"PATH": str(tmp_path)},
    )
    description = daemon.request("GET", "/v1/describe").json
    assert [tier["proved"] for tier in description["tiers"]] == [True, False]
    assert description["unavailable_languages"][0]["name"] == "javascript"
    assert daemon.request("GET", "/healthz").json == {"status": "no_sandbox"}
    assert daemon.request("POST", "/v1/check", {"code": "1"}).status == 200
    assert "apt-get install bubblewrap runsc" in daemon.run("1").json["refusal"]["message"]
    assert daemon.run("1", language="javascript").json["refusal"]["reason"] == "unsupported"


def test_a_remedy_takes_effect_without_a_restart(serve, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    daemon = serve(
        "--min-isolation",
        "kernel",
        program=program_without_gvisor(tmp_path),
        env={"PATH": str(tmp_path)},
    )
    assert daemon.request("GET", "/healthz").status == 503
    for name in "runsc", "node":
        (tmp_path / name).symlink_to(shutil.which(name))
    for event in "tier_available", "language_available":
        wait_until(partial(daemon.events, event), event)
    assert daemon.request("GET", "/healthz").json == {"status": "ok"}
    description = daemon.request("GET", "/v1/describe").json
    assert [tier["proved"] for tier in description["tiers"]] == [True, True]
    # A probe starts no pool.
    daemon.settle()
    assert daemon.metric("importgate_pool_waiting") == 0
    assert daemon.run("console.log(7)", language="javascript").json["stdout"] == "7\n"


def test_an_interpreter_that_hangs_does_not_hold_up_the_end(serve, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    daemon = serve(*NO_POOLS, env={"PATH": str(tmp_path)})
    silent = tmp_path / "silent"
    os.mkfifo(silent)
    (tmp_path / "staged").write_text(f"#!/bin/sh\nread _ < {silent}\n")
    (tmp_path / "staged").chmod(0o755)
    (tmp_path / "staged").rename(tmp_path / "node")

    def askers():
        return [p for p in descendants(daemon.process.pid) if read_proc(p, "comm") == "node\n"]

    [asked] = wait_until(askers, "it is asked again")
    daemon.process.terminate()
    # Left alone, the daemon would give up on it after 20 seconds.
    assert daemon.process.wait(15) == 0
    assert not is_alive(asked)


def test_a_drain_answers_a_request_that_is_still_coming(serve):
    daemon = serve()
    with daemon.socket() as connection:
        connection.sendall(head(12, "Expect: 100-continue"))
        assert b"100 Continue" in connection.recv(100)
        daemon.process.terminate()
        wait_until(lambda: daemon.events("draining"), "it drains")
        connection.sendall(b'{"code":"1"}')
        assert read_answer(connection).json["refusal"]["reason"] == "capacity"


def test_a_log_that_nobody_reads_holds_nothing_up():
    command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--min-isolation", "container"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            address = json.loads(process.stderr.readline())["urls"][0].removeprefix("http://")
            connection = http.client.HTTPConnection(address, timeout=PATIENCE)
            for _ in range(1000):
                connection.request("GET", "/healthz")
                assert json.load(connection.getresponse()) == {"status": "ok"}
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


def test_health_returns_by_itself_once_the_audit_log_is_mended(serve, tmp_path):
    log = tmp_path / "audit.log"
    daemon = serve("--audit-log", log)
    log.rename(tmp_path / "old.log")
    log.write_text("not a log\n")
    daemon.run("1")
    assert daemon.request("GET", "/healthz").json == {"status": "audit_log_failing"}
    log.unlink()
    assert daemon.request("GET", "/healthz").json == {"status": "ok"}
    assert daemon.run("1").status == 200


@pytest.mark.parametrize(("path", "body"), [("/v1/sessions", {}), ("/v1/runs", {"code": "1"})])
def test_a_sandbox_that_starts_with_nonsense_gives_a_recorded_refusal(serve, tmp_path, path, body):
    bwrap = tmp_path / "bwrap"
    bwrap.symlink_to(shutil.which("bwrap"))
    daemon = serve(*NO_POOLS, "--audit-log", tmp_path / "audit.log", env={"PATH": str(tmp_path)})
    bwrap.unlink()
    # Its standard input is the channel to the gate, and this frame's length is past the limit.
    bwrap.write_text("#!/bin/sh\nprintf nonsense >&0\nwhile read -r _; do :; done\n")
    bwrap.chmod(0o755)
    result = daemon.request("POST", path, body).json
    assert (result["ran"], result["record"]["audit"]["sequence"]) == (False, 1)
    assert "too long" in result["refusal"]["message"]
