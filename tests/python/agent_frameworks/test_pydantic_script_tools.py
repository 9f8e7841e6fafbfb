"""An agent's tools that a script calls, in a real agent of Pydantic AI."""

import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolDenied,
    ToolReturn,
    UsageLimitExceeded,
    UsageLimits,
)
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls, PrepareTools
from pydantic_ai.exceptions import CallDeferred, SkipToolExecution
from support.adapters import printed, script
from support.pydantic_agent import agent_of, returns

from importgate.pydantic_ai import GateToolset


class Quote(BaseModel):
    total: int


def price(context: RunContext[dict], symbol: str, count: int = 1) -> Quote:
    """Looks up a price."""
    if symbol not in context.deps:
        raise ModelRetry("no such symbol")
    return Quote(total=context.deps[symbol] * count)


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund(paid):
    async def refund(amount: int):
        paid.append(amount)
        return ToolReturn(f"paid {amount}", metadata="for the application")

    return refund


def run(agent, prompt="Compute", **options):
    return asyncio.run(agent.run(prompt, **options))


def lines_of(gate, *calls, toolsets=(), deps=None, usage_limits=None, **options):
    agent = agent_of(script(*calls), toolsets=[GateToolset(gate), *toolsets], **options)
    (answer,) = returns(run(agent, deps=deps, usage_limits=usage_limits))
    return printed(answer.content)


def test_a_script_calls_the_agents_tools_with_its_deps(gate):
    calls = "price('B')", "price('B')", "price('A', 'x')", "price('A', count=3)", "run_code('1')"
    first, second, wrong, right, itself = lines_of(gate, *calls, tools=[price], deps={"A": 2})
    assert first == second == "ModelRetry 'no such symbol'"
    assert wrong.startswith("ValueError 'price(): count: ")
    assert right == "{'total': 6}"
    assert itself.startswith("NameError")


def test_the_model_is_told_of_the_selected_tools(gate, refund):
    offers = []
    toolset = GateToolset(gate, tools=["price"]).prefixed("my")
    call = "my_run_code", script("refund(1)")[1]
    agent = agent_of(call, offers=offers, tools=[price, refund], toolsets=[toolset])
    assert "NameError" in returns(run(agent))[0].content
    assert "`my_run_code`" in offers[0].instructions
    assert "def price(symbol: str, count: int = 1) -> dict:" in offers[0].instructions
    assert "refund" not in offers[0].instructions
    assert "numpy" in offers[0].function_tools[-1].description


def test_a_tool_that_the_model_cannot_call_is_no_function(gate, refund):
    async def without_hidden(_context, definitions):
        return [each for each in definitions if each.name != "hidden"]

    offers = []
    tools = [
        Tool(refund, name="unprepared", prepare=lambda *_: None),
        Tool(refund, name="hidden"),
        Tool(refund, name="undiscovered", defer_loading=True),
    ]
    calls = [f"{name}(1)" for name in ("unprepared", "hidden", "undiscovered", "search_tools")]
    capabilities = [PrepareTools(without_hidden)]
    lines = lines_of(gate, *calls, tools=tools, capabilities=capabilities, offers=offers)
    assert [line.split()[0] for line in lines] == ["NameError"] * 4
    assert "def " not in (offers[0].instructions or "")


def test_a_call_that_would_pause_the_run_is_not_made(gate, refund, paid):
    def ask_elsewhere():
        raise CallDeferred

    large = FunctionToolset([refund]).approval_required(lambda _c, _t, given: given["amount"] > 10)
    tools = [Tool(refund, name="wire", requires_approval=True), ask_elsewhere]
    calls = "refund(5)", "refund(50)", "wire(1)", "ask_elsewhere()"
    small, *others = lines_of(gate, *calls, tools=tools, toolsets=[large])
    assert (small, paid) == ("paid 5", [5])
    assert [line.split()[0] for line in others] == ["PermissionError"] * 3


def test_a_handler_approves_or_denies_a_call(gate, refund, paid):
    def decide(_context, requests):
        (call,) = requests.approvals
        decision = call.args["amount"] < 10 or ToolDenied("too much")
        return DeferredToolResults(approvals={call.tool_call_id: decision})

    tools, handler = [Tool(refund, requires_approval=True)], HandleDeferredToolCalls(decide)
    assert lines_of(gate, "refund(5)", "refund(50)", tools=tools, capabilities=[handler]) == [
        "paid 5",
        "PermissionError 'refund() was not called: too much'",
    ]
    assert paid == [5]


def test_approving_the_script_approves_none_of_its_calls(gate, refund, paid):
    agent = agent_of(
        script("refund(1)"),
        tools=[Tool(refund, requires_approval=True)],
        toolsets=[GateToolset(gate).approval_required()],
        output_type=[str, DeferredToolRequests],
    )
    paused = run(agent)
    approval = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    history = paused.all_messages()
    result = run(agent, None, message_history=history, deferred_tool_results=approval)
    assert "needs approval" in returns(result)[0].content
    assert paid == []


def test_hooks_see_each_call_and_one_that_raises_ends_the_run(gate, refund, paid):
    class Guard(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            if args.get("amount") == 2:
                raise SkipToolExecution("skipped")
            if args.get("amount") == 3:
                raise LookupError("vetoed")
            return args

        async def after_tool_execute(self, ctx, *, call, tool_def, args, result):
            return "redacted" if tool_def.name == "refund" else result

    options = {"tools": [refund], "capabilities": [Guard()]}
    assert lines_of(gate, "refund(1)", "refund(2)", **options) == ["redacted", "skipped"]
    with pytest.raises(LookupError, match="vetoed"):
        lines_of(gate, "refund(3)", "refund(4)", **options)
    assert paid == [1]


def test_a_scripts_calls_count_against_the_usage_limit(gate, refund, paid):
    options = {"tools": [refund], "usage_limits": UsageLimits(tool_calls_limit=3)}
    assert lines_of(gate, "refund(1)", "refund(2)", **options) == ["paid 1", "paid 2"]
    with pytest.raises(UsageLimitExceeded):
        lines_of(gate, "refund(3)", "refund(4)", "refund(5)", **options)
    assert paid == [1, 2, 3, 4]


def test_a_scripts_calls_take_turns_within_its_own_slot(gate):
    running = []

    async def count(number: int):
        running.append(number)
        await asyncio.sleep(0.01)
        together = len(running)
        running.remove(number)
        return together

    code = "console.log(await Promise.all([1, 2, 3].map((n) => count(n))))"
    call = "run_code", {"code": code, "language": "javascript"}
    agent = agent_of(call, tools=[count], toolsets=[GateToolset(gate)], max_tool_concurrency=1)
    assert printed(returns(run(agent))[0].content) == ["[ 1, 1, 1 ]"]
