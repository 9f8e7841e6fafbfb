"""GateToolset: the scanned code tool."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolReturn
from pydantic_ai.tools import ToolSelector
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from importgate._answers import result_text
from importgate._code_tool import NAME, CodeTool
from importgate._for_models import guarded
from importgate._gate import AsyncGate, Gate
from importgate._options import RunOptions
from importgate._script_tools import signatures_text
from importgate._tool_arguments import inline_schema
from importgate.pydantic_ai._script_tools import MARK, ScriptCalls, callable_tools

# A failed validation would spend the tool's retries, by default one, and then end the run.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())


class GateToolset(AbstractToolset[Any]):
    """One tool, which scans each script, then refuses it or runs it in a fresh sandbox.

    A return part's content is text for the model, and its metadata is the whole JSON result.
    A failure of the gate itself raises GateRunError from the agent's run.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: ToolSelector[Any] = "all",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        on_output: Callable[[str, str], object] | None = None,
        name: str = NAME,
    ) -> None:
        """`files` go into every sandbox. `tools` selects the agent's tools that scripts may call.

        Raises GateError if no daemon answers.
        """
        options = RunOptions(
            files=files, timeout_seconds=timeout_seconds, memory_bytes=memory_bytes
        )
        self._tool = CodeTool(gate, options)
        self._selector = tools
        self._on_output = guarded("on_output", on_output)
        self._name = name

    @property
    def id(self) -> str:
        return self._name

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        definition = ToolDefinition(
            name=self._name,
            description=self._tool.description,
            parameters_json_schema=inline_schema(self._tool.arguments),
            metadata={MARK: self._name},
            # Scripts that could call tools run alone, as one of those tools may have to.
            sequential=self._selector not in ([], ()),
        )
        tool = ToolsetTool(
            toolset=self,
            tool_def=definition,
            max_retries=ctx.max_retries,
            args_validator=_ANY_OBJECT,
        )
        return {self._name: tool}

    async def get_instructions(self, ctx: RunContext[Any]) -> str | None:
        """The step's other tools are not yet known when this one's description is written."""
        for name, definition in ctx.tools.items():
            # A wrapper may have renamed the tool, or hidden it.
            is_ours = (definition.metadata or {}).get(MARK) == self._name
            if is_ours and ctx.is_tool_available(definition):
                signatures = await callable_tools(ctx, self._selector)
                text = signatures_text(signatures, javascript=True)
                return f"About the tool `{name}`: {text}" if signatures else None
        return None

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> ToolReturn[str]:
        functions = ScriptCalls(ctx).functions(await callable_tools(ctx, self._selector))
        result = await self._tool.answer(tool_args, self._on_output, functions)
        return ToolReturn(result_text(result, self._tool.advice), metadata=result.to_json())
