"""importgate.check(), held to the program's own reports."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

import pytest
from support.program import PATIENCE, ROOT
from support.program import importgate as program

from importgate import Gate, PolicyError, Report, check

# `check()` scans as for a run, and these have JSX or decorators, which only a bundler takes.
BUNDLED = {"bundled.js", "typescript.ts"}
FIXTURES = sorted(
    path for path in (ROOT / "tests/analyzer/fixtures").iterdir() if path.name not in BUNDLED
)


def in_new_interpreter(code):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def report_of_run(folder, name, code, *arguments):
    (folder / name).write_bytes(code)
    command = ("run", name, "--format", "json", "--min-isolation", "container", *arguments)
    return Report.from_json(json.loads(program(*command, cwd=folder).stdout)["report"])


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)
def test_the_report_is_the_programs(fixture, tmp_path):
    code = fixture.read_bytes()
    (tmp_path / fixture.name).write_bytes(code)
    printed = program("check", fixture.name, "--format=json", "--policy=standard", cwd=tmp_path)
    language = "python" if fixture.suffix == ".py" else "javascript"
    report = check(code, language=language, path=fixture.name)
    assert report.findings
    assert report == Report.from_json(json.loads(printed.stdout))


@pytest.fixture(scope="module")
def gate():
    with Gate(minimum_isolation="container") as started:
        yield started


@pytest.mark.parametrize(
    ("code", "as_text", "as_bytes"),
    [
        ("", "allowed", "allowed"),
        ("print('é😀'); import socket", "refused", "refused"),
        ("\ufeffimport math", "allowed", "allowed"),
        ("# coding: latin-1\nx = 'é'; import socket", "refused", "refused"),
        ("# coding: ascii\nx = 'é'", "allowed", "invalid"),
        ("# coding: utf-7\n# +AAo-import socket\n", "allowed", "invalid"),
        ("# comment\rimport socket", "refused", "refused"),
        ("import math\0\nimport socket", "invalid", "invalid"),
        ("from . import sibling", "refused", "refused"),
        ("def broken(:", "invalid", "invalid"),
    ],
)
def test_text_and_bytes_are_judged_as_their_runs_are(code, as_text, as_bytes, gate, tmp_path):
    assert (check(code).verdict, check(code.encode()).verdict) == (as_text, as_bytes)
    assert check(code) == gate.run(code).report
    assert check(code.encode()) == report_of_run(tmp_path, "main.py", code.encode())


def test_what_a_policy_loosens_only_for_linting_does_not_apply(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'extends = "standard"\ntype_checking = "ignore"\nexclude = ["main.py"]\n'
        '[[overrides]]\npaths = ["**"]\nallow = ["socket"]\n'
    )
    code = b"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import socket\n"
    report = check(code, policy=policy)
    assert report.verdict == "refused"
    assert report == report_of_run(tmp_path, "main.py", code, "--policy", policy)


@pytest.mark.parametrize("start", ["", "# coding: latin-1\n"])
def test_a_lone_surrogate_is_invalid(start):
    report = check(start + "x = '\ud800'")
    assert (report.verdict, report.findings[0].rule) == ("invalid", "encoding")


def test_an_oversized_script_is_invalid():
    assert check("#" * (9 << 20)).findings[0].rule == "too-large"


def test_allow_and_deny_join_the_lists_of_the_language():
    assert check("import socket", allow=iter(["socket"])).verdict == "allowed"
    assert check("import socket").verdict == "refused"
    assert check("import math", deny={"math"}).verdict == "refused"
    assert check("require('net')", language="javascript", allow=["net"]).verdict == "allowed"
    assert check("require('net')", language="javascript").verdict == "refused"


def test_a_mapping_is_a_policy_and_may_change():
    reasons = MappingProxyType({"json": "use csv"})
    policy = {"extends": "calculator", "deny": ["json"], "reasons": reasons}
    report = check("import json", policy=policy)
    assert (report.verdict, report.policy_name) == ("refused", "inline")
    assert "use csv" in report.findings[0].message + report.findings[0].help
    policy["deny"].clear()
    assert check("import json", policy=policy).verdict == "allowed"


def test_a_change_to_any_file_of_a_policy_counts_at_once(tmp_path):
    base, policy = tmp_path / "base.toml", tmp_path / "policy.toml"
    policy.write_text('extends = "base.toml"')
    base.write_text('allow = ["math"]')
    before = base.stat()
    assert check("import math", policy=policy).verdict == "allowed"
    base.write_text('allow = ["json"]')
    os.utime(base, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check("import math", policy=policy).verdict == "refused"
    base.unlink()
    with pytest.raises(PolicyError, match=r"policy\.toml:1.*base\.toml.*No such file"):
        check("import math", policy=policy)


def test_a_path_is_never_taken_for_a_built_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("none").write_text("allow = []")
    assert check("import socket", policy=Path("./none")).verdict == "refused"
    assert check("import socket", policy="none").verdict == "allowed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": "calculater"}, "calculator"),
        ({"policy": ""}, "not a built-in"),
        ({"policy": "a\0b"}, "not a built-in"),
        ({"policy": "\udcff.toml"}, "No such file"),
        ({"policy": "\ud800"}, "surrogate"),
        ({"policy": "pipe.toml"}, "not a regular file"),
        ({"policy": "large.toml"}, "larger than"),
        ({"policy": {"alow": []}}, "allow"),
        ({"policy": {"allow": "os"}}, "list"),
        ({"policy": {"allow": [object()]}}, "not plain data"),
        ({"policy": {"extends": "large.toml"}}, "built-in policies only"),
        ({"allow": ["re:("]}, r"re:\("),
        ({"deny": [""]}, "deny"),
        ({"deny": ["\ud800"]}, "surrogate"),
    ],
)
def test_a_bad_policy_names_its_cause(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe.toml")
    Path("large.toml").write_text("#" * (2 << 20))
    with pytest.raises(PolicyError, match=message):
        check("", **arguments)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("code", None, TypeError),
        ("code", Path("a.py"), TypeError),
        ("policy", None, TypeError),
        ("allow", "os", TypeError),
        ("allow", None, TypeError),
        ("deny", [b"os"], TypeError),
        ("path", 1, TypeError),
        ("language", "ruby", ValueError),
    ],
)
def test_a_bad_argument_is_named(name, value, error):
    with pytest.raises(error, match=name):
        check(**{"code": "", name: value})


def test_other_threads_run_during_a_scan():
    # With so long an interval, a thread gets the GIL only when another lets go of it. Nothing in
    # a check under a built-in policy does, except the scan.
    code = "x = f(1, [2, 3])\n" * 5000
    check("")
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        sum(range(1_000_000))
        ran_before = ran.is_set()
        ran_during = any(check(code) and ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert (ran_before, ran_during) == (False, True)


def test_threads_share_policies():
    def report(index):
        fixture = FIXTURES[index % len(FIXTURES)]
        language = "python" if fixture.suffix == ".py" else "javascript"
        return check(fixture.read_bytes(), language=language, allow=[f"re:o{{{index % 3 + 1}}}s"])

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(report, range(64)))
    assert together == list(map(report, range(64)))


def test_deep_nesting_fits_a_small_stack():
    printed = in_new_interpreter(r"""
