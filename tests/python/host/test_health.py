"""What breaks on the host while a daemon runs shows in its health, and so does the repair."""

import os
import shutil
import signal
import subprocess
import tempfile
import venv
from pathlib import Path

import pytest
from support.daemon import NO_POOLS
from support.program import PATIENCE, PROGRAM, is_alive, program_without_gvisor, wait_until


def await_health(daemon, status):
    def has_it():
        answer = daemon.request("GET", "/healthz")
        return (answer.status == 200, answer.json["status"]) == (status == "ok", status)

    wait_until(has_it, f"its health is {status}")


def test_a_deleted_venv_fails_the_health_check_until_there_is_another(serve, tmp_path):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    daemon = serve("--python", home, "--policy", "none")
    daemon.settle()
    shutil.rmtree(home)
    await_health(daemon, "no_interpreter")
    refused = daemon.run("1")
    assert (refused.status, refused.json["refusal"]["reason"]) == (503, "environment")
    assert str(home) in refused.json["refusal"]["message"]

    # Another installation, at another path and with other packages.
    venv.create(home, symlinks=False, system_site_packages=True)
    (next(home.glob("lib/python*/site-packages")) / "lamp.py").write_text("print('lit')")
    await_health(daemon, "ok")
    assert daemon.run("import lamp").json["stdout"] == "lit\n"
    assert [e["language"] for e in daemon.events("language_available")] == ["python"]


@pytest.mark.parametrize(("program", "floor"), [("bwrap", "container"), ("runsc", "kernel")])
def test_a_backend_whose_program_goes_fails_the_health_check(serve, tmp_path, program, floor):
    for name in "bwrap", "runsc":
        (tmp_path / name).symlink_to(shutil.which(name))
    environment = os.environ | {"PATH": str(tmp_path)}
    daemon = serve(
        "--min-isolation", floor, program=program_without_gvisor(tmp_path), env=environment
    )
    await_health(daemon, "ok")
    (tmp_path / program).rename(tmp_path / "away")
    await_health(daemon, "no_sandbox")
    (tmp_path / "away").rename(tmp_path / program)
    await_health(daemon, "ok")
    assert daemon.run("print(1)").json["stdout"] == "1\n"


def test_a_backend_that_breaks_unseen_is_probed_after_a_failed_start(serve):
    # The sandbox's user must be able to reach the folder.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        wrapper, real = Path(folder, "bwrap"), Path(folder, "real")
        wrapper.write_text(f'#!/bin/sh\nexec {real} "$@"\n')
        wrapper.chmod(0o755)
        real.symlink_to(shutil.which("bwrap"))
        daemon = serve(*NO_POOLS, env=os.environ | {"PATH": folder})
        await_health(daemon, "ok")
        real.unlink()
        assert daemon.run("1").json["refusal"]["reason"] == "isolation"
        await_health(daemon, "no_sandbox")
        real.symlink_to(shutil.which("bwrap"))
        await_health(daemon, "ok")


@pytest.fixture
def mute_python(tmp_path):
    """A program that closes its output and sleeps, and a function that gives its id."""
    program, pid_file = tmp_path / "python", tmp_path / "pid"
    program.write_text(f"#!/bin/sh\necho $$ >{pid_file}\nexec sleep 600 >&- 2>&-\n")
    program.chmod(0o755)
    return program, lambda: int(
        wait_until(lambda: pid_file.exists() and pid_file.read_text(), "it runs")
    )


def serve_with(python):
    command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--python", python]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def test_an_interpreter_that_hangs_is_given_up(mute_python):
    program, pid_of = mute_python
    with serve_with(program) as daemon:
        try:
            assert "it gave no answer" in daemon.communicate(timeout=PATIENCE)[1]
        finally:
            daemon.kill()
    assert daemon.returncode != 0
    assert not is_alive(pid_of())


def test_a_signal_ends_the_wait_for_an_interpreter(mute_python):
    program, pid_of = mute_python
    with serve_with(program) as daemon:
        try:
            pid = pid_of()
            daemon.send_signal(signal.SIGTERM)
            assert "it gave no answer" not in daemon.communicate(timeout=PATIENCE)[1]
        finally:
            daemon.kill()
    assert daemon.returncode == 0
    assert not is_alive(pid)
