import asyncio
import base64
import copy
import pickle
import subprocess
import sys

import pytest
from adk.harness import FOREVER, PLOT, PNG, Chat, LiveScripted, agent, block, call, run, until
from google.adk.agents import InvocationContext, RunConfig
from google.adk.artifacts import FileArtifactService
from google.adk.code_executors.code_execution_utils import CodeExecutionInput, File
from google.adk.sessions import InMemorySessionService, Session
from google.adk.tools import AgentTool
from google.genai import types
from support.program import PATIENCE

from importgate import AsyncGate, Gate
from importgate.adk import GateCodeExecutor, GatePlugin, GateRunError


def chat_with(gate, *, artifacts=True, **settings):
    return Chat(agent(code_executor=GateCodeExecutor(gate, **settings)), artifacts=artifacts)


def test_a_refused_model_corrects_itself(gate):
    results = []
    chat = chat_with(gate, on_result=lambda result, invocation: results.append(result))
    refusal, answer = chat.say(
        block("import socket"),
        lambda heard: block("import math\nprint(math.sqrt(1764))") if "socket" in heard else "?",
    )
    assert "nothing ran" in refusal and "42.0" in answer
    assert chat.outcomes == ["FAILED", "OK"]
    assert [result.ran for result in results] == [False, True]
    assert results[1].stdout == "42.0\n" and results[1].record.isolation == "container"


def test_no_two_blocks_share_a_sandbox(daemon):
    chat = chat_with(AsyncGate(daemon.url, minimum_isolation="container"))
    heard = chat.say(block("x = open('f', 'w')"), block("print(x)"), block("open('f')"))
    assert "NameError" in heard[1] and "FileNotFoundError" in heard[2]


@pytest.mark.parametrize(
    ("code", "outcome", "words"),
    [
        ("import sys\nprint('careful', file=sys.stderr)\nprint(7)", "OK", ["careful", "7"]),
        ("print('x' * 3_000_000)", "OK", ["truncated"]),
        ("raise SystemExit(3)", "FAILED", ["exit code 3"]),
        ("print('so far')\n1 / 0", "FAILED", ["so far", "ZeroDivisionError"]),
        ("print('so far', flush=True)\n" + FOREVER, "FAILED", ["so far", "out of time"]),
        ("def (", "FAILED", ["nothing ran"]),
    ],
)
def test_only_failure_counts_as_failure(gate, code, outcome, words):
    chat = chat_with(gate, timeout_seconds=5 if FOREVER in code else None)
    [heard] = chat.say(block(code))
    assert chat.outcomes == [outcome]
    assert all(word in heard for word in words) and len(heard) < 40_000


def test_artifacts_and_figures_come_out_whole(gate):
    chat = chat_with(gate, artifact_paths=["out.bin", "never.txt"])
    [heard] = chat.say(block(f"open('out.bin', 'wb').write(bytes(range(256)))\n{PLOT}"))
    assert chat.artifact("out.bin").data == bytes(range(256))
    assert chat.artifact("figure-1.png").data.startswith(PNG)
    assert "never.txt" not in heard


def test_names_that_the_artifact_service_reserves_are_changed(gate, tmp_path):
    names = ["metadata.json", "_metadata.json", "out/Versions/a", "c:d"]
    code = f"import os\nos.makedirs('out/Versions')\nfor n in {names}: open(n, 'w').write(n)"
    chat = chat_with(gate, artifacts=FileArtifactService(tmp_path), artifact_paths=names)
    [heard] = chat.say(block(code))
    saved = ["__metadata.json", "_metadata.json", "out/_Versions/a", "_c:d"]
    assert [chat.artifact(name).data.decode() for name in saved] == names
    assert "__metadata.json" in heard and "Files written" not in heard


def test_a_model_has_room_to_correct_itself_and_hears_when_it_has_no_more(gate):
    chat = chat_with(gate)
    heard = chat.say(
        block("import socket"), block("x"), block("import statsmodels"), block("print(42)")
    )
    assert chat.outcomes == ["FAILED"] * 3 + ["OK"] and "no more will run" not in str(heard)
    assert "installed and allowed" in heard[2] and "pandas" in heard[2]
    first, last = chat_with(gate, error_retry_attempts=2).say(block("x"), block("x"))
    assert "no more will run" not in first and "no more will run" in last


def test_input_files_are_base64_or_bytes(gate):
    executor = GateCodeExecutor(gate)
    invocation = InvocationContext(
        session_service=InMemorySessionService(),
        invocation_id="i",
        agent=agent(code_executor=executor),
        session=Session(id="s", app_name="app", user_id="ann"),
    )

    def execute(*files):
        code = "print(open('a', 'rb').read(), open('b', 'rb').read())"
        return executor.execute_code(invocation, CodeExecutionInput(code, list(files)))

    result = execute(File("a", base64.encodebytes(b"\xff\x00").decode()), File("b", b"abcd"))
    assert r"b'\xff\x00' b'abcd'" in result.stdout and result.exit_code == 0
    with pytest.raises(ValueError, match="'a' is a str but not base64"):
        execute(File("a", "x,y\n1,2"))


