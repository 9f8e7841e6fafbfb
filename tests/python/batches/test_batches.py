"""One script, many inputs: each has its own process, workspace, limits and result."""

import asyncio
import json
import subprocess
import sys
import threading
import venv
from contextlib import closing
from functools import partial

import pytest
from support.daemon import NO_POOLS, Daemon
from support.ordinary_user import SYSTEM_PYTHON, as_ordinary_user, open_folder
from support.program import descendants, importgate, wait_until

from importgate import AsyncGate, Gate

MEBIBYTE = 1 << 20
# Each input is the code to run, so that one batch can do many things.
OBEY = "import os, sys\nexec(sys.stdin.read())"
WHERE = "print(hash('a'), os.getpid())"


@pytest.fixture(scope="module", params=["container", "kernel"])
def tier(request):
    return request.param


@pytest.fixture(scope="module", params=["pooled", "cold as a user"])
def gate(request, tier, tmp_path_factory):
    flags, folder = ["--policy", "none", "--min-isolation", tier], tmp_path_factory.mktemp("daemon")
    with open_folder() as tools:
        options = {}
        if request.param != "pooled":
            flags += [*NO_POOLS, "--python", SYSTEM_PYTHON]
            options = as_ordinary_user(tools) if folder.owner() == "root" else {}
        with (
            closing(Daemon(folder, *flags, **options)) as daemon,
            Gate(daemon.url, minimum_isolation=tier) as gate,
        ):
            daemon.settle()
            yield gate


def outputs(results):
    assert [(each.status, each.stderr) for each in results] == [("completed", "")] * len(results)
    return [each.stdout for each in results]


def test_each_input_gets_a_new_process_of_one_sandbox(gate):
    seeds, pids = zip(
        *map(str.split, outputs(gate.run_each(OBEY, stdins=[WHERE] * 4))), strict=True
    )
    assert (len(set(seeds)), len(set(pids))) == (1, 4)


def test_an_input_ends_as_a_run_does(gate):
    inputs = [
        "print(sys.argv, os.environ['MODE'], open('in/data').read(), os.getppid())",
        "print(sorted(os.listdir('/proc/self/fd')), os.getsid(0) == os.getpid()); os.wait()",
        "import atexit; atexit.register(print, 'last'); sys.exit(3)",
        "out = open('out.txt', 'w'); out.write('never closed'); display(1)",
        "sys.stdout.buffer.write(b'\\xff' * 3_000_000)",
        "os.abort()",
        "",
    ]
    options = {
        "args": ["-v"],
        "env": {"MODE": "exam"},
        "files": {"in/data": "7"},
        "artifact_paths": ["out.txt"],
    }

    def visible(result):
        return {name: part for name, part in result.to_json().items() if name[:2] != "re"}

    results = gate.run_each(OBEY, stdins=inputs, **options)
    alone = [gate.run(OBEY, stdin=each, **options) for each in inputs]
    assert list(map(visible, results)) == list(map(visible, alone))
    assert results[0].report == alone[0].report


def test_nothing_that_an_input_leaves_reaches_the_next(gate):
    look = """
import builtins, random, signal
print(open("data").read(), hasattr(builtins, "mark"), "MARK" in os.environ, os.umask(0o22))
print([(sorted(os.listdir(f)), os.stat(f).st_mode) for f in ("/workspace", "/tmp", "/dev/shm")])
print(sum(name.isdigit() for name in os.listdir("/proc")), os.get_blocking(1))
"""
    leavings = [
        "import builtins; builtins.mark = os.environ['MARK'] = '1'; os.umask(0o77)",
        "open('data', 'w').write('bad'); os.makedirs('/tmp/a/b'); os.symlink('/usr', '/tmp/a/c')",
        "os.set_blocking(1, False); os.mkfifo('/dev/shm/pipe'); os.unlink('main.py')",
        "import time\nif os.fork() == 0: os.setsid(); time.sleep(200)",
        "os.makedirs('shut/in'); os.chmod('shut', 0)",
        "os.chmod('/tmp', 0o500)",
        "os.kill(-1, 9)",
        "import signal; os.kill(-1, signal.SIGSTOP)",
    ]
    inputs = [look, *(each for leaving in leavings for each in (leaving, look))]
    seen = outputs(gate.run_each(OBEY, stdins=inputs, files={"data": "whole"}))
    assert seen[::2] == [seen[0]] * (len(leavings) + 1)
    assert seen[0].startswith("whole False False 18\n[(['data', 'main.py']")


