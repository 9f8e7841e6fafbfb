"""Function tools that a script calls, in a real agent of the OpenAI Agents SDK."""

import asyncio
import json
import sys

import pytest
from agents import (
    AgentHooks,
    RunContextWrapper,
    RunHooks,
    Runner,
    RunState,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailTripwireTriggered,
    UserError,
    WebSearchTool,
    function_tool,
    tool_input_guardrail,
    tool_namespace,
    tool_output_guardrail,
)
from agents.mcp import MCPServerStdio
from agents.tool_context import ToolContext
from support import counter_server
from support.adapters import printed, script
from support.openai_agent import agent_of, outputs, run
from support.program import PATIENCE

from importgate.openai_agents import GateCodeTool


@function_tool
def price(context: RunContextWrapper[dict], symbol: str, count: int = 1, unit: str | None = None):
    """Looks up a price."""
    return {"total": context.context[symbol] * count, "unit": unit}


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund_with(paid):
    def refund(amount: int):
        paid.append(amount)
        return f"paid {amount}"

    return lambda **options: function_tool(refund, **options)


def lines_of(gate, tools, *calls, **options):
    result = run(agent_of([GateCodeTool(gate, tools=tools)], script(*calls)), **options)
    assert result.final_output == "done"
    return printed(outputs(result)[0].output)


def test_a_script_calls_a_tool_with_the_runs_context(gate):
    calls = "price('A')", "price('A', 3, unit='EUR')", "price()", "price('A', 'x')", "price('B')"
    one, three, missing, wrong, failed = lines_of(gate, [price], *calls, context={"A": 2})
    assert (one, three) == ("{'total': 2, 'unit': None}", "{'total': 6, 'unit': 'EUR'}")
    assert missing.startswith("TypeError") and "symbol" in missing
    # As from a model, the SDK keeps the exception's own text from the script.
    assert wrong == failed == "RuntimeError 'price(): An error occurred while running the tool.'"


def test_what_a_model_is_offered(gate):
    tool = GateCodeTool(gate, tools=[price], name="python")
    agent = agent_of([tool], ("python", "{not JSON"))
    assert "Invalid JSON" in outputs(run(agent))[0].output
    (offered,) = agent.model.first_call.tools
    code = offered.params_json_schema["properties"]["code"]["description"]
    assert "def price(symbol: str, count: int = 1, unit: str | None = None):" in code
    assert "numpy" in offered.description and len(offered.description) < 1024


def test_wrong_settings_raise_at_once(gate, refund_with):
    with pytest.raises(TypeError, match="policy"):
        GateCodeTool(gate, policy="none")
    with pytest.raises(TypeError, match="FunctionTool"):
        GateCodeTool(gate, tools=[WebSearchTool()])
    with pytest.raises(ValueError, match="allowed_callers"):
        GateCodeTool(gate, tools=[refund_with(allowed_callers=["direct"])])


def test_a_namespace_is_part_of_the_name(gate, refund_with):
    tools = tool_namespace(name="billing", description="Money.", tools=[refund_with()])
    assert lines_of(gate, tools, "billing_refund(1)") == ["paid 1"]


def test_a_call_that_needs_approval_is_not_made(gate, refund_with, paid):
    async def is_large(_context, arguments, _call_id):
        return arguments["amount"] > 10

    small, large = lines_of(gate, [refund_with(needs_approval=is_large)], "refund(5)", "refund(50)")
    assert (small, paid) == ("paid 5", [5])
    assert large.startswith("PermissionError") and "needs approval" in large


@pytest.mark.parametrize(
    ("decide", "expected", "amounts"),
    [
        (lambda state, item: state.approve(item), "needs approval", [2]),
        (lambda state, item: state.approve(item, always_approve=True), "paid 3", [2, 3]),
        (lambda state, item: state.reject(item, always_reject=True), "PermissionError", []),
    ],
)
def test_only_a_standing_decision_reaches_a_script(
    gate, refund_with, paid, decide, expected, amounts
):
    refund = refund_with(needs_approval=True)
    calls = script("refund(1)"), ("refund", {"amount": 2}), script("refund(3)")
    agent = agent_of([GateCodeTool(gate, tools=[refund]), refund], *calls)
    saved = json.dumps(run(agent).to_state().to_json())
    state = asyncio.run(RunState.from_json(agent, json.loads(saved)))
    (asked,) = state.get_interruptions()
    decide(state, asked)
    assert expected in outputs(run(agent, state))[-1].output
    assert paid == amounts


def test_approving_the_script_approves_none_of_its_calls(gate, refund_with, paid):
    tool = GateCodeTool(gate, tools=[refund_with(needs_approval=True)], needs_approval=True)
    agent = agent_of([tool], script("refund(1)"))
    state = run(agent).to_state()
    state.approve(*state.get_interruptions(), always_approve=True)
    assert "needs approval" in outputs(run(agent, state))[0].output
    assert paid == []