import threading
from importgate import PolicyError, check

SHAPES = [("(", ")"), ("[", "]"), ("f(", ")"), ("-", ""), ("", ".a"), ("", "()"), ("'a'+", ""),
          ("lambda:", ""), ("()=>", ""), ("a if a else ", ""), ("a?a:", ""), ("f'{", "}'"),
          ("`${", "}`"), ("{a:", "}"), ("[a for a in ", "]"), ("a=", ""), ("if(a)", "")]

def scan():
    for depth in (50, 95, 190, 900, 5000):
        for before, after in SHAPES:
            nest = before * depth + "'a'" + after * depth
            for code in (nest, f"__import__({nest})", f"require({nest})", f"{nest} = 1"):
                check(code)
                check(code, language="javascript")
        check("", allow=["re:" + "(" * min(depth, 50) + "a" + ")+" * min(depth, 50)])
    print("scanned")

threading.stack_size(128 * 1024)  # The default under musl.
threading.Thread(target=scan).start()
""")
    assert printed == "scanned\n"


def test_the_interpreter_and_its_fork_can_end_during_a_scan():
    printed = in_new_interpreter("""
import os, sys, threading, warnings
from importgate import check

scanning = threading.Semaphore(0)

def scan():
    while True:
        check("import math\\n" * 20)
        scanning.release()

for _ in range(4):
    threading.Thread(target=scan, daemon=True).start()
for _ in range(50):
    scanning.acquire()
warnings.simplefilter("ignore", DeprecationWarning)
if os.fork() == 0:
    sys.exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
""")
    assert printed == "7\n"


def test_checking_loads_no_client():
    code = "import importgate, sys; importgate.check(''); print(*sys.modules)"
    assert not {"h11", "asyncio", "ssl"} & set(in_new_interpreter(code).split())


@pytest.mark.parametrize("argument", ["allow", "deny"])
def test_a_bad_entry_is_blamed_on_its_argument(argument):
    with pytest.raises(PolicyError, match=f"`re:a\\(` in `{argument}`: "):
        check("", **{argument: ["re:a("]})
