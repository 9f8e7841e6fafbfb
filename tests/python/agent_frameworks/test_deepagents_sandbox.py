"""GateSandbox under a real deep agent, and under LangChain's conformance suite."""

import asyncio
import warnings
from pathlib import PurePosixPath

import pytest
from deepagents.backends import CompositeBackend
from support.deep_agent import agent_of, tool_messages
from support.langchain_model import QUESTION
from support.program import ROOT

from importgate import GateRunError
from importgate.deepagents import GateSandbox

with warnings.catch_warnings():
    # Its other suites have the marks of plugins that are turned off.
    warnings.simplefilter("ignore", pytest.PytestUnknownMarkWarning)
    from langchain_tests.integration_tests import SandboxIntegrationTests as Suite


class RelativeGlobs:
    def __init__(self, sandbox):
        self.sandbox = sandbox

    def __getattr__(self, name):
        return getattr(self.sandbox, name)

    def glob(self, pattern, path):
        result = self.sandbox.glob(pattern, path)
        for match in result.matches:
            match["path"] = str(PurePosixPath(match["path"]).relative_to(path))
        return result


def with_absolute_globs(case):
    """The suite's own case, once each path has been shown to be absolute."""
    return lambda self, sandbox_backend, sandbox_test_root: case(
        self, RelativeGlobs(sandbox_backend), sandbox_test_root
    )


@pytest.mark.anyio
class TestConformance(Suite):
    """Seven of its cases expect what deepagents 0.7 no longer does. We follow deepagents."""

    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, shell_gate):
        with shell_gate.session() as session:
            yield GateSandbox(session)

    @pytest.fixture
    def sandbox_backend(self, sandbox):
        """The suite's own is written in a way that pytest deprecates."""
        return sandbox

    test_glob = with_absolute_globs(Suite.test_glob)
    test_glob_basic_pattern = with_absolute_globs(Suite.test_glob_basic_pattern)
    test_glob_hidden_files_explicitly = with_absolute_globs(Suite.test_glob_hidden_files_explicitly)
    test_glob_with_character_class = with_absolute_globs(Suite.test_glob_with_character_class)
    test_glob_with_question_mark = with_absolute_globs(Suite.test_glob_with_question_mark)

    def test_glob_with_directories(self, sandbox_backend, sandbox_test_root):
        sandbox_backend.write(f"{sandbox_test_root}/folder/inner", "")
        sandbox_backend.write(f"{sandbox_test_root}/file", "")
        matches = sandbox_backend.glob("f*", path=sandbox_test_root).matches
        assert [match["path"] for match in matches] == [f"{sandbox_test_root}/file"]

    def test_write_existing_file_fails(self, sandbox_backend, sandbox_test_root):
        path = f"{sandbox_test_root}/file"
        assert [sandbox_backend.write(path, text).error for text in ("a", "b")] == [None, None]
        assert sandbox_backend.download_files([path])[0].content == b"b"

    def test_no_overrides_DO_NOT_OVERRIDE(self):
        """The suite would have a changed case marked xfail. Here the manual must name it."""
        manual = (ROOT / "docs/integrations/deepagents.md").read_text()
        changed = [name for name in vars(type(self)) if name.startswith("test_")]
        assert [name for name in changed if f"`{name}`" not in manual] == []


@pytest.fixture
def session(shell_gate):
    with shell_gate.session() as session:
        yield session


def execute(command, **others):
    return "execute", {"command": command, **others}


def answers(backend, *calls):
    state = asyncio.run(agent_of(*calls, backend=backend).ainvoke(QUESTION))
    return [message.content for message in tool_messages(state)]


def test_an_agent_edits_files_and_runs_commands(session):
    path = {"file_path": "/workspace/src/a.py"}
    *_, ran = answers(
        GateSandbox(session),
        ("write_file", {**path, "content": "import subprocess\nprint(6 * 6)\n"}),
        ("edit_file", {**path, "old_string": "* 6", "new_string": "* 7"}),
        execute("python src/a.py", timeout=0),
    )
    assert ran.startswith("42\n")
    assert b"6 * 7" in session.read_file("src/a.py")


def test_a_models_mistakes_go_back_to_it(session):
    mistakes = {
        "Only /workspace and /tmp": ("write_file", {"file_path": "/a/b.txt", "content": "x"}),
        "ran out of time": execute("sleep 280", timeout=1),
        "Nothing ran: a command holds at most": execute("echo " + "x" * 200_000),
        "out\nerr\n": execute("printf out; echo err >&2; exit 3"),
    }
    told = answers(GateSandbox(session), *mistakes.values())
    for expected, answer in zip(mistakes, told, strict=True):
        assert expected in answer


@pytest.mark.parametrize("root", ["/", "/workspace"])
def test_a_large_output_is_saved_where_the_model_is_told(session, root):
    sandbox = GateSandbox(session)
    backend = sandbox if root == "/" else CompositeBackend(sandbox, {}, artifacts_root=root)
    saved = f"{'/tmp' if root == '/' else root}/large_tool_results/call-0"
    evicted, found = answers(backend, execute("seq 30000"), execute(f"grep -x 12345 {saved}"))
    assert f" {saved}" in evicted and "12345" not in evicted
    assert found.startswith("12345\n")


def test_without_a_shell_it_raises_at_once(gate):
    complaint = r"no scan can judge.*`shell = true`.*GateCodeTool"
    with gate.session() as session, pytest.raises(ValueError, match=complaint):
        GateSandbox(session)


def test_the_end_of_the_session_is_raised(session):
    sandbox = GateSandbox(session)
    session.close()
    with pytest.raises(GateRunError, match=r"(?s)nothing ran.*session has ended"):
        answers(sandbox, execute("true"))
