import json
import sys

import pytest
from support.daemon import Daemon
from support.program import importgate as program

import importgate

POLICY = {"allow": ["math", "os.path", "typing"], "javascript": {"allow": ["path"]}}
STALE = "stale-suppression"
MALFORMED = "malformed-suppression"

# A script, where `@` is "importgate: allow"; then what is still refused, and the notices.
PYTHON = [
    ("import wave  # @ wave -- why\nwave.open", [], []),
    ("import wave, ssl  # noqa: E401  # @ wave, ssl -- why", [], []),
    ("import wave, ssl  # @ wave -- why", ["ssl"], []),
    ("# @ wave -- why\n# @ ssl -- why\n# more\nimport wave, ssl", [], []),
    ("# @ wave -- why\n\nimport wave", ["wave"], [STALE]),
    ("x = 1  # @ wave -- why\nimport wave", ["wave"], [STALE]),
    ("from wave import (\n  open,\n)  # @ wave -- why", [], []),
    ("if x:  # @ wave -- why\n  import wave", ["wave"], [STALE]),
    ("import wave  # @ wave -- why\nimport wave", ["wave"], []),
    ("import wave  # @ wav -- why", ["wave"], [STALE]),
    ("import wave  # @ not-allowlisted -- why", ["wave"], [STALE]),
    ("import os  # @ os -- why\nos.getcwd()\nhelper(os)", [], []),
    ("import os  # @ os.getcwd -- why\nos.getcwd()\nos.getpid()", ["os.getpid"], []),
    ("import os\nos.getcwd()  # @ os -- why\nos.getpid()", ["os.getpid"], []),
    ("eval(input())  # @ exec -- why", [], []),
    ("import wave; '# @ wave -- why'", ["wave"], []),
    ("f'''{1}\n# @ wave -- why\n'''; import wave", ["wave"], []),
    ("exec('import wave  # @ wave -- why')", ["wave"], []),
    ("# import wave  # @ wave -- why\nimport wave", ["wave"], []),
    ("import wave  # @ wave", ["wave"], [MALFORMED]),
    ("import wave  # @ wave -- ", ["wave"], [MALFORMED]),
    ("import wave  # @ -- why", ["wave"], [MALFORMED]),
    ("import wave  # @ * -- why", ["wave"], [MALFORMED]),
    ("import wave  # importgate: ignore", ["wave"], [MALFORMED]),
    ("import math  # @ math -- why", [], [STALE]),
    ("def f(:  # @ syntax -- why", ["syntax"], []),
]
JAVASCRIPT = [
    ("const fs = require('node:fs'); // @ fs -- why\nfs.rm('a');", [], []),
    ("// @ net -- why\nconst {\n  connect,\n} = require('net');", [], []),
    ("function f() { // @ net -- why\n  require('net');\n}", ["net"], [STALE]),
    ("require('net'); `// @ net -- why`; /* // @ net -- why */", ["net"], []),
]


def check(folder, name, source, *arguments):
    (folder / name).write_text(source.replace("@", "importgate: allow"))
    done = program("check", name, *arguments, "--format=json", cwd=folder)
    assert done.stdout, done
    report = json.loads(done.stdout)
    assert done.returncode == (report["verdict"] != "allowed")
    return report


@pytest.mark.parametrize(
    ("name", "source", "refused", "notices"),
    [("a.py", *case) for case in PYTHON] + [("a.js", *case) for case in JAVASCRIPT],
)
def test_what_a_comment_covers(tmp_path, name, source, refused, notices):
    (tmp_path / "policy.json").write_text(json.dumps(POLICY))
    report = check(tmp_path, name, source, "--policy=policy.json")
    [file] = report["files"]
    found = [f["name"] or f["rule"] for f in file["findings"] if f["decision"] == "refused"]
    assert found == refused
    assert (file["verdict"] == "allowed") == (not refused)
    assert [n["rule"] for n in file.get("notices", []) + report.get("notices", [])] == notices


