"""RayGate on a real local cluster. One file, so that one cluster serves every test."""

import itertools
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from support.adapters import LONG_SECONDS, SLEEP, output_of_example
from support.program import PATIENCE, descendants, is_alive, read_proc, status_numbers, wait_until

from importgate import GateError, PolicyError
from importgate.ray import Batch, RayGate, Script

SLEEPER = Script(SLEEP, timeout_seconds=LONG_SECONDS)
# It ends when the test says so.
WAITER = Script(
    "import os, signal, time\n"
    "signal.signal(signal.SIGUSR1, lambda *_: (print('woken', flush=True), os._exit(0)))\n"
    "time.sleep(280)",
    timeout_seconds=LONG_SECONDS,
)


def open_gate(**options):
    return RayGate(**{"policy": "none", "minimum_isolation": "container"} | options)


@pytest.fixture(scope="module")
def gate(cluster):
    with open_gate() as gate:
        yield gate


def printing(numbers):
    return [f"print({number})" for number in numbers]


def printed(results):
    return [int(result.stdout) for result in results]


def outcomes(results):
    return [(result.ran, result.status) for result in results]


def running_on(cluster, node):
    """The scripts that have begun. A sandbox that waits in a pool has none in its workspace."""
    found = []
    for pid in descendants(cluster.pid_of(node)):
        if os.path.exists(f"/proc/{pid}/root/workspace/main.py") and catches(pid, signal.SIGINT):
            found.append(pid)
    return found


def catches(pid, number):
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
    return bool(int(status.partition("SigCgt:")[2].split()[0], 16) >> (number - 1) & 1)


def await_running(cluster, node, count):
    def found():
        pids = running_on(cluster, node)
        return [pids] if len(pids) == count else None

    return wait_until(found, f"{count} scripts run")[0]


def wake(pids):
    for pid in pids:
        wait_until(lambda pid=pid: catches(pid, signal.SIGUSR1), "the script listens")
        os.kill(pid, signal.SIGUSR1)


def daemons_on(cluster, node):
    def is_daemon(pid):
        return read_proc(pid, "cmdline").split("\0")[1:2] == ["serve"]

    found = set(filter(is_daemon, descendants(cluster.pid_of(node))))
    # Until its exec, a daemon's child has the daemon's command line.
    return {pid for pid in found if found.isdisjoint(status_numbers(pid, "PPid") or [pid])}


def parent_of(pid):
    return status_numbers(pid, "PPid")[0]


def test_results_come_in_order_each_with_its_own_terms(gate):
    large = os.urandom(1 << 20)
    copy = "open('out', 'wb').write(open('in', 'rb').read())"
    slow, plain, copied, javascript, greedy, broken = gate.map(
        [
            Script(SLEEP, timeout_seconds=0.5),
            "print(1)",
            Script(copy, files={"in": large}, artifact_paths=["out"], memory_bytes=200 << 20),
            Script("console.log(2)", language="javascript"),
            Script("print(3)", timeout_seconds=1e6),
            "'\ud800'",
        ]
    )
    assert (slow.status, plain.stdout, javascript.stdout) == ("timed_out", "1\n", "2\n")
    assert copied.artifacts[0].content == large
    assert copied.record.limits.memory_bytes == 200 << 20
    assert [(each.ran, each.refusal.reason) for each in (greedy, broken)] == [
        (False, "request"),
        (False, "invalid"),
    ]
    assert list(gate.map([])) == []


def test_inputs_are_read_on_the_driver_and_mounts_on_the_nodes(cluster, tmp_path):
    mounted, tool = tmp_path / "mounted", tmp_path / "app/tool"
    (tmp_path / "app/empty").mkdir(parents=True)
    for path, text in (mounted, "m"), (tool, "t"):
        path.write_text(text)
        path.chmod(0o755)
    code = """
import os, sys
print(input(), sys.argv[1], os.environ["A"], open("/data/m").read(), os.listdir("app/empty"))
"""
    given = {"stdin": tool, "args": ["x"], "env": {"A": "a"}, "cpu_seconds": 20}
    script = Script(code, files={"app": tool.parent}, artifact_paths=["app/tool"], **given)
    os.truncate(tool, 1 << 40)
    with pytest.raises(ValueError, match="use a mount"):
        Script("", stdin=tool)
    tool.unlink()
    with open_gate(mounts={"m": mounted}, processes=30, pool_memory_bytes=0) as gate:
        [result] = gate.map([replace(script, disk_bytes=1 << 24)])
    assert (result.stdout, result.artifacts[0].executable) == ("t x a m []\n", True)
    limits = result.record.limits
    assert (limits.cpu_ms, limits.disk_bytes, limits.processes) == (20_000, 1 << 24, 30)


