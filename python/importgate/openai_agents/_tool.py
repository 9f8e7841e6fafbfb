"""GateCodeTool: the scanned code tool."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from agents import FunctionTool
from agents.tool import FunctionToolCustomDataContext
from agents.tool_context import ToolContext

from importgate._answers import result_text
from importgate._code_tool import NAME, CodeTool
from importgate._for_models import guarded
from importgate._gate import AsyncGate, Gate
from importgate._options import RunOptions
from importgate._result import Result
from importgate._tool_arguments import inline_schema
from importgate.openai_agents._faults import faults_kept_whole
from importgate.openai_agents._script_tools import ScriptTools


class GateCodeTool(FunctionTool):
    """Scans each script, then refuses it or runs it in a fresh sandbox.

    An output item's `output` is text for the model, and its `custom_data` is the whole JSON result.
    A failure of the gate itself raises GateRunError from the agent's run.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Iterable[FunctionTool] = (),
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        on_output: Callable[[str, str], object] | None = None,
        **fields: Any,
    ) -> None:
        """`files` go into every sandbox. `fields` are FunctionTool's own, such as `needs_approval`.

        Scripts call `tools` as functions, which run in this process.
        Raises GateError if no daemon answers.
        """
        options = RunOptions(
            files=files, timeout_seconds=timeout_seconds, memory_bytes=memory_bytes
        )
        self._script_tools = ScriptTools(tools)
        self._tool = CodeTool(gate, options, signatures=self._script_tools.signatures)
        self._on_output = guarded("on_output", on_output)
        self._results: WeakKeyDictionary[ToolContext[Any], Result] = WeakKeyDictionary()
        usual: dict[str, Any] = {"name": NAME, "description": self._tool.description}
        super().__init__(
            params_json_schema=inline_schema(self._tool.arguments),
            # A strict schema would have the model write every optional argument.
            strict_json_schema=False,
            on_invoke_tool=self._invoke,
            custom_data_extractor=self._whole_result,
            **usual | fields,
        )

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> str:
        functions = self._script_tools.functions()
        with faults_kept_whole():
            result = await self._tool.answer(arguments, self._on_output, functions)
        self._results[context] = result
        return result_text(result, self._tool.advice)

    def _whole_result(self, call: FunctionToolCustomDataContext) -> dict[str, Any] | None:
        result = self._results.pop(call.tool_context, None)
        return None if result is None else result.to_json()