def test_a_suppressed_finding_keeps_its_reason(tmp_path):
    report = check(tmp_path, "a.py", "import socket  # @ socket -- only -- for the name")
    [finding] = report["files"][0]["findings"]
    assert finding["decision"] == "skipped"
    assert finding["suppression"]["reason"] == "only -- for the name"


# Each script passes `check` by one of the linter's indulgences, and must pass nowhere else.
LENIENT = """\
allow = ["typing"]
type_checking = "ignore"
exclude = ["excluded.py"]

[[overrides]]
paths = ["overridden.py"]
allow = ["wave"]
"""
INDULGED = {
    "suppressed.py": "import wave  # importgate: allow wave -- trust me\n",
    "typed.py": "import typing\nif typing.TYPE_CHECKING:\n    import wave\n",
    "excluded.py": "import wave\n",
    "overridden.py": "import wave\n",
}
RUN = ("run", "--min-isolation", "container", "--python", sys.executable)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "importgate.toml").write_text(LENIENT)
    for name, source in INDULGED.items():
        (folder / name).write_text(source)
    assert program("check", cwd=folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def gate(project, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", "importgate.toml", cwd=project)
    with importgate.Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate
    daemon.kill()


def assert_refuses_wave(result):
    assert result.status == "refused"
    assert "`wave`" in result.refusal.message


@pytest.mark.parametrize("name", INDULGED)
def test_run_is_not_indulgent(project, name):
    done = program(*RUN, "--policy", "importgate.toml", name, cwd=project)
    assert done.returncode != 0
    assert "`wave` is not on the policy's allowlist" in done.stderr


@pytest.mark.parametrize("name", INDULGED)
def test_the_python_function_is_not_indulgent(project, name):
    report = importgate.check(INDULGED[name], policy=project / "importgate.toml", path=name)
    assert report.verdict == "refused"


@pytest.mark.parametrize("name", INDULGED)
def test_the_daemon_is_not_indulgent(gate, name):
    source, importer = INDULGED[name], f"import {name.removesuffix('.py')}"
    assert gate.check(source).verdict == "refused"
    assert gate.check(importer, files={name: source}).verdict == "refused"
    assert_refuses_wave(gate.run(source))
    assert_refuses_wave(gate.run(importer, files={name: source}))
    with gate.session() as session:
        assert_refuses_wave(session.run(source))
        session.write_file(name, source)
        assert_refuses_wave(session.run(importer))


def test_the_daemon_reads_no_javascript_comment(gate):
    source = "require('net'); // importgate: allow net -- trust me"
    assert gate.check(source, language="javascript").verdict == "refused"


def test_a_policy_beside_the_script_counts_only_for_check(tmp_path, gate):
    files = {"importgate.toml": 'extends = "none"\n', "a.py": "import socket\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert program("check", "a.py", cwd=tmp_path).returncode == 0
    assert "`socket` is not on" in program(*RUN, "a.py", cwd=tmp_path).stderr
    assert_refuses_wave(gate.run("import wave", files=files))


def test_a_baseline_counts_only_for_check(tmp_path, serve):
    (tmp_path / "importgate.toml").write_text('allow = ["math"]\n')
    (tmp_path / "main.py").write_text("import wave\n")
    program("check", "--write-baseline", "importgate-baseline.txt", cwd=tmp_path)
    assert program("check", cwd=tmp_path).returncode == 0
    done = program(*RUN, "--policy", "importgate.toml", "main.py", cwd=tmp_path)
    assert "`wave` is not on" in done.stderr
    files = {"importgate-baseline.txt": (tmp_path / "importgate-baseline.txt").read_text()}
    daemon = serve("--policy", "importgate.toml", cwd=tmp_path)
    with importgate.Gate(daemon.url, minimum_isolation="container") as gate:
        assert_refuses_wave(gate.run("import wave", files=files))
