"""A deep agent whose model is refused, and then calls a tool from its script.

Needs the `deepagents` extra, and no API key.
"""

from deepagents import create_deep_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from importgate import Gate
from importgate.deepagents import GateCodeTool


def price(symbol: str) -> float:
    """The price of one share."""
    return {"ACME": 12.5, "INITECH": 30.0}[symbol]


class ScriptedModel(GenericFakeChatModel):
    """Stands in for a real model."""

    def bind_tools(self, tools, **_):
        return self


def replies():
    for turn, code in enumerate(["import subprocess", "print(price('ACME') + price('INITECH'))"]):
        yield AIMessage("", tool_calls=[{"name": "run_code", "args": {"code": code}, "id": str(turn)}])
    yield AIMessage(f"The total is {''.join(printed).strip()}.")


printed = []

with Gate(policy="agent") as gate:
    tool = GateCodeTool(gate, tools=[price], on_output=lambda _, text: printed.append(text))
    agent = create_deep_agent(ScriptedModel(messages=replies()), tools=[tool])
    question = "What do one share of ACME and one of INITECH cost?"
    for message in agent.invoke({"messages": [("user", question)]})["messages"]:
        print(f"{message.type}: {message.content or message.tool_calls[0]['args']}")
