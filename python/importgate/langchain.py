"""A LangChain tool that runs code through a gate. docs/integrations/langchain.md is its manual."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from importgate._answers import result_text
from importgate._for_models import OnOutput, guarded, needs_extra
from importgate._gate import AsyncGate, Gate
from importgate._options import RunOptions
from importgate._result import Result

with needs_extra("langchain"):
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool, InjectedToolArg
    from pydantic import Field, PrivateAttr, create_model

    from importgate._code_tool import NAME, CodeTool
    from importgate._tool_arguments import RunArguments
    from importgate._tools_of_langchain import RUNTIME, Caller, ScriptTools

__all__ = ["GateCodeTool"]

_caller: ContextVar[Caller] = ContextVar("importgate_caller")


class GateCodeTool(BaseTool):
    """Scans each script, then refuses it or runs it in a fresh sandbox.

    A message's content is text for the model, and its artifact is the whole JSON result.
    """

    _tool: CodeTool = PrivateAttr()
    _tools: ScriptTools = PrivateAttr()
    _on_output: OnOutput | None = PrivateAttr()

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Iterable[BaseTool | Callable[..., object]] = (),
        middleware: Iterable[object] | None = None,
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        on_output: Callable[[str, str], object] | None = None,
        **fields: Any,
    ) -> None:
        """`files` go into every sandbox. `fields` are BaseTool's own, such as `name`.

        Scripts call `tools` as functions, which run in this process. If the agent has middleware
        for tool calls, give it as `middleware` too: until then, no script's call is made.
        Raises GateError if no daemon answers.
        """
        # BaseTool would pass over an unknown field, such as a policy that belongs on the gate.
        settable = BaseTool.model_fields.keys() - {"args_schema", "response_format"}
        if others := fields.keys() - settable:
            raise TypeError(f"GateCodeTool takes no {', '.join(sorted(others))}")
        options = RunOptions(
            files=files, timeout_seconds=timeout_seconds, memory_bytes=memory_bytes
        )
        script_tools = ScriptTools(tools, middleware)
        tool = CodeTool(gate, options, signatures=script_tools.signatures)
        arguments = _with_runtime(tool.arguments) if script_tools.signatures else tool.arguments
        usual: dict[str, Any] = {"name": NAME, "description": tool.description}
        super().__init__(
            args_schema=arguments, response_format="content_and_artifact", **usual | fields
        )
        self._tool, self._tools = tool, script_tools
        self._on_output = guarded("on_output", on_output)

    def run(self, *arguments: Any, **options: Any) -> Any:
        with self._called(arguments, options) as given:
            return _with_status(super().run(*given, **options))

    async def arun(self, *arguments: Any, **options: Any) -> Any:
        with self._called(arguments, options) as given:
            return _with_status(await super().arun(*given, **options))

    @contextmanager
    def _called(self, arguments: Sequence[Any], options: dict[str, Any]) -> Iterator[Sequence[Any]]:
        """Notes the caller, while its stack is still ours, and takes its runtime from the input."""
        tool_input = arguments[0] if arguments else options.pop("tool_input")
        token = _caller.set(self._find_caller(tool_input))
        if self._tools.signatures and isinstance(tool_input, dict):
            tool_input = {key: value for key, value in tool_input.items() if key != RUNTIME}
        try:
            yield [tool_input, *arguments[1:]]
        finally:
            _caller.reset(token)

    def _run(self, code: str, **others: Any) -> tuple[str, dict[str, Any]]:
        arguments = RunArguments(code=code, **others)
        functions = self._tools.functions(_caller.get(), is_async=False)
        return self._answer(arguments, self._tool.run(arguments, self._on_output, functions))

    async def _arun(self, code: str, **others: Any) -> tuple[str, dict[str, Any]]:
        arguments = RunArguments(code=code, **others)
        functions = self._tools.functions(_caller.get(), is_async=True)
        return self._answer(arguments, await self._tool.arun(arguments, self._on_output, functions))

    def _find_caller(self, tool_input: object) -> Caller:
        return self._tools.caller(tool_input)

    def _answer(self, arguments: RunArguments, result: Result) -> tuple[str, dict[str, Any]]:
        return result_text(result, self._tool.advice), result.to_json()


def _with_runtime(arguments: type[RunArguments]) -> type[RunArguments]:
    """A graph then hands over its state and store, which the script's tools may ask for."""
    field: dict[str, Any] = {RUNTIME: (Annotated[Any, InjectedToolArg], Field(None, exclude=True))}
    return create_model(arguments.__name__, __base__=arguments, **field)


def _with_status(answer: object) -> object:
    """A ToolException would mark the message too, but lose its artifact."""
    result = answer.artifact if isinstance(answer, ToolMessage) else None
    if isinstance(answer, ToolMessage) and result and result["status"] != "completed":
        answer.status = "error"
    return answer
