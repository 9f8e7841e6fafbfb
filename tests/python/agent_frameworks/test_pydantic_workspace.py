"""GateWorkspace under a real agent, and its backend under Pydantic AI's conformance suite."""

import asyncio
from functools import partial

import pytest
from pydantic_ai import RunContext
from pydantic_ai.workspaces import (
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceUnavailableError,
)
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite
from support.program import descendants, read_proc, wait_until
from support.pydantic_agent import agent_of, model_of, returns

from importgate import Gate, GateRunError
from importgate.pydantic_ai import GateWorkspace, GateWorkspaceBackend

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("open_sessions")]


@pytest.fixture
def new_backend(shell_gate):
    return partial(GateWorkspaceBackend, shell_gate)


async def sleeping(backend, daemon):
    """The task of a command that has started, and will not end."""

    def is_asleep():
        return any(read_proc(pid, "comm") == "sleep\n" for pid in descendants(daemon.process.pid))

    task = asyncio.ensure_future(backend.run("echo $$ > pid; exec sleep 280", shell=True))
    await asyncio.to_thread(wait_until, is_asleep, "the command runs")
    return task


class TestConformance(WorkspaceBackendSuite):
    """Two of the suite's cases look at a file while a command runs. A session serves one call at
    a time, so here they look at the command from outside, and then check the same rule."""

    @pytest.fixture
    def backend(self, new_backend):
        return new_backend()

    @pytest.fixture
    def fresh_backend(self, new_backend):
        return new_backend

    @pytest.fixture
    def attach_backend(self, new_backend):
        return lambda ref: new_backend(ref=ref)

    @pytest.fixture
    def destroy_environment(self):
        return GateWorkspaceBackend.close

    async def test_cancellation_stops_foreground_work(self, backend, daemon):
        command = await sleeping(backend, daemon)
        waiting = asyncio.ensure_future(backend.run("kill -0 $(cat pid)", shell=True))
        command.cancel()
        # Served only once the first command has gone.
        assert "No such process" in (await waiting).stderr

    async def test_destroying_environment_during_command_raises_unavailable(self, backend, daemon):
        command = await sleeping(backend, daemon)
        await backend.close()
        with pytest.raises(WorkspaceUnavailableError):
            await command


async def shell(context: RunContext, line: str):
    return await context.workspace.run(line, shell=True)


async def test_a_conversation_keeps_its_session(shell_gate, open_sessions):
    calls = ("shell", {"line": "echo 6 > a"}), ("shell", {"line": "echo " + "x" * 200_000})
    agent = agent_of(*calls, tools=[shell], capabilities=[GateWorkspace(shell_gate)])
    first = await agent.run("Compute")
    too_long = returns(first)[1].content
    assert too_long.exit_code == 126 and too_long.stderr.startswith("Nothing ran")

    unscanned = "shell", {"line": 'python -c "import subprocess; print($(cat a) * 7)"'}
    again = partial(agent.run, "Go on", message_history=first.all_messages())
    assert returns(await again(model=model_of(unscanned)))[0].content.stdout == "42\n"
    assert open_sessions() == [first.workspace.ref.id]

    for _ in range(2):
        await first.workspace.backend.close()
    with pytest.raises(WorkspaceUnavailableError, match="Nothing ran"):
        await again(model=model_of(unscanned))
    assert open_sessions() == []


async def test_without_a_shell_nothing_opens(gate, open_sessions):
    complaint = r"no scan can judge.*`shell = true`.*GateToolset"
    with pytest.raises(ValueError, match=complaint):
        GateWorkspace(gate)
    with pytest.raises(ValueError, match=complaint):
        await GateWorkspaceBackend(gate).working_dir()
    assert open_sessions() == []


async def test_a_ref_that_is_not_a_sessions(shell_gate, new_backend):
    foreign = WorkspaceRef(provider="local", id="/")
    assert GateWorkspace(shell_gate).get_workspace(None, ref=foreign) is None
    with pytest.raises(WorkspaceUnavailableError):
        await new_backend(ref=WorkspaceRef(provider="importgate", id="../x")).working_dir()


async def test_output_is_whole_or_raises(new_backend):
    with pytest.raises(WorkspaceOutputLimitError) as raised:
        await new_backend().run(["head", "-c", "2000000", "/dev/zero"])
    assert len(raised.value.stdout) == raised.value.limit


async def test_a_file_outside_the_workspace_moves_in_pieces(new_backend):
    backend, content = new_backend(), b"0123456789." * 1_600_000
    await backend.write_bytes("/tmp/large", content)
    assert await backend.read_bytes("/tmp/large") == content


async def test_a_full_disk_is_an_error_of_the_file(new_backend):
    backend = new_backend(disk_bytes=1 << 20)
    await backend.write_bytes("/tmp/first", bytes(700_000))
    with pytest.raises(OSError, match="No space left"):
        await backend.write_bytes("/tmp/second", bytes(700_000))


async def test_a_failure_of_the_gate_says_whether_the_command_ran(daemon, proxy):
    with (
        Gate(daemon.url, minimum_isolation="vm") as gate,
        pytest.raises(GateRunError, match="nothing ran"),
    ):
        await GateWorkspaceBackend(gate).run(["true"])
    with Gate(proxy.url, minimum_isolation="container") as gate:
        backend = GateWorkspaceBackend(gate)
        await backend.working_dir()
        proxy.faults[f"/v1/sessions/{backend.ref.id}/commands"] = lambda each: each.hang_up()
        with pytest.raises(GateRunError, match="unknown whether"):
            await backend.run(["true"])
