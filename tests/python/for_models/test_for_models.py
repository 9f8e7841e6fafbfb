"""What every adapter tells a model."""

import json
import subprocess
import sys

import pytest
from support.program import PATIENCE

from importgate import Gate
from importgate._for_models import MOST_CHARACTERS, result_dict, result_text, terms
from importgate._result import own_result


def terms_under(policy):
    with Gate(policy=policy, minimum_isolation="container") as gate:
        return terms(gate, ("python", "javascript"))


@pytest.fixture(scope="module")
def gate():
    with Gate(minimum_isolation="container") as gate:
        yield gate


def test_an_allowlist_is_given_with_the_allowed_packages_that_are_installed():
    allow = ["math", "os.read", "os.write", "numpy", "numpy.fft", "PIL", "absent"]
    text = terms_under({"allow": allow, "deny": ["numpy.f2py"], "deny_effects": ["process"]})
    assert "only: PIL, absent, math, numpy, os.{read,write}. Not these parts: numpy.f2py." in text
    assert "as these are: PIL, numpy." in text
    assert "effects is refused: process." in text
    assert text.endswith("may import nothing.")


def test_a_denylist_is_given_as_one():
    text = terms_under({"mode": "denylist", "deny": ["socket", "pandas"]})
    assert "anything but: pandas, socket." in text
    assert "numpy" in text
    assert text.count("pandas") == 1


def test_a_remote_gates_own_policy_is_given_and_the_lists_of_none_are_not(serve):
    daemon = serve("--policy", "none")
    with Gate(daemon.url, minimum_isolation="container", policy="calculator") as gate:
        text = terms(gate)
    assert text.endswith("may import only: json, math, statistics.")


def test_a_remote_gates_policy_is_given_with_what_it_extends_beside_the_daemons(serve):
    daemon = serve("--policy", "calculator", "--allow", "re")
    policy = {"extends": "calculator", "deny": ["math.pow"], "deny_effects": ["file-write"]}
    with Gate(daemon.url, minimum_isolation="container", policy=policy) as gate:
        daemons, own = terms(gate).split("By a second policy")
    assert "only: json, math, re, statistics." in daemons
    assert "effects is refused: file-write." in daemons
    assert own.endswith("only: json, math, statistics. Not these parts: math.pow.")


def test_long_output_keeps_both_ends_and_is_marked(gate):
    result = gate.run("print('first', 'x' * 100_000, 'last')")
    fields = result_dict(result)
    assert fields["stdout_truncated"] is True
    assert fields["stdout"].startswith("first")
    assert fields["stdout"].endswith("last\n")
    assert len(json.dumps(fields)) < MOST_CHARACTERS + 200
    assert "stdout (truncated):" in result_text(result)


def test_artifacts_are_named_and_their_content_is_left_out(gate):
    result = gate.run("open('a.txt', 'w').write('abc')", artifact_paths=["a.txt", "b.txt"])
    assert result_dict(result) == {
        "ran": True,
        "status": "completed",
        "exit_code": 0,
        "artifacts": [{"path": "a.txt", "mime_type": "text/plain", "size_bytes": 3}],
        "missing_artifacts": [{"path": "b.txt", "reason": "not_found"}],
    }
    assert "'a.txt' (3 bytes)\nFiles not returned: 'b.txt' (not_found)" in result_text(result)


def test_the_text_says_whether_the_code_ran(gate):
    assert result_text(gate.run("import socket")).startswith("Refused (policy); nothing ran.\n")
    assert result_text(gate.run("raise SystemExit(3)")).endswith("failed with exit code 3.")
    assert "unknown whether the code ran" in result_text(own_result("unknown", "lost"))


def test_a_missing_framework_is_answered_with_its_extra():
    # CrewAI is in a venv of its own, and so really absent here.
    command = [sys.executable, "-c", "import importgate.crewai"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert "pip install '.[crewai]'" in done.stderr
