"""A private daemon's mounts and limits."""

import asyncio
import inspect
import os
import re
import warnings

import pytest
from support.program import importgate

from importgate import AsyncGate, Gate, GateError
from importgate.types import Limits, MountEntry


def test_every_limit_of_serve_is_an_argument(gate_to):
    flags = re.findall(r"--([\w-]+) (?:SIZE|COUNT|SECONDS)", importgate("serve", "--help").stdout)
    names = inspect.signature(Gate).parameters
    spelt = {re.sub("_(seconds|bytes)$", "", name).replace("_", "-") for name in names}
    # A private daemon stops at once.
    assert set(flags) - spelt == {"drain-delay", "drain-timeout"}

    gate = gate_to(
        timeout_seconds=50.5,
        max_timeout_seconds=70,
        cpu_seconds=40,
        memory_bytes=1 << 28,
        disk_bytes=1 << 24,
        max_disk_bytes=1 << 25,
        processes=30,
        max_output_bytes=3,
        background_cpu_seconds=2,
        concurrency=3,
        queue=5,
        queue_wait_seconds=7,
        max_sessions=2,
        max_session_lifetime_seconds=100,
        max_body_bytes=1 << 20,
        client_timeout_seconds=60,
        idle_timeout_seconds=60,
        pool_memory_bytes=0,
    )
    result, most = gate.run("print(12345)"), gate.describe().maximums
    assert result.record.limits == Limits(50_500, 40_000, 1 << 28, 30, 1 << 24, 3)
    assert (most.timeout_ms, most.memory_bytes, most.disk_bytes) == (70_000, 1 << 28, 1 << 25)
    assert (most.background_cpu_ms, most.concurrency, most.wait_ms) == (2000, 3, 7000)
    assert (most.sessions, most.session_lifetime_ms, most.body_bytes) == (2, 100_000, 1 << 20)
    assert (most.cpu_ms, most.input_bytes, most.file_bytes) == (40_000, 64 << 20, 1 << 30)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"processes": 1.5}, TypeError, "processes"),
        ({"cpu_seconds": -1}, ValueError, "cpu_seconds"),
        ({"processes": 5000}, GateError, "between 1 and 4096"),
        ({"mounts": ["a"]}, TypeError, "mounts"),
        ({"mounts": {"a=b": "."}}, ValueError, "cannot name a mount"),
        ({"mounts": {"a/b": "."}}, GateError, "cannot name a mount"),
        ({"mounts": {"a": ""}}, ValueError, "path"),
        ({"mounts": {"a": "absent"}}, GateError, "a=/.*absent.*No such file"),
    ],
)
def test_a_bad_setting_names_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        Gate(**arguments)


def test_mounts_are_read_described_recorded_and_warned_of(gate_to, tmp_path, monkeypatch):
    sales = tmp_path / "sales"
    sales.mkdir()
    (sales / "a.csv").write_text("1,2")
    os.chmod(sales, 0o755)
    os.chmod(sales / "a.csv", 0o644)
    monkeypatch.chdir(tmp_path)
    options = {"mounts": {"-sales": "sales", "one": sales / "a.csv"}, "pool_memory_bytes": 0}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        gate = gate_to(**options)
    result = gate.run("print(open('/data/-sales/a.csv').read(), open('/data/one').read())")
    assert (result.stdout, result.record.mounts) == ("1,2 1,2\n", ("-sales", "one"))
    mount, _ = gate.describe().mounts
    assert (mount.name, mount.path, mount.warning) == ("-sales", "/data/-sales", None)
    assert mount.entries == (MountEntry("/data/-sales/a.csv", "file", 3),)

    async def first_call():
        gate = AsyncGate(minimum_isolation="container", **options)
        await gate.check("")
        await gate.close()

    (sales / "closed").touch(mode=0)
    for start in lambda: gate_to(**options), lambda: asyncio.run(first_call()):
        with pytest.warns(RuntimeWarning, match="cannot read /data/-sales/closed"):
            start()
