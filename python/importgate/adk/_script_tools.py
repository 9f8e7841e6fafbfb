"""ADK's tools as a script's functions. ADK makes each call, with its callbacks and plugins."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from google.adk.agents import Context, InvocationContext
from google.adk.auth.credential_manager import CredentialManager
from google.adk.events import EventActions
from google.adk.flows.llm_flows.functions import (
    generate_client_function_call_id,
    handle_function_call_list_async,
)
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin, PluginManager
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.function_tool import FunctionTool
from google.genai import types

from importgate._script_tools import (
    Signature,
    expect_no_clash,
    needs_approval,
    plain_value,
    signatures_text,
)

AnyTool = Callable[..., object] | BaseTool | BaseToolset
OnActions = Callable[[EventActions], Awaitable[None]]
AsyncFunction = Callable[..., Coroutine[Any, Any, object]]

_ANSWERS_LATER = "it is long-running, and a script cannot wait for its later answer"
_MAY_PAUSE = "ADK runs a generator as a workflow node, which may pause, and a script cannot"
_NOT_A_FUNCTION = "it is not a function that this process can call"

_log = logging.getLogger("importgate.adk")


def checked_tools(tools: Iterable[AnyTool]) -> tuple[BaseTool | BaseToolset, ...]:
    """Raises now for what could never be called. A toolset's tools are known only later."""
    checked = tuple(map(_as_tool, tools))
    single = [tool for tool in checked if isinstance(tool, BaseTool)]
    for tool in single:
        request = LlmRequest()
        request.append_tools([tool])
        if reason := _unusable(tool, request):
            raise ValueError(f"a script cannot call {tool.name!r}: {reason}. Give it to the agent")
    expect_no_clash(Signature(tool.name, "", {}) for tool in single)
    return checked


@dataclass(frozen=True)
class ScriptTools:
    """The tools that one invocation has."""

    tools: Mapping[Signature, BaseTool]
    text: str

    @classmethod
    async def of(cls, given: Sequence[AnyTool], context: Context) -> ScriptTools:
        # Each tool describes itself here as it would to a model, which fences an MCP server's text.
        request = LlmRequest()
        tools: dict[Signature, BaseTool] = {}
        left_out: list[str] = []
        for each in map(_as_tool, given):
            try:
                found = await _tools_in(each, context, request)
            except Exception as error:
                # As ADK does, the agent goes on without them.
                _log.error("scripts lack the tools of a %s: %r", type(each).__name__, error)
                left_out.append(f"the tools of a {type(each).__name__} that could not be loaded")
                continue
            for tool in found:
                request.config.tools, request.tools_dict = None, {}
                await tool.process_llm_request(tool_context=context, llm_request=request)
                if reason := _unusable(tool, request):
                    _log.warning("a script cannot call %r: %s", tool.name, reason)
                    left_out.append(tool.name)
                else:
                    tools[_signature(tool, _declarations(request)[tool.name])] = tool
        parts = [signatures_text(expect_no_clash(tools)), request.config.system_instruction]
        if left_out:
            parts.append(f"The code cannot call: {', '.join(left_out)}.")
        return cls(tools, "\n\n".join(str(part) for part in parts if part))

    def functions(
        self, invocation: InvocationContext, on_actions: OnActions
    ) -> dict[str, AsyncFunction]:
        """They belong on the invocation's loop. `on_actions` gets what each call changed."""
        return {
            signature.name: _function(signature, tool, invocation, on_actions)
            for signature, tool in self.tools.items()
        }


async def merge_into(context: Context, actions: EventActions) -> None:
    """The event of the tool that ran the script then carries these too."""
    outer = context.actions
    context.state.update(actions.state_delta)
    outer.artifact_delta.update(actions.artifact_delta)
    if actions.render_ui_widgets:
        outer.render_ui_widgets = [*(outer.render_ui_widgets or ()), *actions.render_ui_widgets]
    for name in "transfer_to_agent", "transfer_reason", "escalate", "route":
        if getattr(actions, name) is not None:
            setattr(outer, name, getattr(actions, name))
    # On its own it would end the turn before the model had seen the script's result.
    if actions.escalate and actions.skip_summarization:
        outer.skip_summarization = True