def test_an_agent_is_a_tool_unless_it_needs_approval(gate, refund_with, paid):
    clerk = agent_of([refund_with(needs_approval=True)], ("refund", {"amount": 1}))
    tools = [agent_of([]).as_tool("adviser", "Advises."), clerk.as_tool("clerk", "Pays.")]
    advice, payment = lines_of(gate, tools, "adviser('Well?')", "clerk('Pay')")
    assert (advice, paid) == ("done", [])
    assert "needs approval" in payment


@pytest.mark.anyio
@pytest.mark.parametrize(("asks", "expected"), [(False, "total"), (True, "needs approval")])
async def test_an_mcp_tool_meets_the_agents_approval_policy(gate, asks, expected):
    command = {"command": sys.executable, "args": [counter_server.__file__]}
    async with MCPServerStdio(command, client_session_timeout_seconds=PATIENCE) as server:
        tools = await agent_of([], mcp_servers=[server]).get_mcp_tools(RunContextWrapper(None))
        tool = GateCodeTool(gate, tools=tools)
        agent = agent_of([tool], script("add_up(2)"), mcp_config={"tool_needs_approval": asks})
        assert expected in outputs(await Runner.run(agent, "Add"))[0].output


def test_a_tool_is_enabled_or_not_at_each_call(gate, refund_with, paid):
    async def is_first(_context, agent):
        return agent.name == "analyst" and not paid

    assert lines_of(gate, [refund_with(is_enabled=is_first)], "refund(1)", "refund(2)") == [
        "paid 1",
        "PermissionError 'refund(): the tool is not enabled'",
    ]


def test_guardrails_see_each_call(gate, refund_with, paid):
    @tool_input_guardrail
    def not_one(data):
        if json.loads(data.context.tool_arguments)["amount"] == 1:
            return ToolGuardrailFunctionOutput.reject_content("not one")
        return ToolGuardrailFunctionOutput.allow()

    @tool_output_guardrail
    def secret(_data):
        return ToolGuardrailFunctionOutput.reject_content("secret")

    refund = refund_with(tool_input_guardrails=[not_one], tool_output_guardrails=[secret])
    result = run(agent_of([GateCodeTool(gate, tools=[refund])], script("refund(1)", "refund(2)")))
    assert printed(outputs(result)[0].output) == [
        "PermissionError 'refund(): not one'",
        "PermissionError 'refund(): secret'",
    ]
    assert paid == [2]
    assert len(result.tool_input_guardrail_results) == 2


def test_a_script_cannot_catch_a_tripwire(gate, refund_with, paid):
    trip = tool_input_guardrail(lambda _: ToolGuardrailFunctionOutput.raise_exception())
    tools = [refund_with(name_override="wire", tool_input_guardrails=[trip]), refund_with()]
    with pytest.raises(ToolInputGuardrailTripwireTriggered):
        lines_of(gate, tools, "wire(1)", "refund(2)")
    assert paid == []


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_runs_and_the_agents_hooks_see_each_call(gate, refund_with, is_streamed):
    seen = []

    class OfRun(RunHooks):
        async def on_tool_start(self, context, agent, tool):
            seen.append(f"start {tool.name}")

    class OfAgent(AgentHooks):
        async def on_tool_end(self, context, agent, tool, result):
            seen.append(f"end {tool.name}")

    async def stream():
        async for _ in Runner.run_streamed(agent, "Compute", hooks=OfRun()).stream_events():
            pass

    tool = GateCodeTool(gate, tools=[refund_with()])
    agent = agent_of([tool], script("refund(1)"), hooks=OfAgent())
    asyncio.run(stream()) if is_streamed else run(agent, hooks=OfRun())
    assert seen == ["start run_code", "start refund", "end refund", "end run_code"]


def test_a_hook_that_raises_ends_the_run(gate, refund_with, paid):
    class Veto(RunHooks):
        async def on_tool_start(self, context, agent, tool):
            if tool.name == "refund":
                raise LookupError("vetoed")

    with pytest.raises(UserError, match="vetoed") as raised:
        lines_of(gate, [refund_with()], "refund(1)", hooks=Veto())
    assert isinstance(raised.value.__cause__, LookupError) and paid == []


def test_outside_a_run_no_call_is_made(gate, refund_with, paid, caplog):
    arguments = json.dumps(script("refund(1)")[1])
    context = ToolContext(None, tool_name="run_code", tool_call_id="1", tool_arguments=arguments)
    tool = GateCodeTool(gate, tools=[refund_with()])
    assert "PermissionError" in asyncio.run(tool.on_invoke_tool(context, arguments))
    assert paid == [] and "refund() was not called" in caplog.text
