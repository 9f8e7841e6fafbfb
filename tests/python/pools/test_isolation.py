"""Nothing of one run reaches the next, or its template."""

import json
import os
from pathlib import Path

import pytest
from support.pools import KIND_ON, one_file, output_of, run_warm, templates_of
from support.program import importgate, read_proc, wait_until

MARK = "left-by-an-earlier-run"

# The mark is put together, so that the script that seeks it does not hold it.
PRELUDE = f"""
import builtins, fcntl, json, os, random, resource, signal, socket, sys
MARK = {MARK[::-1]!r}[::-1]
"""
LEAVE = """
for folder in "/workspace", "/tmp", "/dev/shm":
    open(f"{folder}/{MARK}", "w").write(MARK)
    os.chmod(folder, 0o700)
held = [os.open("/tmp", os.O_RDONLY), *os.pipe(), *os.openpty()]
fcntl.flock(os.open("/usr/bin", os.O_RDONLY), fcntl.LOCK_EX)
for family, address in (socket.AF_UNIX, "\\0" + MARK), (socket.AF_INET, ("127.0.0.1", 4321)):
    held.append(socket.socket(family))
    held[-1].bind(address)
    held[-1].listen()
json.dumps = builtins.mark = sys.modules["marked"] = MARK
os.putenv("MARK", MARK)
os.umask(0o77)
os.nice(5)
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    signal.pause()
"""
LOOK = """
for family, address in (socket.AF_UNIX, "\\0" + MARK), (socket.AF_INET, ("127.0.0.1", 4321)):
    with socket.socket(family) as caller:
        print(caller.connect_ex(address))
for folder in "/workspace", "/tmp", "/dev/shm", "/dev/pts", "/proc/self/fd":
    print(sorted(os.listdir(folder)), os.stat(folder).st_mode)
print(sum(name.isdigit() for name in os.listdir("/proc")))
print(json.dumps(1), hasattr(builtins, "mark"), "marked" in sys.modules, sorted(os.environ))
print(os.umask(0), os.nice(0), resource.getrlimit(resource.RLIMIT_NOFILE))
print(signal.getsignal(signal.SIGUSR1), signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""
# Prints how often the pattern is in its own memory. It never holds the text that it seeks.
SEARCH_MEMORY = """
import ctypes, re
pattern = re.compile(rb"left-by-an-earlie[r]-run")
found = 0
for line in open("/proc/self/maps").readlines():
    if line.split()[1].startswith("rw"):
        start, end = (int(edge, 16) for edge in line.split()[0].split("-"))
        found += len(pattern.findall((ctypes.c_char * (end - start)).from_address(start)))
print(found)
"""
DRAW = """
import os, random, secrets, tempfile, uuid
print(random.random(), os.urandom(8).hex(), secrets.token_hex(8), uuid.uuid4(), tempfile.mktemp())
"""


def writable_memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if line.split()[1].startswith("rw"):
                start, end = (int(edge, 16) for edge in line.split()[0].split("-"))
                yield os.pread(memory.fileno(), end - start, start)


def test_a_run_finds_what_a_cold_one_does_whatever_the_last_one_left(daemon, tier, tmp_path):
    (tmp_path / "main.py").write_text(PRELUDE + LOOK)
    flags = "--policy", "none", "--min-isolation", tier
    cold = importgate("run", tmp_path / "main.py", *flags, check=True).stdout
    output_of(run_warm(daemon, PRELUDE + LEAVE))
    result = run_warm(daemon, PRELUDE + LOOK)
    assert (result["record"]["pool"]["kind"], output_of(result)) == (KIND_ON[tier], cold)


def test_no_memory_passes_to_the_next_run(daemon):
    holding = f"held = {MARK.encode()!r} * 1000\n" + SEARCH_MEMORY
    assert int(output_of(run_warm(daemon, holding, files=one_file("note.txt", MARK)))) >= 1000
    assert output_of(run_warm(daemon, SEARCH_MEMORY)) == "0\n"


def test_no_two_runs_draw_the_same_numbers(daemon):
    draws = [output_of(run_warm(daemon, DRAW)).split() for _ in range(3)]
    assert [len(set(column)) for column in zip(*draws, strict=True)] == [3] * 5


def test_numpy_and_pandas_are_fresh_in_each_run(daemon, tier):
    code = """
