"""A CrewAI tool that runs code through a gate. docs/integrations/crewai.md is its manual."""

from __future__ import annotations

import contextvars
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from importgate._answers import result_dict
from importgate._for_models import OnOutput, OnResult, guarded, needs_extra
from importgate._functions import Functions
from importgate._gate import AsyncGate, Gate
from importgate._options import RunOptions
from importgate._result import Result

with needs_extra("crewai"):
    from crewai.hooks import (
        ToolCallHookContext,
        get_before_tool_call_hooks,
        register_before_tool_call_hook,
    )
    from crewai.tools import BaseTool
    from crewai.tools.structured_tool import CrewStructuredTool
    from pydantic import PrivateAttr

    from importgate._code_tool import FRESH_PURPOSE, NAME, CodeTool
    from importgate._tool_arguments import RunArguments
    from importgate._tools_of_crewai import ScriptTools

__all__ = ["GateCodeTool"]

_PURPOSE = f'{FRESH_PURPOSE} The answer is JSON, in which `ran` is true, false or "unknown".'
# Only a hook is told the agent, task and crew of a call, which the hooks of a script's calls need.
_coming_call: contextvars.ContextVar[ToolCallHookContext | None] = contextvars.ContextVar(
    "importgate_coming_call", default=None
)


class GateCodeTool(BaseTool):
    """Scans each script, then refuses it or runs it in a fresh sandbox.

    Every outcome is an answer, since CrewAI calls a tool that raises again.
    """

    _tool: CodeTool = PrivateAttr()
    _tools: ScriptTools = PrivateAttr()
    _on_result: OnResult | None = PrivateAttr()
    _on_output: OnOutput | None = PrivateAttr()

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Iterable[BaseTool] = (),
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        on_result: Callable[[Result], object] | None = None,
        on_output: Callable[[str, str], object] | None = None,
        **fields: Any,
    ) -> None:
        """`files` go into every sandbox, and `on_result` gets every whole result.

        Scripts call `tools` as functions, which run in this process.
        `fields` are BaseTool's own, such as `name`. Raises GateError if no daemon answers.
        """
        # BaseTool would pass over an unknown field, such as a policy that belongs on the gate.
        settable = BaseTool.model_fields.keys() - {"args_schema", "cache_function"}
        if others := fields.keys() - settable:
            raise TypeError(f"GateCodeTool takes no {', '.join(sorted(others))}")
        options = RunOptions(
            files=files, timeout_seconds=timeout_seconds, memory_bytes=memory_bytes
        )
        script_tools = ScriptTools(tools)
        tool = CodeTool(gate, options, _PURPOSE, signatures=script_tools.signatures)
        usual: dict[str, Any] = {"name": NAME, "description": tool.description}
        super().__init__(args_schema=tool.arguments, cache_function=_never, **usual | fields)
        self._tool, self._tools = tool, script_tools
        self._on_result = guarded("on_result", on_result)
        self._on_output = guarded("on_output", on_output)

    def to_structured_tool(self) -> CrewStructuredTool:
        # An agent calls this before each task, so the hook outlasts a clearing of all hooks.
        if _before_call not in get_before_tool_call_hooks():
            register_before_tool_call_hook(_before_call)
        return super().to_structured_tool()

    def _run(self, code: str, **others: Any) -> str:
        arguments = RunArguments(code=code, **others)
        return self._answer(self._tool.run(arguments, self._on_output, self._functions()))

    async def _arun(self, code: str, **others: Any) -> str:
        arguments = RunArguments(code=code, **others)
        return self._answer(await self._tool.arun(arguments, self._on_output, self._functions()))

    def _functions(self) -> Functions:
        # It is left set, since CrewAI may call again without running the hooks again.
        return self._tools.functions(_coming_call.get())

    def _answer(self, result: Result) -> str:
        if self._on_result is not None:
            self._on_result(result)
        return json.dumps(result_dict(result, self._tool.advice), ensure_ascii=False)


def _never(_arguments: object = None, _result: object = None) -> bool:
    return False


def _before_call(call: ToolCallHookContext) -> None:
    if isinstance(getattr(call.tool, "_original_tool", None), GateCodeTool):
        _coming_call.set(call)
        _evict(call)


def _evict(call: ToolCallHookContext) -> None:
    """`cache_function` governs only writes: an entry from elsewhere would stand in for a run."""
    cache = getattr(getattr(call.agent, "tools_handler", None), "cache", None)
    key = json.dumps(call.tool_input) if call.tool_input else ""
    if cache is not None and cache.read(call.tool_name, key) is not None:
        cache.add(call.tool_name, key, None)
