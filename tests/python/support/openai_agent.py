"""An agent of the OpenAI Agents SDK, whose model makes the calls that a test wrote."""

import asyncio

from agents import Agent, Runner, ToolCallOutputItem, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

set_tracing_disabled(True)


def model_of(*calls):
    """Each call is a tool's name and its arguments, or an output item."""
    items = [
        function_call(*call, call_id=f"call-{number}") if isinstance(call, tuple) else call
        for number, call in enumerate(calls)
    ]
    return ScriptedModel([*([item] for item in items), [assistant_message("done")]])


def agent_of(tools, *calls, **fields):
    return Agent(name="analyst", model=model_of(*calls), tools=tools, **fields)


def run(agent, start="Compute", **options):
    return asyncio.run(Runner.run(agent, start, max_turns=20, **options))


def outputs(result):
    return [item for item in result.new_items if isinstance(item, ToolCallOutputItem)]
