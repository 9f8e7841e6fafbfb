"""Tools that a script calls, in a real deep agent."""

import asyncio

import pytest
from langchain.agents.middleware import AgentMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from support.adapters import printed, script
from support.deep_agent import agent_of, model_of, tool_messages
from support.langchain_model import QUESTION

from importgate.deepagents import GateCodeTool


def price(symbol: str, runtime: ToolRuntime[dict]):
    """Looks up a price."""
    return {"price": runtime.context[symbol]}


def rows():
    """More than deepagents would show a model."""
    return ["row"] * 50_000


@pytest.fixture
def paid():
    return []


@pytest.fixture
def tool(gate, paid):
    def refund(amount: int):
        """Pays."""
        paid.append(amount)
        return f"paid {amount}"

    return GateCodeTool(gate, tools=[price, rows, refund])


@pytest.fixture(params=["invoke", "ainvoke"])
def lines_of(request):
    def lines(agent, **options):
        state = getattr(agent, request.param)(QUESTION, **options)
        state = asyncio.run(state) if request.param == "ainvoke" else state
        return printed(tool_messages(state)[0].content)

    return lines


def test_a_script_gets_whole_values_and_the_runs_context(tool, lines_of):
    agent = agent_of(script("price('A')", "len(rows())"), tools=[tool])
    assert lines_of(agent, context={"A": 2}) == ["{'price': 2}", "50000"]


def test_a_call_that_interrupt_on_names_is_not_made(tool, lines_of, paid):
    review = {
        "allowed_decisions": ["approve"],
        "when": lambda request: request.tool_call["args"]["amount"] > 10,
    }
    call = script("refund(5)", "refund(50)")
    small, large = lines_of(agent_of(call, tools=[tool], interrupt_on={"refund": review}))
    assert (small, paid) == ("paid 5", [5])
    assert large.startswith("PermissionError") and "needs approval" in large


def test_each_middleware_sees_each_call_in_order(tool, lines_of, paid):
    seen = []

    class Outer(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            return self.refusal(request.tool_call) or handler(request)

        async def awrap_tool_call(self, request, handler):
            return self.refusal(request.tool_call) or await handler(request)

        def refusal(self, call):
            seen.append((self.name, call["name"]))
            if (self.name, call["name"]) == ("Inner", "refund"):
                return ToolMessage("no refunds", tool_call_id=call["id"], status="error")

    class Inner(Outer):
        pass

    agent = agent_of(script("refund(1)"), tools=[tool], middleware=[Outer(), Inner()])
    assert (lines_of(agent), paid) == (["ToolException 'no refunds'"], [])
    assert seen[2:] == [("Outer", "refund"), ("Inner", "refund")]


def test_approving_the_script_approves_none_of_its_calls(tool, paid):
    thread = {"configurable": {"thread_id": "1"}}
    agent = agent_of(
        script("refund(1)"),
        tools=[tool],
        interrupt_on={"run_code": True, "refund": True},
        checkpointer=InMemorySaver(),
    )
    assert "__interrupt__" in agent.invoke(QUESTION, thread)
    state = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    assert "needs approval" in tool_messages(state)[0].content
    assert paid == []


def test_a_subagents_script_meets_the_subagents_rules(tool, paid):
    clerk = {
        "name": "clerk",
        "description": "Pays.",
        "system_prompt": "Pay.",
        "model": model_of(script("refund(2)")),
        "interrupt_on": {"refund": True},
    }
    delegation = "task", {"description": "Pay", "subagent_type": "clerk"}
    agent_of(script("refund(1)"), delegation, tools=[tool], subagents=[clerk]).invoke(QUESTION)
    assert next(clerk["model"].messages) == "done"
    assert paid == [1]


def test_under_a_wrapper_that_is_not_recognised_no_call_is_made(tool, paid, caplog):
    node = ToolNode([tool], wrap_tool_call=lambda request, handler: handler(request))
    graph = StateGraph(MessagesState).add_node("tools", node).set_entry_point("tools").compile()
    state = graph.invoke({"messages": [model_of(script("refund(1)")).invoke("Pay")]})
    assert "PermissionError" in tool_messages(state)[0].content
    assert paid == [] and "cannot be found" in caplog.text