def _function(
    signature: Signature, tool: BaseTool, invocation: InvocationContext, on_actions: OnActions
) -> AsyncFunction:
    name = signature.name

    async def function(*args: object, **kwargs: object) -> object:
        call_id = generate_client_function_call_id()
        call = types.FunctionCall(id=call_id, name=tool.name, args=signature.bind(args, kwargs))
        watcher = _Watcher(call_id)
        plugins = PluginManager([watcher, *invocation.plugin_manager.plugins])
        watched = invocation.model_copy(update={"plugin_manager": plugins})
        # No confirmation is passed on: one for the code tool is not one for this call.
        event = await handle_function_call_list_async(watched, [call], {tool.name: tool})
        if event is None:
            raise RuntimeError(f"{name}() gave no answer. Call it as a tool of its own")
        await on_actions(event.actions)
        if event.actions.requested_tool_confirmations:
            raise needs_approval(name, "the user's confirmation")
        if event.actions.requested_auth_configs:
            raise needs_approval(name, "the user to sign in")
        answer = event.get_function_responses()[0]
        value: Any = answer.response or {}
        if answer.parts:
            value = value | {"media": [part.model_dump(exclude_none=True) for part in answer.parts]}
        is_wrapped = watcher.is_wrapped and value.keys() == {"result"}
        return plain_value(name, value["result"] if is_wrapped else value)

    return function


class _Watcher(BasePlugin):
    """ADK puts any value but a dict under "result". Only a callback sees whether it had to."""

    def __init__(self, call_id: str) -> None:
        super().__init__(f"importgate-{call_id}")
        self.is_wrapped = False
        self._call_id = call_id

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, result: object
    ) -> None:
        if tool_context.function_call_id == self._call_id:
            self.is_wrapped = not isinstance(result, dict)


def _as_tool(tool: AnyTool) -> BaseTool | BaseToolset:
    if isinstance(tool, BaseTool | BaseToolset):
        return tool
    if not callable(tool):
        kind = type(tool).__name__
        raise TypeError(f"each of tools must be a function, a tool or a toolset, not {kind}")
    return FunctionTool(tool)


async def _tools_in(
    given: BaseTool | BaseToolset, context: Context, request: LlmRequest
) -> list[BaseTool]:
    if isinstance(given, BaseTool):
        return [given]
    # ADK does this only for the agent's own toolsets.
    if auth := given.get_auth_config():
        manager = CredentialManager(auth.model_copy(deep=True))
        credential = await manager.get_auth_credential(context)
        if credential is None or auth.credential_key is None:
            raise PermissionError("the user must sign in first")
        context.get_invocation_context().credential_by_key[auth.credential_key] = credential
    await given.process_llm_request(tool_context=context, llm_request=request)
    return await given.get_tools_with_prefix(context)


def _declarations(request: LlmRequest) -> dict[str | None, types.FunctionDeclaration]:
    groups = (getattr(each, "function_declarations", None) for each in request.config.tools or ())
    return {each.name: each for group in groups for each in group or ()}


def _unusable(tool: BaseTool, request: LlmRequest) -> str | None:
    if tool.is_long_running:
        return _ANSWERS_LATER
    function = tool.func if isinstance(tool, FunctionTool) else None
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return _MAY_PAUSE
    return None if tool.name in _declarations(request) else _NOT_A_FUNCTION


def _signature(tool: BaseTool, declared: types.FunctionDeclaration) -> Signature:
    arguments = declared.parameters_json_schema or _json_schema(declared.parameters)
    returns = None
    # An MCP tool declares only the schema of one part of its answer.
    if isinstance(tool, FunctionTool):
        returns = declared.response_json_schema or _json_schema(declared.response)
    return Signature(tool.name, declared.description or "", arguments, returns)


def _json_schema(schema: types.Schema | None) -> dict[str, Any]:
    if schema is None:
        return {}
    return schema.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