def test_a_batch_gives_a_result_for_each_input(gate, tmp_path):
    (tmp_path / "input").write_text("3")
    times = Script("import sys; print(int(input()) * int(sys.argv[1]))", args=["2"])
    assert printed(gate.run_each(times, stdins=["1", b"2", tmp_path / "input"])) == [2, 4, 6]
    batches = [Batch(f"print(int(input()) + {n})", stdins=iter("12")) for n in (10, 20)]
    unsupported, empty = (
        Batch(Script("1", language="cobol"), stdins=["", ""]),
        Batch("1", stdins=[]),
    )
    first, second, refused, nothing = gate.map([*batches, unsupported, empty])
    assert (printed(first), printed(second), nothing) == ([11, 12], [21, 22], [])
    assert outcomes(refused) == [(False, "refused")] * 2
    with pytest.raises(ValueError, match="stdin of its own"):
        Batch(Script("1", stdin="a"), stdins=["b"])


def test_an_endless_input_is_read_only_so_far_ahead(gate):
    taken = itertools.count()
    results = gate.map((f"print({number})" for number in taken), read_ahead=3)
    assert printed(itertools.islice(results, 5)) == [0, 1, 2, 3, 4]
    results.close()
    assert next(taken) <= 5 + 3


def test_a_generator_may_reuse_its_containers(gate):
    def scripts():
        files = {"n": bytearray(b"0")}
        for number in range(6):
            files["n"][:] = b"%d" % number
            yield Script("print(open('n').read())", files=files)

    assert printed(gate.map(scripts())) == list(range(6))


def test_a_fault_in_the_input_is_raised_after_the_results_before_it(gate):
    results = gate.map([*printing([1, 2]), b"print(3)", "print(4)"])
    assert printed(itertools.islice(results, 2)) == [1, 2]
    with pytest.raises(TypeError, match="a script must be str or Script, not bytes"):
        next(results)


def test_batches_share_a_gate(gate, in_background):
    other = in_background(list, gate.map(printing(range(4))))
    pairs = zip(gate.map(printing([5, 6, 7])), gate.map(printing([8, 9, 10])), strict=True)
    assert [printed(pair) for pair in pairs] == [[5, 8], [6, 9], [7, 10]]
    assert printed(other.result(PATIENCE)) == [0, 1, 2, 3]


def test_cancelling_tells_what_was_sent_from_what_was_not(cluster, gate, in_background):
    cancel = threading.Event()
    batch = in_background(list, gate.map([SLEEPER] * 5, read_ahead=3, cancel=cancel))
    await_running(cluster, cluster.head, 2)
    cancel.set()
    assert outcomes(batch.result(PATIENCE)) == (
        [("unknown", "cancelled")] * 2 + [(False, "cancelled")] * 3
    )
    await_running(cluster, cluster.head, 0)
    assert printed(gate.map(printing([1]))) == [1]


