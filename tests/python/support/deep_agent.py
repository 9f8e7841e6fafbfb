"""A deep agent, whose model makes the calls that a test wrote."""

from itertools import chain, repeat

from deepagents import create_deep_agent
from langchain_core.messages import AIMessage

from support.langchain_model import ScriptedModel


def model_of(*calls):
    """Each call is a tool's name and its arguments."""
    replies = [
        AIMessage("", tool_calls=[{"name": name, "args": given, "id": f"call-{number}"}])
        for number, (name, given) in enumerate(calls)
    ]
    # A long conversation is summarised by the same model.
    return ScriptedModel(messages=chain(replies, repeat("done")))


def agent_of(*calls, **options):
    return create_deep_agent(model_of(*calls), **options)


def tool_messages(state):
    return [message for message in state["messages"] if message.type == "tool"]
