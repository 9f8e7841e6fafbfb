"""What the code tools of the three frameworks have in common, each in a real agent."""

import asyncio
import base64
import importlib
import pickle
import sys

import pytest
from agents import Runner
from support import deep_agent, openai_agent, pydantic_agent
from support.adapters import (
    LONG_SECONDS,
    SLEEP,
    assert_cancelling_stops_the_sandbox,
    output_of_example,
)
from support.langchain_model import QUESTION
from support.program import ROOT
from support.proxy import altering

from importgate import Gate, GateRunError, deepagents, openai_agents, pydantic_ai


async def ask_openai(gate, calls, **options):
    agent = openai_agent.agent_of([openai_agents.GateCodeTool(gate, **options)], *calls)
    items = openai_agent.outputs(await Runner.run(agent, "Compute"))
    return [(item.output, item.custom_data) for item in items]


async def ask_pydantic(gate, calls, **options):
    agent = pydantic_agent.agent_of(*calls, toolsets=[pydantic_ai.GateToolset(gate, **options)])
    parts = pydantic_agent.returns(await agent.run("Compute"))
    return [(part.content, part.metadata) for part in parts]


async def ask_deep(gate, calls, **options):
    agent = deep_agent.agent_of(*calls, tools=[deepagents.GateCodeTool(gate, **options)])
    messages = deep_agent.tool_messages(await agent.ainvoke(QUESTION))
    return [(message.content, message.artifact) for message in messages]


@pytest.fixture(params=[ask_openai, ask_pydantic, ask_deep])
def start(request):
    """Its coroutine gives what the model and the application got from each call."""
    return lambda gate, *arguments, **options: request.param(
        gate, [("run_code", each) for each in arguments], **options
    )


@pytest.fixture
def ask(start):
    return lambda *arguments, **options: asyncio.run(start(*arguments, **options))


def test_a_refused_model_corrects_itself(ask, gate):
    corrected = {
        "code": "print(int(open('a').read()) * int(open('b').read())); open('c', 'w').write('x')",
        "files": [{"path": "b", "content": "7"}],
        "artifact_paths": ["c"],
    }
    live = []
    (refusal, refused), (answer, ran) = ask(
        gate,
        {"code": "import subprocess"},
        corrected,
        files={"a": "6"},
        on_output=lambda _, text: live.append(text),
    )
    assert "nothing ran" in refusal and "subprocess" in refusal
    assert (refused["ran"], refused["refusal"]["reason"]) == (False, "policy")
    assert answer.endswith("stdout:\n42") and "".join(live) == "42\n"
    assert base64.b64decode(ran["artifacts"][0]["content_base64"]) == b"x"


def test_one_mistake_after_another_goes_back_to_the_model(ask, gate):
    mistakes = {
        "code: Field required": {"script": "print(1)"},
        "policy: Extra inputs": {"code": "import subprocess", "policy": "none"},
        "'python' or 'javascript'": {"code": "puts 1", "language": "ruby"},
        "Markdown fence": {"code": "```python\nprint(1)\n```"},
        "is absolute": {"code": "pass", "files": [{"path": "/a", "content": "x"}]},
        "ZeroDivisionError": {"code": "1 / 0"},
        "stdout:\n42": {"code": "console.log(6 * 7)", "language": "javascript"},
        "above the daemon's maximum": {"code": "x = 1\n" * 200_000},
    }
    for expected, (answer, _) in zip(mistakes, ask(gate, *mistakes.values()), strict=True):
        assert expected in answer[-2000:]


def test_a_language_that_the_daemon_lacks_goes_back_to_the_model(ask, proxy):
    def drop_javascript(description):
        description["languages"] = [e for e in description["languages"] if e["name"] == "python"]

    proxy.faults["/v1/describe"] = altering(drop_javascript)
    with Gate(proxy.url, minimum_isolation="container") as gate:
        ((answer, _),) = ask(gate, {"code": "1", "language": "javascript"})
    assert "nothing ran" in answer and "javascript" in answer


def test_a_lost_answer_is_raised_and_the_code_is_not_sent_again(ask, proxy):
    proxy.faults["/v1/runs"] = lambda exchange: (exchange.forward(), exchange.hang_up())
    with (
        Gate(proxy.url, minimum_isolation="container") as gate,
        pytest.raises(GateRunError, match="unknown whether the code ran") as lost,
    ):
        ask(gate, {"code": "print(1)"})
    assert pickle.loads(pickle.dumps(lost.value)).result.ran == "unknown"
    assert proxy.runs == 1


def test_a_daemon_that_has_gone_is_raised(ask, proxy):
    def answer_and_go(exchange):
        proxy.shutdown()
        proxy.socket.close()
        answer = exchange.forward()
        exchange.reply(answer.status, answer.body, "Connection: close\r\n")

    proxy.faults["/v1/describe"] = answer_and_go
    with (
        Gate(proxy.url, minimum_isolation="container") as gate,
        pytest.raises(GateRunError, match="nothing ran") as gone,
    ):
        ask(gate, {"code": "print(1)"})
    assert gone.value.result.ran is False


def test_a_missing_tier_is_raised(ask, daemon):
    with (
        Gate(daemon.url, minimum_isolation="vm") as gate,
        pytest.raises(GateRunError, match="nothing ran") as refused,
    ):
        ask(gate, {"code": "print(1)"})
    assert (refused.value.result.ran, refused.value.refusal.reason) == (False, "isolation")


def test_cancelling_the_run_stops_the_sandbox(start, gate, daemon):
    run = start(gate, {"code": SLEEP}, timeout_seconds=LONG_SECONDS)
    asyncio.run(assert_cancelling_stops_the_sandbox(run, daemon.process.pid))


@pytest.mark.parametrize(
    ("module", "needed", "extra"),
    [
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("deepagents", "deepagents", "deepagents"),
    ],
)
def test_a_missing_framework_names_its_extra(monkeypatch, module, needed, extra):
    for name in list(sys.modules):
        if name.startswith(f"importgate.{module}"):
            monkeypatch.delitem(sys.modules, name)
        elif name.partition(".")[0] == needed:
            monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=rf"importgate.{module} needs .* '\.\[{extra}\]'"):
        importlib.import_module(f"importgate.{module}")
    assert f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text()


@pytest.mark.parametrize("name", ["openai_agent", "pydantic_ai_agent", "deep_agent"])
def test_an_example_is_refused_and_then_calls_a_tool(name, tmp_path):
    output = output_of_example(f"{name}.py", tmp_path)
    assert "The total is 42.5." in output.partition("Refused (policy)")[2]
