"""An agent whose model is refused, and then calls a tool from its script.

Needs the `pydantic-ai` extra, and no API key.
"""

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from importgate import Gate
from importgate.pydantic_ai import GateToolset


def price(symbol: str) -> float:
    """The price of one share."""
    return {"ACME": 12.5, "INITECH": 30.0}[symbol]


def reply(messages, _):
    """Stands in for a real model."""
    heard = messages[-1].parts[-1].content
    print(heard)
    if len(messages) == 1:
        part = ToolCallPart("run_code", {"code": "import subprocess"})
    elif heard.startswith("Refused"):
        part = ToolCallPart("run_code", {"code": "print(price('ACME') + price('INITECH'))"})
    else:
        part = TextPart(f"The total is {heard.splitlines()[-1]}.")
    return ModelResponse([part])


with Gate(policy="agent") as gate:
    agent = Agent(FunctionModel(reply), tools=[price], toolsets=[GateToolset(gate)])
    print(agent.run_sync("What do one share of ACME and one of INITECH cost?").output)
