"""GateSandboxClient, under a real SandboxAgent and on its own."""

import io
import json
from pathlib import Path

import pytest
from agents import RunConfig, function_tool
from agents.sandbox import LocalSnapshotSpec, Manifest, SandboxAgent, SandboxRunConfig, User
from agents.sandbox.entries import File, LocalDir
from agents.sandbox.errors import (
    InvalidManifestPathError,
    WorkspaceArchiveReadError,
    WorkspaceArchiveWriteError,
    WorkspaceReadNotFoundError,
)
from agents.sandbox.manifest import Environment
from openai.types.responses import ResponseCustomToolCall
from support.openai_agent import model_of, outputs, run
from support.program import PATIENCE

from importgate import Gate, GateRunError
from importgate.openai_agents import GateSandboxClient

PATCH = """*** Begin Patch
*** Update File: a.txt
@@
-6
+7
*** Add File: b/c.txt
+6
*** End Patch"""


def command(line, milliseconds=PATIENCE * 1000):
    return "exec_command", {"cmd": line, "yield_time_ms": milliseconds}


def answers(client, *calls, manifest=None, **options):
    agent = SandboxAgent(name="coder", model=model_of(*calls), default_manifest=manifest, **options)
    result = run(agent, run_config=RunConfig(sandbox=SandboxRunConfig(client=client)))
    return [item.output for item in outputs(result)]


def test_an_agent_edits_files_and_runs_commands(shell_gate, open_sessions, tmp_path):
    (tmp_path / "multiply").write_text("#!/bin/sh\necho $LABEL $(($(cat a.txt) * $(cat b/c.txt)))")
    (tmp_path / "multiply").chmod(0o755)
    manifest = Manifest(
        entries={"a.txt": File(content=b"6\n"), "bin": LocalDir(src=tmp_path)},
        environment=Environment(value={"LABEL": "product"}),
        extra_path_grants=[{"path": str(tmp_path), "read_only": True}],
    )
    patch = ResponseCustomToolCall(
        type="custom_tool_call", call_id="patch", name="apply_patch", input=PATCH
    )
    unscanned = command("python -c 'import subprocess; exit(3)'")
    calls = patch, command("bin/multiply"), unscanned
    _, product, failed = answers(GateSandboxClient(shell_gate), *calls, manifest=manifest)
    assert product.endswith("product 42\n")
    assert "exited with code 3" in failed
    assert open_sessions() == []


def test_a_models_mistakes_go_back_to_it(shell_gate):
    mistakes = {
        "timed out": command("sleep 280", 0),
        "Nothing ran: a command holds at most": command("echo " + "x" * 200_000),
        "bytes was dropped": command("head -c 2000000 /dev/zero | tr '\\0' x"),
        "not found": ("view_image", {"path": "absent.png"}),
    }
    told = answers(GateSandboxClient(shell_gate), *mistakes.values())
    for expected, answer in zip(mistakes, told, strict=True):
        assert expected in answer[-500:]


def test_without_a_shell_the_client_raises_at_once(gate):
    with pytest.raises(ValueError, match=r"no scan can judge.*`shell = true`.*GateCodeTool"):
        GateSandboxClient(gate)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"manifest": Manifest(root="/app")}, "must be /workspace"),
        ({"run_as": User(name="other")}, "one user"),
    ],
)
def test_what_a_sandbox_cannot_do_raises_before_it_opens(
    shell_gate, open_sessions, options, complaint
):
    with pytest.raises(ValueError, match=complaint):
        answers(GateSandboxClient(shell_gate), **options)
    assert open_sessions() == []


def test_a_missing_tier_is_raised(daemon):
    with (
        Gate(daemon.url, minimum_isolation="vm") as gate,
        pytest.raises(GateRunError, match="nothing ran"),
    ):
        answers(GateSandboxClient(gate), command("true"))


def test_a_session_that_ends_during_a_run_is_raised(shell_gate, open_sessions):
    @function_tool
    def end():
        shell_gate.attach(*open_sessions()).close()

    with pytest.raises(GateRunError, match="session has ended"):
        answers(GateSandboxClient(shell_gate), ("end", {}), command("true"), tools=[end])
    assert open_sessions() == []


@pytest.mark.anyio
async def test_files(shell_gate):
    content = bytes(range(256)) * 5000
    async with await GateSandboxClient(shell_gate).create() as session:
        await session.write(Path("a/b.bin"), io.BytesIO(content))
        await session.exec("ln -s a/b.bin inside; ln -s /etc/passwd outside")
        assert (await session.read(Path("a/b.bin"))).read() == content
        assert (await session.read(Path("inside"))).read() == content
        for path, error in {
            "absent": WorkspaceReadNotFoundError,
            "a": WorkspaceArchiveReadError,
            "outside": InvalidManifestPathError,
        }.items():
            with pytest.raises(error):
                await session.read(Path(path))
        with pytest.raises(WorkspaceArchiveWriteError):
            await session.write(Path("a"), io.BytesIO())
        with pytest.raises(WorkspaceArchiveWriteError):
            await session.hydrate_workspace(io.BytesIO(b"no archive" * 100))
    assert not await session.running()


@pytest.mark.anyio
async def test_resuming_attaches_or_else_restores_the_snapshot(shell_gate, open_sessions, tmp_path):
    client = GateSandboxClient(shell_gate)
    manifest = Manifest(entries={"key": File(content=b"hunter2", ephemeral=True)})
    first = await client.create(manifest=manifest, snapshot=LocalSnapshotSpec(base_path=tmp_path))
    await first.start()
    await first.exec("mkdir d; echo kept > d/key; ln -s /bin/sh link; echo alive > /tmp/mark")
    await first.stop()
    saved = json.dumps(client.serialize_session_state(first.state))
    (snapshot,) = tmp_path.iterdir()
    assert b"kept" in snapshot.read_bytes() and b"hunter2" not in snapshot.read_bytes()

    for expected in b"kept\nhunter2alive\n", b"kept\nhunter2":
        async with await client.resume(client.deserialize_session_state(json.loads(saved))) as then:
            assert (await then.exec("./link -c 'cat d/key key /tmp/mark'")).stdout == expected
        assert open_sessions() == []