def test_an_input_that_passes_a_limit_does_not_spoil_the_next(gate):
    cases = {
        "import time; time.sleep(60)": "timed_out",
        "while True: pass": "timed_out",
        "held = [os.urandom(1) * 2**20 for _ in range(2000)]": "out_of_memory",
        "import ctypes; ctypes.string_at(0)": "failed",
        "with open('big', 'wb') as file:\n    while True: file.write(bytes(2**20))": "failed",
        "import _thread, time\nwhile True: _thread.start_new_thread(time.sleep, (60,))": "failed",
    }
    room = "open('big', 'wb').write(bytes(6 * 2**20)); print('fine')"
    limits = {"memory_bytes": 256 * MEBIBYTE, "disk_bytes": 8 * MEBIBYTE}
    for time_limit, chosen in (
        ({"timeout_seconds": 4}, list(cases)[:1]),
        ({"cpu_seconds": 1}, list(cases)[1:2]),
        ({}, list(cases)[2:]),
    ):
        inputs = [each for case in chosen for each in (case, room)]
        results = gate.run_each(OBEY, stdins=inputs, **limits, **time_limit)
        assert [each.status for each in results[::2]] == [cases[case] for case in chosen]
        assert outputs(results[1::2]) == ["fine\n"] * len(chosen)


def test_each_input_has_its_own_cpu_time_and_peak_of_memory(gate):
    heavy = """
import time
held, start = b"x" * (200 << 20), time.process_time()
while time.process_time() < start + 0.6: pass
"""
    light, first, after, second = (
        each.record.usage for each in gate.run_each(OBEY, stdins=["", heavy, "", heavy])
    )
    for usage in first, second:
        assert usage.peak_memory_bytes > 200 * MEBIBYTE
        assert usage.cpu_ms > max(light.cpu_ms, after.cpu_ms)
    assert max(light.peak_memory_bytes, after.peak_memory_bytes) < 150 * MEBIBYTE


def test_inputs_draw_their_own_numbers(gate):
    code = "import random\nprint(random.random())"
    assert len(set(outputs(gate.run_each(code, stdins=[""] * 3)))) == 3


def test_a_file_that_stands_in_for_a_module_is_found(gate):
    files = {"struct.py": "print('own')"}
    assert outputs(gate.run_each("import struct", stdins=["", ""], files=files)) == ["own\n"] * 2


def test_javascript(serve, gate_to, tier):
    gate = gate_to(serve("--policy", "none", "--min-isolation", tier).url)
    code = """const fs = require("node:fs");
console.log(fs.readFileSync(0, "utf8"), fs.readdirSync("."));
fs.writeFileSync("left", "");"""
    results = gate.run_each(code, stdins=["a", "", "c"], language="javascript")
    assert outputs(results) == [f"{text} [ 'main.js' ]\n" for text in ("a", "", "c")]


def test_every_input_finds_its_packages_loaded_with_or_without_a_pool(serve, gate_to, tier):
    daemon = serve("--policy", "none", "--min-isolation", tier)
    code = """
import sys
was_loaded = "numpy.random" in sys.modules
import numpy.random
print(was_loaded, hash("a"), numpy.random.rand())
"""
    for has_pool in False, True:
        results = gate_to(daemon.url).run_each(code, stdins=[""] * 3)
        loaded, seeds, draws = map(set, zip(*map(str.split, outputs(results)), strict=True))
        assert (loaded, len(seeds), len(draws)) == ({"True"}, 1, 3)
        assert (results[0].record.pool is not None) == has_pool
        daemon.settle()


def test_a_package_that_prints_as_it_loads_does_so_for_each_input(serve, gate_to, tmp_path):
    venv.create(tmp_path, symlinks=True)
    (next(tmp_path.glob("lib/*/site-packages")) / "loud.py").write_text("print('hello')")
    gate = gate_to(serve("--policy", "none", "--python", tmp_path, *NO_POOLS).url)
    assert outputs(gate.run_each("import loud", stdins=["", ""])) == ["hello\n"] * 2


def test_output_is_buffered_as_for_a_pipe(gate):
    inputs = [
        "print(sys.stdout, type(sys.stdout.buffer), sys.stdout.line_buffering)",
        "print('text'); sys.stdout.buffer.write(b'bytes\\n')",
        "print('never flushed'); os._exit(0)",
    ]
    command = [sys.executable, "-I", "-c", OBEY]
    run = partial(subprocess.run, command, capture_output=True, text=True, env={"LANG": "C.UTF-8"})
    plain = [run(input=each).stdout for each in inputs]
    assert outputs(gate.run_each(OBEY, stdins=inputs)) == plain


def test_the_guard_judges_each_input(gate_to):
    gate = gate_to(policy={"allow": ["importlib", "math"], "computed": "ignore"})
    results = gate.run_each(
        "import importlib\nimportlib.import_module(input())", stdins=["ctypes", "math"]
    )
    assert [each.status for each in results] == ["failed", "completed"]
    assert [[seen.name for seen in each.record.imports.seen] for each in results] == [
        ["importlib", "ctypes"],
        ["importlib", "math"],
    ]


def test_a_refusal_is_each_inputs_result(gate_to):
    gate = gate_to()
    results = gate.run_each("import socket", stdins=["1", "2"])
    assert [(each.ran, each.refusal.reason) for each in results] == [(False, "policy")] * 2
    assert gate.run_each("print(1)", stdins=[]) == []
    assert gate.run_each("1", stdins=["\ud800"])[0].refusal.reason == "request"
    for wrong in "text", [1], None:
        with pytest.raises(TypeError, match="stdins"):
            gate.run_each("1", stdins=wrong)


