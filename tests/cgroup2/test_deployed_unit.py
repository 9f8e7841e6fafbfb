"""The unit of deploy/, installed as docs/reference/deployment.md says, with its restrictions."""

import sys
from pathlib import Path

import pytest
from host.test_idle_sessions import RESTLESS, await_stillness
from support.daemon import NO_POOLS
from support.program import PROGRAM, wait_until
from support.sessions import value_of
from support.systemd import output

from importgate import Gate

CGROUP = Path("/sys/fs/cgroup/system.slice/importgate.service")
TIERS = ["container", "kernel"]
HOG = "import time; held = b'x' * (900 << 20); time.sleep(20)"


def shown(name):
    return output("systemctl", "show", "--value", f"--property={name}", "importgate").strip()


def await_event(name):
    match = f"_SYSTEMD_INVOCATION_ID={shown('InvocationID')}"
    wait_until(lambda: f'"{name}"' in output("journalctl", "--output=cat", match), name)


def install(flags):
    output("cmake", "--install", PROGRAM.parents[1], "--prefix", "/usr/local")
    output("systemd-sysusers")
    tokens = "/etc/importgate/tokens.toml"
    output("install", "-D", "-o", "importgate", "-m", "600", "/dev/null", tokens)
    # The service cannot see a checkout in /home or /tmp.
    options = f"--policy none --min-isolation container --python {Path(sys.executable).resolve()}"
    options += "".join(f" {flag}" for flag in flags)
    drop_in = Path("/etc/systemd/system/importgate.service.d/options.conf")
    drop_in.parent.mkdir(exist_ok=True)
    drop_in.write_text(f'[Service]\nEnvironment="IMPORTGATE_OPTIONS={options}"\nMemoryMax=600M\n')
    output("systemctl", "daemon-reload")
    return output(PROGRAM, "token", "create", "agent", "--tokens", tokens).strip()


@pytest.fixture
def connect(request):
    token = install(getattr(request, "param", ()))
    output("systemctl", "start", "importgate")
    try:
        await_event("ready")
        yield lambda tier: Gate(
            "unix:/run/importgate/gate.sock", token=token, minimum_isolation=tier
        )
    finally:
        output("systemctl", "stop", "importgate")
        print(output("journalctl", "--output=cat", "--unit=importgate"))
    assert shown("Result") == "success"
    assert not CGROUP.exists()


def expect_a_memory_kill(gate, tier, memory_bytes=160 << 20):
    result = gate.run(HOG, memory_bytes=memory_bytes)
    assert result.status == "out_of_memory", result
    assert (result.record.isolation, result.record.limits_enforced_by) == (tier, "cgroup-v2")


def test_it_outlives_memory_kills_and_keeps_its_cgroup_through_reloads_and_restarts(connect):
    daemon = shown("MainPID")
    for tier in TIERS:
        with connect(tier) as gate:
            expect_a_memory_kill(gate, tier)
    assert list(Path("/var/cache/importgate/interpreters").iterdir())

    with connect("container") as gate:
        # The unit's MemoryMax comes before this run's own limit.
        expect_a_memory_kill(gate, "container", memory_bytes=1 << 30)
        output("systemctl", "reload", "importgate")
        await_event("reloaded")
        output("systemctl", "daemon-reload")
        expect_a_memory_kill(gate, "container")
        assert shown("MainPID") == daemon

        output("systemctl", "restart", "importgate")
        await_event("ready")
        expect_a_memory_kill(gate, "container")

        killed = shown("MainPID")
        output("systemctl", "kill", "--kill-whom=main", "--signal=KILL", "importgate")
        wait_until(lambda: shown("MainPID") not in (killed, "0"), "it is restarted")
        await_event("ready")
        expect_a_memory_kill(gate, "container")
        assert shown("NRestarts") == "1"


# A gVisor that waits in a pool is not frozen.
@pytest.mark.parametrize("connect", [NO_POOLS], indirect=True, ids=["no pools"])
def test_an_idle_session_is_frozen_and_then_goes_on(connect):
    for tier in TIERS:
        with connect(tier) as gate, gate.session() as session:
            value_of(session, RESTLESS)
            await_stillness(int(shown("MainPID")))
            assert value_of(session, "work.__name__") == "'work'"


def test_a_cell_that_runs_out_of_memory_leaves_the_files(connect):
    for tier in TIERS:
        with connect(tier) as gate, gate.session(memory_bytes=160 << 20) as session:
            session.write_file("kept", "file")
            result = session.run(HOG)
            assert (result.status, result.session_ended) == ("out_of_memory", False)
            assert session.read_file("kept") == b"file"
