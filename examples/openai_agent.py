"""An agent whose model is refused, and then calls a tool from its script.

Needs the `openai-agents` extra, and no API key.
"""

from agents import Agent, RunConfig, Runner, ToolCallOutputItem, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from importgate import Gate
from importgate.openai_agents import GateCodeTool


@function_tool
def price(symbol: str) -> float:
    """The price of one share."""
    return {"ACME": 12.5, "INITECH": 30.0}[symbol]


def conclude(call):
    return [assistant_message(f"The total is {call.input[-1]['output'].splitlines()[-1]}.")]


# Stands in for a real model.
model = ScriptedModel(
    [
        [function_call("run_code", {"code": "import subprocess"}, call_id="1")],
        [function_call("run_code", {"code": "print(price('ACME') + price('INITECH'))"}, call_id="2")],
        ModelStep.respond(conclude),
    ]
)

with Gate(policy="agent") as gate:
    agent = Agent(name="Analyst", model=model, tools=[GateCodeTool(gate, tools=[price])])
    question = "What do one share of ACME and one of INITECH cost?"
    result = Runner.run_sync(agent, question, run_config=RunConfig(tracing_disabled=True))

for item in result.new_items:
    if isinstance(item, ToolCallOutputItem):
        print(item.output)
print(result.final_output)