import numpy as np, pandas as pd
print(np.random.rand(), np.random.default_rng().random(), pd.Series(range(10**4)).sample(5).sum())
print(np.pi, pd.get_option("display.max_rows"), np.geterr()["divide"], np.ones((99, 99)) @ np.ones(99) @ np.ones(99))
np.random.seed(1), np.seterr(divide="raise"), pd.set_option("display.max_rows", 1)
np.pi = 3
"""  # noqa: E501
    results = [run_warm(daemon, code, packages=["pandas"]) for _ in range(3)]
    assert {result["record"]["pool"]["kind"] for result in results} == {KIND_ON[tier]}
    draws, settings = zip(*(output_of(result).splitlines() for result in results), strict=True)
    assert set(settings) == {"3.141592653589793 60 warn 9801.0"}
    first, second, sampled = map(set, zip(*map(str.split, draws), strict=True))
    assert len(first) == len(second) == 3
    assert len(sampled) > 1


def fds_at_rest(template):
    """It closes those of an order, and of a dead child, in its own time."""
    wait_until(lambda: "State:\tS" in read_proc(template, "status"), "the template sleeps")
    return len(os.listdir(f"/proc/{template}/fd"))


def test_a_template_never_holds_any_part_of_a_run(serve):
    daemon = serve("--policy", "none")
    run_warm(daemon, "import json, random")
    daemon.settle()
    [template] = templates_of(daemon)
    fds = fds_at_rest(template)
    mounts = Path(f"/proc/{template}/mountinfo").read_text()

    code = f"{PRELUDE}{LEAVE}print(MARK)  # {MARK}"
    assert output_of(run_warm(daemon, code, files=one_file(f"{MARK}.txt", MARK))) == f"{MARK}\n"
    daemon.settle()
    assert templates_of(daemon) == [template]
    memory = list(writable_memory_of(template))
    assert any(b"importgate_serve_orders" in part for part in memory)
    assert not any(MARK.encode() in part for part in memory)
    assert fds_at_rest(template) == fds
    assert Path(f"/proc/{template}/mountinfo").read_text() == mounts
    for folder in "workspace", "tmp", "dev/shm":
        assert os.listdir(f"/proc/{template}/root/{folder}") == []


def test_sandboxes_of_one_template_share_no_namespace(serve, gate_to):
    daemon = serve("--policy", "none")
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    names = "cgroup", "ipc", "mnt", "net", "pid", "user", "uts"
    code = (
        f"import json, os; print(json.dumps([os.readlink('/proc/self/ns/' + n) for n in {names}]))"
    )
    with gate.session() as first, gate.session() as second:
        results = [first.run(code), second.run(code)]
        assert [result.record.pool.kind for result in results] == ["forked", "forked"]
        seen = [name for result in results for name in json.loads(result.stdout)]
        for template in templates_of(daemon):
            seen += [os.readlink(f"/proc/{template}/ns/{name}") for name in names]
    assert len(seen) == len(set(seen)) >= 3 * len(names)


def test_tokens_share_no_template(serve, tier, tmp_path):
    file = tmp_path / "tokens"
    one, other = (importgate("token", "create", n, "--tokens", file).stdout.strip() for n in "ab")
    daemon = serve("--tokens", file, "--min-isolation", tier)
    seeds = [output_of(run_warm(daemon, "print(hash('a'))", token=t)) for t in (one, one, other)]
    assert seeds[0] == seeds[1] != seeds[2]


@pytest.mark.parametrize("module", ["json", "numpy"])
def test_a_loaded_module_that_the_policy_refuses_stays_refused(serve, tmp_path, module):
    policy = tmp_path / "policy.toml"
    policy.write_text('allow = ["importlib", "pandas", "sys"]\ncomputed = "ignore"\n')
    daemon = serve("--policy", policy)
    code = """
import importlib, pandas
importlib.import_module(open("name.txt").read())
"""
    result = run_warm(daemon, code, packages=["numpy"], files=one_file("name.txt", module))
    assert result["status"] == "failed"
    assert result["stderr"].splitlines()[-1].startswith("ImportError")
    assert daemon.run(f"import pandas, {module}").json["refusal"]["reason"] == "policy"


def test_a_sandbox_cannot_make_its_siblings_wait_for_a_file(serve, gate_to):
    daemon = serve("--policy", "none")
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    lease = """
import fcntl, os, signal
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open("/etc/passwd", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
"""
    with gate.session() as holder, gate.session() as sibling:
        assert "not implemented" in holder.run(lease).stderr
        assert sibling.run("open('/etc/passwd').read(4)").value == "'root'"
