"""GateExecutor: each of a CodeAgent's steps is a cell."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal

from smolagents import FinalAnswerTool, Tool
from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from importgate._answers import remarks, result_dict, result_text
from importgate._errors import GateError
from importgate._for_models import OnOutput, checked_files, described_with_limits, guarded
from importgate._functions import Functions
from importgate._gate import AsyncGate, Gate, as_sync
from importgate._options import RunOptions, SessionOptions
from importgate._result import Result
from importgate._sandboxes import open_with_files
from importgate._session import Session
from importgate._terms import advice_for, terms
from importgate.smolagents import _final_answer
from importgate.smolagents._definitions import tool_cell, variable_cell
from importgate.smolagents._dropped_state import dropped_state
from importgate.smolagents._host_tools import HostTools

_PREAMBLE = (
    "Your code runs in a sandbox, where variables and files persist between steps. "
    "What follows replaces any other list of modules that you may import."
)
_FILES_STAY = (
    "They stay for later steps. The user gets only images that are shown, as by plt.show()."
)
_RENEWED = "The earlier session had ended: the variables and files of earlier steps are gone.\n"


class GateExecutor(PythonExecutor):  # type: ignore[misc]  # smolagents has no types
    """Scans each step, then refuses it or runs it in a session of this executor's own."""

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Literal["sandbox", "host"] = "sandbox",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        on_result: Callable[[Result], object] | None = None,
        on_output: Callable[[str, str], object] | None = None,
    ) -> None:
        """`files` go into each new session, and `on_result` gets each step's whole result.

        `tools` says where the agent's tools run: as copies of their source in the sandbox, or with
        their state in this process, as managed agents and MCP tools must.
        Raises GateError if no daemon answers.
        """
        if tools not in ("sandbox", "host"):
            raise ValueError(
                "tools must be 'sandbox' or 'host': the tools themselves go to the agent"
            )
        self._host_tools = HostTools() if tools == "host" else None
        self._files = checked_files(files)
        options = RunOptions(timeout_seconds=timeout_seconds, memory_bytes=memory_bytes)
        description = described_with_limits(gate, options)
        self.instructions = terms(_PREAMBLE, gate, description, files=self._files)
        """For CodeAgent's `instructions`: the model's files, and what it may import."""
        self._advice = advice_for(gate, description, _FILES_STAY)
        self._gate = as_sync(gate)
        self._session_options = SessionOptions(
            lifetime_seconds=lifetime_seconds, idle_seconds=idle_seconds, memory_bytes=memory_bytes
        )
        self._timeout_seconds = timeout_seconds
        self._on_result = guarded("on_result", on_result)
        self._on_output = guarded("on_output", on_output)
        self._finish: Callable[..., object] = FinalAnswerTool()
        # Cells, keyed by what each defines. A new interpreter needs them all again.
        self._definitions = {"final_answer": _final_answer.DEFINITION}
        self._defined: dict[str, str] = {}
        self._session: Session | None = None
        self._notice = ""

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Plain data only. Anything else raises TypeError."""
        self._define({f"the variable {n!r}": variable_cell(n, v) for n, v in variables.items()})

    def send_tools(self, tools: dict[str, Tool]) -> None:
        """In the sandbox, their source must pass the policy. `final_answer` always runs here."""
        others = {name: tool for name, tool in tools.items() if name != "final_answer"}
        if self._host_tools is None:
            self._define({f"the tool {n!r}": tool_cell(n, tool) for n, tool in others.items()})
            _warn_of_dropped_state(others)
        else:
            for name, tool in others.items():
                if getattr(tool, "python_executor", None) is self:
                    raise ValueError(f"the managed agent {name!r} needs an executor of its own")
            self._host_tools.replace(others)
            self._prepare()
        self._finish = tools.get("final_answer", self._finish)

    def __call__(self, code_action: str) -> CodeOutput:
        """Unless the cell completes, raises InterpreterError, which the model is shown."""
        self._prepare()
        functions = None if self._host_tools is None else self._host_tools.functions
        result = self._run(code_action, self._timeout_seconds, self._on_output, functions)
        if self._on_result is not None:
            self._on_result(result)
        fields = result_dict(result, self._advice)
        notice, self._notice = self._notice, ""
        # The exit that `final_answer` makes can be caught, so any cell may have called it.
        is_intact = result.ran is True and self._defined
        call = self._take_final_answer(result) if is_intact else None
        if call is not None:
            if self._host_tools is not None:
                call = self._host_tools.with_images(call)
            answer = self._finish(*call[0], **call[1])
            return CodeOutput(answer, notice + _logs(fields), is_final_answer=True)
        if result.status != "completed" or result.variables_lost or result.session_ended:
            raise InterpreterError(notice + result_text(result, self._advice))
        return CodeOutput(fields.get("value"), notice + _logs(fields), is_final_answer=False)

    def cleanup(self) -> None:
        """Closes the session. It may be called twice, and a later step opens a new session."""
        if self._session is not None:
            self._session.close()
            self._forget_session()

    def _define(self, cells: Mapping[str, str]) -> None:
        earlier = self._definitions
        self._definitions = earlier | dict(cells)
        # Each run starts from the application's values, whatever the last run did to them.
        self._defined = {what: cell for what, cell in self._defined.items() if what not in cells}
        try:
            self._prepare()
        except BaseException:
            self._definitions = earlier
            raise

    def _prepare(self) -> None:
        """Runs the definitions that the session lacks. An ended session is replaced, once."""
        may_replace = self._session is not None
        for what, cell in self._definitions.items():
            if self._defined.get(what) == cell:
                continue
            result = self._run(cell)
            if result.session_ended and may_replace:
                self._notice = _RENEWED
                return self._prepare()
            if result.status != "completed":
                message = f"{what} cannot enter the sandbox. {result_text(result, self._advice)}"
                raise GateError(message, result.refusal)
            self._defined[what] = cell

    def _run(
        self,
        code: str,
        timeout_seconds: float | None = None,
        on_output: OnOutput | None = None,
        functions: Functions | None = None,
    ) -> Result:
        try:
            result = self._opened().run(
                code, timeout_seconds=timeout_seconds, functions=functions, on_output=on_output
            )
        except BaseException:
            # After a KeyboardInterrupt, nothing says whether the interpreter is still there.
            self._defined = {}
            raise
        if result.session_ended:
            self._forget_session()
        elif result.variables_lost or result.ran == "unknown":
            self._defined = {}
        return result

    def _opened(self) -> Session:
        if self._session is None:
            self._session = open_with_files(self._gate, self._session_options, self._files)
        return self._session

    def _forget_session(self) -> None:
        self._session, self._defined = None, {}

    def _take_final_answer(self, step: Result) -> tuple[tuple[Any, ...], dict[str, Any]] | None:
        delivered: list[str | None] = []
        if self._host_tools is None:
            taken = self._run(_final_answer.TAKE)
        else:
            functions = {_final_answer.DELIVER: delivered.append}
            taken = self._run(_final_answer.TAKE_BY_CALL, functions=functions)
        if taken.status != "completed":
            self._defined.pop("final_answer", None)
            raise InterpreterError(
                f"{result_text(step, self._advice)}\nAfter that, no final answer could be fetched. "
                f"{result_text(taken, self._advice)}"
            )
        if taken.value_truncated:
            raise InterpreterError("The final answer is too large: give a shorter one.")
        text = delivered[0] if delivered else taken.value
        try:
            return None if text is None else _final_answer.read_call(text)
        except ValueError as error:
            raise InterpreterError(str(error)) from None


def _warn_of_dropped_state(tools: Mapping[str, Tool]) -> None:
    for name, tool in tools.items():
        if attributes := dropped_state(tool):
            warnings.warn(
                f"the tool {name!r} runs as a new copy in the sandbox, which does not share its "
                f"state ({', '.join(attributes)}) with your instance. "
                "To call the instance itself, pass GateExecutor(gate, tools='host')",
                RuntimeWarning,
                stacklevel=3,
            )


def _logs(fields: dict[str, Any]) -> str:
    logs: str = fields.get("stdout", "") + fields.get("stderr", "")
    if "stdout_truncated" in fields or "stderr_truncated" in fields:
        logs += "\n[Some output was dropped.]\n"
    return logs + "".join(f"[{line}]\n" for line in remarks(fields))
