"""CrewAI's tools as a script's functions. Each call passes the hooks that a model's would."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from crewai.hooks import ToolCallHookContext
from crewai.hooks.tool_hooks import run_after_tool_call_hooks, run_before_tool_call_hooks
from crewai.tools import BaseTool
from crewai.tools.tool_failure import ToolFailure
from crewai.utilities.string_utils import sanitize_tool_name

from importgate._functions import Functions
from importgate._script_tools import Signature, expect_no_clash, plain_value


class ScriptTools:
    def __init__(self, tools: Iterable[BaseTool]) -> None:
        self._tools = {_signature(tool): tool for tool in tools}
        self.signatures = expect_no_clash(self._tools)

    def functions(self, outer: ToolCallHookContext | None) -> Functions:
        """`outer` is the call of the code tool, if an agent made it."""
        return {each.name: _function(each, tool, outer) for each, tool in self._tools.items()}


def _signature(tool: BaseTool) -> Signature:
    if not isinstance(tool, BaseTool):
        raise TypeError(f"each of tools must be a CrewAI BaseTool, not {type(tool).__name__}")
    returns = None
    if tool.result_schema is not None:
        returns = tool.result_schema.model_json_schema(by_alias=False, mode="serialization")
    # The name by which a model and a hook know it.
    name = sanitize_tool_name(tool.name)
    return Signature(name, tool.description, tool.args_schema.model_json_schema(), returns)


def _function(
    signature: Signature, tool: BaseTool, outer: ToolCallHookContext | None
) -> Callable[..., object]:
    name = signature.name
    agent, task, crew = (outer.agent, outer.task, outer.crew) if outer else (None, None, None)

    def function(*args: object, **kwargs: object) -> object:
        arguments = signature.bind(args, kwargs)
        call = ToolCallHookContext(
            signature.tool_name, arguments, tool.to_structured_tool(), agent, task, crew
        )
        value: object
        try:
            if run_before_tool_call_hooks(call):
                raise PermissionError(f"{name}() was not called: a hook blocked it")
            value = tool.run(**arguments)
        except Exception as error:
            value, text = error, str(error)
        else:
            text = tool.format_output_for_agent(value)
        call.tool_result, call.raw_tool_result = text, value
        # A hook that rewrites the text may be hiding something, so the value must not get past it.
        rewritten = run_after_tool_call_hooks(call)
        is_rewritten = rewritten not in (None, text)
        if isinstance(value, Exception) and not is_rewritten:
            raise value
        if isinstance(value, Exception | ToolFailure):
            raise RuntimeError(rewritten or text)
        return rewritten if is_rewritten else plain_value(name, value)

    return function
