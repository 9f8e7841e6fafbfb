"""The scan and the guard, from one cell to the next."""

import pytest
from support.sessions import value_of

from importgate import GateError


def refused_names(result):
    assert (result.ran, result.refusal.reason) == (False, "policy"), result
    return [finding.name for finding in result.report.findings if finding.decision == "refused"]


def test_aliases_of_earlier_cells_count(strict):
    assert value_of(strict, "import os as o\nimport random\nr = random") is None
    assert value_of(strict, "o.path.join('a', 'b')") == "'a/b'"
    assert refused_names(strict.run("o.getpid()")) == ["os.getpid"]
    refused = strict.run("\nr._os.getpid()")
    assert refused_names(refused) == ["os.getpid"]
    assert {finding.line for finding in refused.report.findings} == {2}
    # What a cell bound before it failed is still bound.
    assert strict.run("import os as late\n1 / 0").status == "failed"
    assert refused_names(strict.run("late.getpid()")) == ["os.getpid"]


def test_a_function_cannot_wait_for_a_later_alias(strict):
    value_of(strict, "def pid(): return later.getpid()")
    assert strict.run("import os as later\npid()").status == "refused"


def test_a_refused_cell_leaves_the_state_as_it_was(strict):
    strict.run("x = 1", files={"a": "old"})
    change = "x = 2\nopen('a', 'w').write('cell')\nimport os as alias\n"
    for ending, reason in ("import socket", "policy"), ("def (", "invalid"):
        result = strict.run(change + ending, files={"a": "new", "b": "new"})
        assert (result.ran, result.refusal.reason) == (False, reason)
        assert not (result.variables_lost or result.session_ended)
    assert value_of(strict, "x") == "1"
    assert [entry.path for entry in strict.list_files().entries] == ["a"]
    assert strict.read_file("a") == b"old"
    assert "NameError" in strict.run("alias.getpid()").stderr


def test_workspace_modules_are_scanned_before_they_are_imported(strict):
    strict.write_file("good.py", "import math\nn = math.floor(2.5)")
    assert (
        value_of(strict, "import good, sent\ngood.n, sent.n", files={"sent.py": "n = 3"})
        == "(2, 3)"
    )
    strict.run("open('made.py', 'w').write('n = 4')")
    assert value_of(strict, "import made\nmade.n") == "4"

    strict.write_file("package/__init__.py", "from . import inner")
    strict.write_file("package/inner.py", "import os\nos.getpid()")
    result = strict.run("ran = True\nimport package")
    assert refused_names(result) == ["os.getpid"]
    assert "package/inner.py" in result.refusal.message
    assert "NameError" in strict.run("ran").stderr
    strict.write_file("package/inner.py", "n = 5")
    assert value_of(strict, "import package\npackage.inner.n") == "5"


def test_a_module_that_changes_after_the_scan_is_scanned_again(strict):
    strict.write_file("changing.py", "")
    source = "print('ran')\nimport os\nos.getpid()"
    result = strict.run(f"with open('changing.py', 'w') as f: f.write({source!r})\nimport changing")
    assert (result.status, result.stdout) == ("failed", "")
    assert "ImportError" in result.stderr
    assert "os.getpid" in result.stderr


def test_a_workspace_file_does_not_vouch_for_a_standard_name(strict):
    strict.write_file("socket.py", "")
    assert refused_names(strict.run("import socket")) == ["socket"]


def test_no_command_runs_unless_the_policy_says_so(strict):
    result = strict.run_command("touch made")
    assert (strict.shell, result.ran, result.refusal.reason) == (False, False, "policy")
    assert "shell = true" in result.refusal.message
    assert strict.list_files().entries == ()


def test_a_sessions_own_policy_can_only_tighten(gate, gate_to, daemon, strict_daemon):
    with gate_to(daemon.url, policy="calculator").session() as opened:
        for session in opened, gate.attach(opened.id):
            assert refused_names(session.run("import re")) == ["re"]
            assert (session.shell, session.run_command("true").status) == (False, "refused")
    with gate_to(strict_daemon.url).session(policy={"extends": "none", "shell": True}) as session:
        assert refused_names(session.run("import socket")) == ["socket"]
        assert (session.shell, session.run_command("true").status) == (False, "refused")


def test_attaching_never_drops_the_gates_own_policy(gate, gate_to, daemon):
    policy = {"extends": "calculator", "reasons": {"re": "é\n\x1f"}, "allow": ["time"]}
    strict_gate = gate_to(daemon.url, policy=policy)
    for other in None, "standard":
        with gate.session(policy=other) as session, pytest.raises(GateError) as raised:
            strict_gate.attach(session.id)
        assert raised.value.refusal.reason == "policy"
    with gate.session(policy=dict(reversed(policy.items()))) as session:
        assert refused_names(strict_gate.attach(session.id).run("import re")) == ["re"]


def test_the_guard_judges_what_the_scan_skipped(gate_to, tier):
    policy = {"extends": "calculator", "computed": "ignore"}
    with gate_to(policy=policy).session(minimum_isolation=tier) as session:
        session.run("name = ''.join(reversed('tekcos'))")
        result = session.run("__import__(name)")
        assert (result.status, result.variables_lost) == ("failed", False)
        seen = [(each.name, each.decision) for each in result.record.imports.seen]
        assert seen == [("socket", "refused")]