def test_ctrl_c_stops_the_runs_and_spares_the_gate(cluster, gate, in_background):
    def interrupt():
        await_running(cluster, cluster.head, 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A shell's background job starts with SIGINT ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        in_background(interrupt)
        with pytest.raises(KeyboardInterrupt):
            list(gate.map([SLEEPER] * 4))
    finally:
        signal.signal(signal.SIGINT, usual)
    await_running(cluster, cluster.head, 0)
    assert printed(gate.map(printing([1]))) == [1]


def test_a_killed_actor_loses_its_runs_and_is_replaced(cluster, gate, in_background):
    batch = in_background(list, gate.map([SLEEPER, SLEEPER, *printing([1, 2])]))
    scripts = await_running(cluster, cluster.head, 2)
    (daemon,) = (pid for pid in daemons_on(cluster, cluster.head) if scripts[0] in descendants(pid))
    os.kill(parent_of(daemon), signal.SIGKILL)
    results = batch.result(PATIENCE)
    assert outcomes(results[:2]) == [("unknown", "lost")] * 2
    assert printed(results[2:]) == [1, 2]
    wait_until(lambda: not any(map(is_alive, [daemon, *scripts])), "the sandboxes are gone")


def test_a_killed_node_loses_its_runs_in_flight_and_none_runs_twice(
    cluster, witness, in_background
):
    codes = [WAITER.code] * 4 + printing(range(4, 16))
    scripts = [replace(WAITER, code=witness.script(*each)) for each in enumerate(codes)]
    with open_gate(python=witness.venv) as gate:
        batch = in_background(list, gate.map(scripts))
        survivors = await_running(cluster, cluster.head, 2)
        # It joins while the first node is full, and so gets the third and fourth scripts.
        doomed = cluster.add(cpus=2)
        victims = await_running(cluster, doomed, 2)
        wait_until(lambda: len(witness.starts()) == 4, "four scripts have begun")
        cluster.kill(doomed)
        wait_until(lambda: not any(map(is_alive, victims)), "the dead node's sandboxes are gone")
        wake(survivors)
        results = batch.result(PATIENCE)

    assert [result.stdout for result in results[:2]] == ["woken\n"] * 2
    assert outcomes(results[2:4]) == [("unknown", "lost")] * 2
    assert all(doomed.node_id[:8] in lost.fault and not lost.record for lost in results[2:4])
    assert printed(results[4:]) == list(range(4, 16))
    assert witness.starts() == dict.fromkeys(range(16), 1)


def test_scripts_move_to_the_node_that_is_left_until_none_is(cluster, in_background, tmp_path):
    idle = cluster.add(resources={"few": 1}, variables={"PATH": without("node", tmp_path)})
    last = cluster.add(resources={"few": 1})
    with open_gate(resource="few") as gate:
        scripts = [Script(f"console.log({n})", language="javascript") for n in range(4)]
        *results, cobol = gate.map([*scripts, Script("", language="cobol")])
        assert printed(results) == [0, 1, 2, 3]
        assert (cobol.ran, cobol.refusal.reason) == (False, "unsupported")

        # Ray takes seconds to notice, and nothing may be lost meanwhile.
        (daemon,) = daemons_on(cluster, idle)
        cluster.kill(idle)
        wait_until(lambda: not is_alive(daemon), "the dead node's daemon is gone")
        assert printed(gate.map(printing(range(4)))) == [0, 1, 2, 3]

        batch = in_background(list, gate.map(["print(0)", WAITER, *printing(range(3))]))
        wait_until(
            lambda: any(catches(pid, signal.SIGUSR1) for pid in running_on(cluster, last)),
            "the second script runs",
        )
        cluster.kill(last)
        results = batch.result(PATIENCE)
    assert (
        outcomes(results) == [(True, "completed"), ("unknown", "lost")] + [(False, "refused")] * 3
    )
    assert results[-1].refusal.reason == "environment"


def test_a_node_without_a_sandbox_gets_no_scripts(cluster, caplog, tmp_path):
    bare = cluster.add(
        cpus=1, resources={"bare": 1}, variables={"PATH": without("bwrap", tmp_path)}
    )
    try:
        with caplog.at_level(logging.WARNING, "importgate.ray"), open_gate() as gate:
            assert printed(gate.map(printing(range(4)))) == [0, 1, 2, 3]
        assert f"node {bare.node_id[:8]}" in caplog.text
        assert "bubblewrap not found" in caplog.text
        with pytest.raises(GateError, match="bubblewrap not found") as raised:
            open_gate(resource="bare")
        assert raised.value.refusal.reason == "isolation"
    finally:
        cluster.kill(bare)


def without(program, folder):
    """A PATH that has all of /usr/bin but this."""
    for path in Path("/usr/bin").iterdir():
        if not path.name.startswith(program):
            (folder / path.name).symlink_to(path)
    return str(folder)


def test_policy_files_travel_and_closing_leaves_nothing(cluster, in_background, tmp_path):
    (tmp_path / "team").mkdir()
    base, policy = tmp_path / "base.toml", tmp_path / "team/policy.toml"
    base.write_text('allow = ["time", "json"]')
    policy.write_text('extends = "../base.toml"\ndeny = ["json"]')
    daemons, folders = daemons_on(cluster, cluster.head), set(cluster.folder.glob("importgate-*"))
    gate = open_gate(policy=policy)
    base.unlink()
    policy.unlink()

    # The daemon that replaces this one has only the node's copies to read.
    (daemon,) = daemons_on(cluster, cluster.head) - daemons
    os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: not is_alive(daemon), "the daemon is dead")
    results = gate.map(["import time", "import json", "import math"])
    assert [result.status for result in results] == ["completed", "refused", "refused"]

    batch = in_background(list, gate.map([SLEEPER] * 3))
    await_running(cluster, cluster.head, 2)
    gate.close()
    gate.close()
    assert outcomes(batch.result(PATIENCE)) == [("unknown", "cancelled")] * 2 + [
        (False, "cancelled")
    ]
    assert daemons_on(cluster, cluster.head) == daemons
    assert set(cluster.folder.glob("importgate-*")) == folders
    with pytest.raises(GateError, match="closed"):
        gate.map([])