def test_any_number_of_inputs_and_any_amount_of_output(gate_to, tmp_path):
    gate = gate_to()
    (tmp_path / "input").write_bytes(b"1100")
    inputs = [*map(str, range(1100)), tmp_path / "input"]
    results = gate.run_each("print(input())", stdins=iter(inputs))
    assert outputs(results) == [f"{number}\n" for number in range(1101)]
    results = gate.run_each("print(input() * 1_000_000)", stdins=list("abcdefghij" * 2))
    assert outputs(results) == [letter * 1_000_000 + "\n" for letter in "abcdefghij" * 2]
    assert len({each.to_json()["record"]["batch"]["id"] for each in results}) == 2


def test_an_input_is_not_refused_for_its_neighbours(gate_to):
    gate, code = gate_to(), "print(len(input()))"
    results = gate.run_each(code, stdins=["a", "b" * 3 * MEBIBYTE, "c"], disk_bytes=2 * MEBIBYTE)
    assert [each.status for each in results] == ["completed", "refused", "completed"]
    files = {"large": bytes(60 * MEBIBYTE)}
    results = gate.run_each(code, stdins=["a" * 3 * MEBIBYTE] * 2, files=files)
    assert outputs(results) == [f"{3 * MEBIBYTE}\n"] * 2


def test_an_async_gate():
    async def grade():
        async with AsyncGate(minimum_isolation="container") as gate:
            return await gate.run_each("print(int(input()) * 2)", stdins=[b"1", "21"])

    assert outputs(asyncio.run(grade())) == ["2\n", "42\n"]


def test_cancelling_stops_it_and_leaves_nothing(serve, gate_to, in_background):
    daemon, cancel = serve(*NO_POOLS), threading.Event()
    gate, code = gate_to(daemon.url), "import time; time.sleep(25)"
    batch = in_background(gate.run_each, code, stdins=[""] * 1001, cancel=cancel)
    wait_until(lambda: daemon.metric("importgate_requests_active"), "it has begun")
    cancel.set()
    results = batch.result()
    assert [(each.ran, each.status) for each in results[999:]] == [
        ("unknown", "cancelled"),
        (False, "cancelled"),
    ]
    wait_until(lambda: not daemon.metric("importgate_requests_active"), "it has stopped")
    assert descendants(daemon.process.pid) == []


def test_over_http_each_input_has_an_audited_record(serve, tmp_path):
    daemon = serve("--audit-log", tmp_path / "log")
    answer = daemon.request("POST", "/v1/batches", {"code": "print(input())", "stdins": ["a", "é"]})
    results = answer.json["results"]
    assert [each["stdout"] for each in results] == ["a\n", "é\n"]
    assert [each["record"]["batch"] for each in results] == [
        {"id": answer.json["record"]["id"], "index": index} for index in range(2)
    ]
    for saved in answer.json, results[1]:
        (tmp_path / "saved.json").write_text(json.dumps(saved))
        done = importgate("verify", tmp_path / "log", "--result", tmp_path / "saved.json")
        assert done.returncode == 0, done.stderr
    assert daemon.metric('importgate_runs_total{status="completed"}') == 2


def test_a_batch_gives_its_turn_up_after_the_longest_timeout(serve, gate_to):
    daemon = serve("--timeout", 3, "--max-timeout", 3)
    code, inputs = "import time; time.sleep(float(input()))", ["9", "0", "0"]
    results = daemon.request("POST", "/v1/batches", {"code": code, "stdins": inputs}).json[
        "results"
    ]
    assert [each["status"] for each in results] == ["timed_out", "refused", "refused"]
    assert (results[1]["ran"], results[1]["refusal"]["reason"]) == (False, "capacity")
    statuses = [each.status for each in gate_to(daemon.url).run_each(code, stdins=inputs)]
    assert statuses == ["timed_out", "completed", "completed"]


def test_bad_requests_name_their_fault(serve):
    daemon = serve(*NO_POOLS)
    for fields, fault in (
        ({}, "`stdins` must hold 1 to 1000 inputs, not 0"),
        ({"stdins": [""] * 1001}, "not 1001"),
        ({"stdins": "a"}, "`stdins` must be"),
        ({"stdins": {"a": "b"}}, "`stdins` must be"),
        ({"stdins": ["a", 1]}, "`stdins`"),
        ({"stdins": ["a"], "stdins_base64": ["YQ=="]}, "cannot come with"),
        ({"stdins_base64": ["YQ==", "!"]}, "`stdins_base64[1]` is not base64"),
        ({"stdins": ["a"], "stdin": "a"}, "`stdin`"),
        ({"stdins": ["", "a" * (2 << 20)], "disk_bytes": 1 << 20}, "the disk limit"),
    ):
        answer = daemon.request("POST", "/v1/batches", {"code": "1", **fields})
        assert (answer.status, fault in answer.json["refusal"]["message"]) == (400, True), answer
