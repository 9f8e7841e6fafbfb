"""Function tools as a script's functions. The SDK's own executor makes each call.

So approvals, guardrails, hooks, timeouts and traces apply as they do to a model's call. The SDK
has no public way to do this, and tells a tool nothing of the run's hooks: they are taken from the
executor that is calling the code tool. That is why the extra allows only one minor version.
"""

from __future__ import annotations

import asyncio
import functools
import inspect
import json
import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from agents import FunctionTool, FunctionToolResult, ToolApprovalItem, default_tool_error_function
from agents.mcp import MCPUtil
from agents.run_internal.run_steps import ToolRunFunction
from agents.run_internal.tool_execution import (
    _FunctionToolBatchExecutor,  # noqa: PLC2701
    execute_function_tool_calls,
)
from openai.types.responses import ResponseFunctionToolCall

from importgate._call_stack import calling_instance
from importgate._functions import Functions
from importgate._script_tools import (
    EndsAgentRun,
    Signature,
    expect_no_clash,
    needs_approval,
    plain_value,
)

_UNSEEN = "was not called: only a Runner's own call of the code tool shows which checks it needs"


class ScriptTools:
    def __init__(self, tools: Iterable[FunctionTool]) -> None:
        self._tools = {_signature(tool): tool for tool in tools}
        self.signatures = expect_no_clash(self._tools)

    def functions(self) -> Functions:
        """For one script. Call it on the stack on which the code tool was invoked."""
        calls = _Calls(calling_instance(_FunctionToolBatchExecutor))
        return {
            signature.name: functools.partial(calls.call, signature, tool)
            for signature, tool in self._tools.items()
        }


class _Calls:
    """The calls of one script. They take turns, which keeps them within the run's concurrency."""

    def __init__(self, executor: _FunctionToolBatchExecutor | None) -> None:
        self._executor = executor
        self._turn = asyncio.Lock()

    async def call(
        self, signature: Signature, tool: FunctionTool, /, *args: object, **kwargs: object
    ) -> object:
        name, executor = signature.name, self._executor
        if executor is None:
            logging.getLogger("importgate").error("%s() %s", name, _UNSEEN)
            raise PermissionError(f"{name}() {_UNSEEN}")
        nulls = dict.fromkeys(_nullable(tool.params_json_schema))
        arguments = json.dumps(nulls | signature.bind(args, kwargs))
        try:
            async with self._turn:
                outcome = await _execute(executor, name, tool, arguments)
        except Exception as error:
            raise EndsAgentRun(error) from None
        if isinstance(outcome, Exception):
            raise outcome
        return plain_value(name, outcome.output)


async def _execute(
    executor: _FunctionToolBatchExecutor, name: str, tool: FunctionTool, arguments: str
) -> FunctionToolResult | Exception:
    """An exception that it returns is for the script. One that it raises is for the run."""
    agent, context = executor.public_agent, executor.context_wrapper
    is_enabled = tool.is_enabled(context, agent) if callable(tool.is_enabled) else tool.is_enabled
    if not (await is_enabled if inspect.isawaitable(is_enabled) else is_enabled):
        return PermissionError(f"{name}(): the tool is not enabled")
    # The agent may have its own approval policy for the tools of MCP servers.
    bound = MCPUtil._apply_agent_approval_policy(tool, agent)  # noqa: SLF001
    assert isinstance(bound, FunctionTool)
    call = ResponseFunctionToolCall(
        type="function_call",
        call_id=f"script_{os.urandom(12).hex()}",
        name=tool.name,
        namespace=tool.qualified_name.removesuffix(tool.name).removesuffix(".") or None,
        arguments=arguments,
    )
    (result,), on_input, on_output = await execute_function_tool_calls(
        bindings=executor.bindings,
        tool_runs=[ToolRunFunction(tool_call=call, function_tool=bound)],
        hooks=executor.hooks,
        context_wrapper=context,
        config=executor.config,
    )
    executor.tool_input_guardrail_results += on_input
    executor.tool_output_guardrail_results += on_output
    verdicts = [each.output for each in on_input] + [each.output for each in on_output]
    is_rejected = any(each.behavior["type"] != "allow" for each in verdicts)
    if isinstance(result.run_item, ToolApprovalItem) or result.interruptions:
        return needs_approval(name)
    # A rejection comes back as the call's output, and a script must not take it for a value.
    record = context._tool_invocations.get(call.call_id)  # noqa: SLF001
    if is_rejected or record is None or not record.executed:
        return PermissionError(f"{name}(): {result.output}")
    failure = default_tool_error_function(context, Exception())
    if isinstance(result.output, str) and result.output == failure:
        return RuntimeError(f"{name}(): {failure}")
    return result


def _signature(tool: FunctionTool) -> Signature:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"each of tools must be a FunctionTool, not {type(tool).__name__}")
    if "programmatic" not in (tool.allowed_callers or ["programmatic"]):
        raise ValueError(f"the allowed_callers of {tool.name!r} leave out programs")
    schema = tool.params_json_schema
    nullable = _nullable(schema)
    properties = {
        key: {**each, "default": None} if key in nullable else each
        for key, each in schema.get("properties", {}).items()
    }
    # A strict schema requires every parameter, even one that has a default.
    required = [key for key in schema.get("required", ()) if not _has_default(properties.get(key))]
    arguments = {**schema, "properties": properties, "required": required}
    return Signature(tool.qualified_name, tool.description, arguments, tool.output_json_schema)


def _nullable(schema: Mapping[str, Any]) -> list[str]:
    """The required parameters that take null. A strict schema drops a default of None."""
    return [
        key
        for key, each in schema.get("properties", {}).items()
        if key in schema.get("required", ())
        and isinstance(each, Mapping)
        and {"type": "null"} in each.get("anyOf", ())
        and "default" not in each
    ]


def _has_default(schema: object) -> bool:
    return isinstance(schema, Mapping) and "default" in schema
