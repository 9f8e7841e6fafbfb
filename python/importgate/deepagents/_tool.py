"""GateCodeTool: LangChain's code tool, for an agent that puts its own middleware together."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from langchain_core.tools import BaseTool

from importgate._gate import AsyncGate, Gate
from importgate._result import Result
from importgate._tool_arguments import RunArguments
from importgate._tools_of_langchain import Caller
from importgate.deepagents._middleware import calling_agents_middleware
from importgate.langchain import GateCodeTool as LangChainCodeTool

_UNSEEN = "was not called: the agent's middleware, which may have to approve it, cannot be found"


class GateCodeTool(LangChainCodeTool):
    """Scans each script, then refuses it or runs it in a fresh sandbox.

    A failure of the gate itself raises GateRunError from the agent's run.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Iterable[BaseTool | Callable[..., object]] = (),
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        on_output: Callable[[str, str], object] | None = None,
        **fields: Any,
    ) -> None:
        """`files` go into every sandbox. `fields` are BaseTool's own, such as `name`.

        Scripts call `tools` as functions, through the middleware of the agent that runs the script.
        Raises GateError if no daemon answers.
        """
        super().__init__(
            gate,
            tools=tools,
            middleware=None,
            files=files,
            timeout_seconds=timeout_seconds,
            memory_bytes=memory_bytes,
            on_output=on_output,
            **fields,
        )

    def _find_caller(self, tool_input: object) -> Caller:
        caller = super()._find_caller(tool_input)
        if caller.middleware is not None:
            return caller
        return Caller(caller.runtime, calling_agents_middleware(), _UNSEEN)

    def _answer(self, arguments: RunArguments, result: Result) -> tuple[str, dict[str, Any]]:
        self._tool.raise_if_gate_failed(arguments, result)
        return super()._answer(arguments, result)
