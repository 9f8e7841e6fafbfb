"""GateCodeTool in a real LangChain agent."""

import asyncio
import base64

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from support.adapters import (
    LONG_SECONDS,
    PLOT,
    PNG,
    SLEEP,
    assert_cancelling_stops_the_sandbox,
    output_of_example,
)
from support.daemon import NO_POOLS, Daemon
from support.langchain_model import QUESTION, ScriptedModel

from importgate import AsyncGate, Gate
from importgate.langchain import GateCodeTool

THREAD = {"configurable": {"thread_id": "1"}}


def agent_of(tool, *calls):
    replies = [
        AIMessage("", tool_calls=[{"name": "run_code", "args": call, "id": str(number)}])
        for number, call in enumerate(calls)
    ]
    model = ScriptedModel(messages=iter([*replies, "done"]))
    return create_agent(model, tools=[tool], checkpointer=InMemorySaver())


def tool_messages(agent):
    """As the checkpointer kept them."""
    return [each for each in agent.get_state(THREAD).values["messages"] if each.type == "tool"]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", "data-science", *NO_POOLS)
    yield daemon
    daemon.kill()


@pytest.fixture
def gate(daemon):
    with Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_a_refused_model_corrects_itself(gate, way):
    corrected = {
        "code": "print(int(open('a').read()) * int(open('b').read())); open('c', 'w').write('x')",
        "files": [{"path": "b", "content": "7"}],
        "artifact_paths": ["c"],
    }
    calls = ({"code": "import socket"}, {"code": "import socket", "policy": "none"}, corrected)
    agent = agent_of(GateCodeTool(gate, files={"a": "6"}), *calls)
    if way == "invoke":
        agent.invoke(QUESTION, THREAD)
    else:
        asyncio.run(agent.ainvoke(QUESTION, THREAD))
    refused, rejected, ran = tool_messages(agent)
    assert (refused.status, refused.artifact["ran"]) == ("error", False)
    assert "nothing ran" in refused.content
    assert "socket" in refused.content
    assert (rejected.status, rejected.artifact) == ("error", None)
    assert (ran.status, ran.content.splitlines()[-1]) == ("success", "42")
    assert base64.b64decode(ran.artifact["artifacts"][0]["content_base64"]) == b"x"


def test_a_failed_runs_figure_is_in_the_artifact_and_only_named_to_the_model(gate):
    agent = agent_of(GateCodeTool(gate), {"code": f"{PLOT}; 1 / 0"})
    agent.invoke(QUESTION, THREAD)
    (message,) = tool_messages(agent)
    (figure,) = message.artifact["artifacts"]
    assert base64.b64decode(figure["content_base64"]).startswith(PNG)
    assert message.status == "error"
    assert "figure-1.png" in message.content
    assert figure["content_base64"][:40] not in message.content


def test_what_a_model_is_offered(gate):
    offer = convert_to_openai_tool(GateCodeTool(gate, name="python"))["function"]
    assert offer["name"] == "python"
    assert set(offer["parameters"]["properties"]) == {"code", "language", "files", "artifact_paths"}
    assert "numpy" in offer["description"]
    with pytest.raises(TypeError, match="policy"):
        GateCodeTool(gate, policy="none")


def test_plain_input_gives_plain_text(gate):
    assert GateCodeTool(gate).invoke("print(6 * 7)").endswith("42")


def test_cancelling_the_agent_stops_the_sandbox(daemon):
    gate = AsyncGate(daemon.url, minimum_isolation="container")
    agent = agent_of(GateCodeTool(gate, timeout_seconds=LONG_SECONDS), {"code": SLEEP})
    call = agent.ainvoke(QUESTION, THREAD)
    asyncio.run(assert_cancelling_stops_the_sandbox(call, daemon.process.pid))


def test_the_example(tmp_path):
    output = output_of_example("langchain_agent.py", tmp_path)
    assert "Refused (policy)" in output
    assert "The mean is 4." in output
