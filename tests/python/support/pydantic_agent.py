"""An agent of Pydantic AI, whose model makes the calls that a test wrote."""

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


def model_of(*calls, offers=None):
    """Each call is a tool's name and its arguments. `offers` collects what each step was told."""
    parts = (ToolCallPart(*call) for call in calls)

    async def reply(_messages, offer):
        if offers is not None:
            offers.append(offer)
        return ModelResponse([next(parts, TextPart("done"))])

    return FunctionModel(reply)


def agent_of(*calls, offers=None, **options):
    return Agent(model_of(*calls, offers=offers), **options)


def returns(result):
    parts = (part for message in result.new_messages() for part in message.parts)
    return [part for part in parts if isinstance(part, ToolReturnPart)]
