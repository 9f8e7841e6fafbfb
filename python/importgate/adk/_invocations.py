"""What the adapters read from an ADK invocation, and the settings that they refuse in it."""

from __future__ import annotations

import threading

from google.adk.agents import Context, InvocationContext
from google.adk.models.llm_request import LlmRequest


class Aborted(threading.Event):
    """Set once ADK gives up on the invocation, which it announces to nobody."""

    def __init__(self, invocation: InvocationContext) -> None:
        super().__init__()
        self._invocation = invocation

    def is_set(self) -> bool:
        return self._invocation.is_aborted


def outermost(invocation: InvocationContext) -> InvocationContext:
    """The application's own invocation: AgentTool nests a runner with a throw-away session."""
    while isinstance(caller := getattr(invocation.artifact_service, "tool_context", None), Context):
        invocation = caller.get_invocation_context()
    return invocation


def conversation_of(invocation: InvocationContext) -> tuple[str, str, str]:
    """A session's id alone is unique only for one user of one app."""
    session = invocation.session
    return session.app_name, session.user_id, session.id


def saves_artifacts(invocation: InvocationContext) -> bool:
    return outermost(invocation).artifact_service is not None


def refuse_cfc(invocation: InvocationContext) -> None:
    config = outermost(invocation).run_config
    if config is not None and config.support_cfc:
        raise ValueError(
            "support_cfc=True gives the root agent Gemini's built-in code execution, "
            "which goes around the gate: turn it off"
        )


def refuse_ways_around(invocation: InvocationContext, request: LlmRequest | None = None) -> None:
    """For an agent that uses the gate. Raises if it could run code elsewhere too."""
    # That module imports this one.
    from importgate.adk._executor import GateCodeExecutor

    refuse_cfc(invocation)
    executor = getattr(invocation.agent, "code_executor", None)
    if executor is not None and not isinstance(executor, GateCodeExecutor):
        raise ValueError(
            f"the agent's code_executor, a {type(executor).__name__}, goes around the gate: "
            "remove it, or use GateCodeExecutor"
        )
    tools = request.config.tools if request is not None and request.config else None
    if any(getattr(tool, "code_execution", None) is not None for tool in tools or ()):
        raise ValueError(
            "the model is offered Gemini's code_execution tool, which goes around the gate: "
            "remove it"
        )