def test_without_an_artifact_service(proxied, proxy):
    with pytest.raises(ValueError, match="artifact_service"):
        chat_with(proxied, artifacts=False, artifact_paths=["out"]).say(block("print(1)"))
    assert proxy.runs == 0

    # AgentTool gives its agent a service that only forwards.
    inner = agent(block(PLOT), name="inner", code_executor=GateCodeExecutor(proxied))
    Chat(agent(tools=[AgentTool(inner)]), artifacts=False).say(call("inner", request="Plot."))
    assert "not saved" in inner.model.heard[0]


def test_a_failure_of_the_gate_reaches_the_application(proxied, proxy):
    with pytest.raises(GateRunError, match="nothing ran") as refused:
        chat_with(proxied, minimum_isolation="vm").say(block("print(1)"))
    assert refused.value.result.ran is False and refused.value.refusal.reason == "isolation"

    proxy.faults["/v1/runs"] = lambda exchange: (exchange.forward(), exchange.hang_up())
    chat = chat_with(proxied)
    with pytest.raises(GateRunError, match="unknown whether") as lost:
        chat.say(block("print(1)"))
    assert pickle.loads(pickle.dumps(lost.value)).result.ran == "unknown"
    assert proxy.runs == 1 and chat.model.heard == []


def test_cancelling_the_invocation_stops_the_block(gate, daemon):
    results = []
    chat = chat_with(gate, timeout_seconds=300, on_result=lambda result, _: results.append(result))
    chat.model.steps.append(block(FOREVER))

    async def main():
        task = asyncio.create_task(chat.turn())
        await until(lambda: daemon.metric("importgate_requests_active"), "it runs")
        task.cancel()
        await until(lambda: not daemon.metric("importgate_requests_active"), "it has stopped")

    run(main())
    assert [result.status for result in results] == ["cancelled"]


@pytest.mark.parametrize(("callback", "plugin"), [(True, False), (False, True), (True, True)])
def test_the_model_is_told_its_terms_once(no_shell, callback, plugin):
    executor = GateCodeExecutor(no_shell, timeout_seconds=7.5)
    root = agent(
        code_executor=executor, before_model_callback=executor.before_model if callback else None
    )
    chat = Chat(root, *[GatePlugin(no_shell)] * plugin)
    chat.say()
    [instruction] = chat.model.instructions
    assert instruction.count("nothing persists") == instruction.count("executable_code") == 1
    assert "statistics" in instruction and "7.5 s" in instruction


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"error_retry_attempts": 0}, "error_retry_attempts"),
        ({"optimize_data_file": True}, "stateful=True"),
        ({"idle_seconds": 5}, "stateful=True"),
        ({"code_block_delimiters": []}, "code_block_delimiters"),
        ({"timeout_seconds": 0}, "timeout_seconds"),
        ({"minimum_isolation": "none"}, "minimum_isolation"),
        ({"artifact_paths": "out.png"}, "artifact_paths"),
        ({"on_result": asyncio.sleep}, "cannot be async"),
        ({"policy": "none"}, "policy"),
        ({"stateful": True, "optimize_data_file": True}, "the policy refuses"),
    ],
)
def test_bad_settings_are_refused(no_shell, settings, cause):
    with pytest.raises(ValueError, match=cause):
        GateCodeExecutor(no_shell, **settings)


def test_settings_cannot_be_changed_afterwards(gate):
    executor = GateCodeExecutor(gate)
    with pytest.raises(ValueError, match="frozen"):
        executor.error_retry_attempts = 0
    changed = copy.deepcopy(executor).model_copy(update={"optimize_data_file": True})
    with pytest.raises(ValueError, match="stateful=True"):
        Chat(agent(code_executor=changed)).say(block("print(1)"))


def test_ways_around_the_gate_are_caught_before_the_model(gate):
    executor = GateCodeExecutor(gate)
    root = agent(
        model=LiveScripted, code_executor=executor, before_model_callback=executor.before_model
    )
    with pytest.raises(ValueError, match="support_cfc"):
        Chat(root).say(run_config=RunConfig(support_cfc=True))

    def offer(callback_context, llm_request):
        llm_request.config.tools = [types.Tool(code_execution=types.ToolCodeExecution())]

    root = agent(code_executor=executor, before_model_callback=[offer, executor.before_model])
    with pytest.raises(ValueError, match="code_execution"):
        Chat(root).say()


def test_a_token_is_in_no_dump(daemon):
    with Gate(daemon.url, token="hush-hush") as gate:
        executor = GateCodeExecutor(gate)
        assert "hush" not in repr(executor) + executor.model_dump_json()


def test_a_missing_framework_names_the_extra():
    code = "import sys; sys.modules['google.adk'] = None; import importgate.adk"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=PATIENCE
    )
    assert "ImportError: importgate.adk needs the `adk` extra" in done.stderr