def test_wrong_arguments_are_named(cluster, gate, tmp_path):
    (tmp_path / "base.toml").write_text("")
    (tmp_path / "policy.toml").write_text(f'extends = "{tmp_path}/base.toml"')
    for kind, message, attempt in [
        (PolicyError, "relative paths only", lambda: RayGate(policy=tmp_path / "policy.toml")),
        (PolicyError, "alow", lambda: RayGate(policy={"alow": []})),
        (ValueError, "pool_memory_bytes", lambda: RayGate(pool_memory_bytes=-1)),
        (GateError, "no live node has the resource 'gpu'", lambda: RayGate(resource="gpu")),
        (GateError, "no-python", lambda: open_gate(python=tmp_path / "no-python")),
        (TypeError, "not str", lambda: gate.map("print(1)")),
        (ValueError, "read_ahead", lambda: gate.map([], read_ahead=0)),
        (ValueError, "timeout_seconds", lambda: Script("", timeout_seconds=-1)),
        (TypeError, "artifact_paths", lambda: Script("", artifact_paths="out")),
        (TypeError, "cannot be pickled", lambda: pickle.dumps(gate)),
    ]:
        with pytest.raises(kind, match=message):
            attempt()


DRIVER = f"""
import sys, ray
from importgate import GateError
from importgate.ray import RayGate, Script
try:
    RayGate()
except GateError as error:
    print(error)
ray.init(address="auto")
gate = RayGate(policy="none", minimum_isolation="container")
results = gate.map([Script("import time; time.sleep(1)"), *[{SLEEPER!r}] * 3])
print(next(results).status, flush=True)
sys.stdin.read()
ray.shutdown()
print(*(f"{{result.ran}}/{{result.status}}" for result in results), ray.is_initialized())
"""


def test_shutting_ray_down_ends_a_batch_truthfully(cluster):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", DRIVER], **pipes) as driver:
        assert driver.stdout.readline() == "Ray is not running: call ray.init() first\n"
        assert driver.stdout.readline() == "completed\n"
        await_running(cluster, cluster.head, 2)
        output = driver.communicate(timeout=PATIENCE)[0]
    assert output == "unknown/lost unknown/lost False/cancelled False\n"
    await_running(cluster, cluster.head, 0)


def test_the_example(cluster, tmp_path):
    assert output_of_example("ray_batch.py", tmp_path).splitlines() == [
        "right: completed, mark 1",
        "wrong: completed, mark 0",
        "endless: timed_out, mark 0",
        "curious: refused, mark 0",
    ]


def test_a_policys_grant_reaches_the_nodes(cluster):
    fetch = "import urllib.request as u; u.urlopen('https://%s.invalid/' % min('bc'))"
    with open_gate(policy={"extends": "agent", "network": {"allow": ["a.invalid"]}}) as gate:
        [result] = gate.map([fetch])
    assert "granted: a.invalid" in result.stderr
    assert [(use.host, use.decision) for use in result.record.network] == [("b.invalid", "refused")]


def test_typescript_imports_the_packages_of_the_nodes(cluster, tmp_path):
    (tmp_path / "node_modules/six").mkdir(parents=True)
    (tmp_path / "node_modules/six/index.js").write_text("module.exports = 6;")
    script = Script('import six from "six"; console.log(six as number);', language="typescript")
    with open_gate(policy="agent", node_modules=tmp_path, pool_memory_bytes=0) as gate:
        assert [result.stdout for result in gate.map([script])] == ["6\n"]
