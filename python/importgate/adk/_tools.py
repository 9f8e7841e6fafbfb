"""The function tools of `gate_tools` and of GatePlugin."""

from __future__ import annotations

import base64
import functools
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from google.adk.models.llm_request import LlmRequest
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from importgate._answers import VARIABLES_LOST, Advice, needs_terms, result_dict
from importgate._errors import GateError
from importgate._for_models import MOST_CHARACTERS, checked_files, shorten, write_files
from importgate._gate import gate_of
from importgate._handle import client_of
from importgate._result import Result
from importgate._session import AsyncSession, Session, as_async_session
from importgate._terms import advice_for, terms
from importgate.adk._attachments import Attachments
from importgate.adk._invocations import refuse_ways_around, saves_artifacts
from importgate.adk._notes import NOT_SAVED, ONLY_IMAGES
from importgate.adk._script_tools import AnyTool, ScriptTools, checked_tools, merge_into
from importgate.adk._workspace import Workspace

Answer = dict[str, Any]
WorkspaceOf = Callable[[ToolContext], Workspace]

_MOST_ENTRIES = 200
_FILES_STAY = f"The changed files stay in /workspace, for code and read_file. {ONLY_IMAGES}"


class GateTool(FunctionTool):
    """A FunctionTool that checks each request, and adds instructions, before the model gets it."""

    def __init__(
        self,
        function: Callable[..., Awaitable[Answer]],
        instruction: Callable[[ToolContext, LlmRequest], Awaitable[str]] | None = None,
        script_tools: Sequence[AnyTool] = (),
    ) -> None:
        super().__init__(function)
        self._instruction = instruction
        self._script_tools = script_tools

    async def process_llm_request(
        self, *, tool_context: ToolContext, llm_request: LlmRequest
    ) -> None:
        refuse_ways_around(tool_context.get_invocation_context(), llm_request)
        await super().process_llm_request(tool_context=tool_context, llm_request=llm_request)
        if self._instruction is not None:
            llm_request.append_instructions([await self._instruction(tool_context, llm_request)])
        if self._script_tools:
            tools = await ScriptTools.of(self._script_tools, tool_context)
            llm_request.append_instructions([f"In the Python of `{self.name}`: {tools.text}"])


def gate_tools(
    session: Session | AsyncSession,
    *,
    tools: Iterable[AnyTool] = (),
    files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
) -> list[FunctionTool]:
    """`execute`, `read_file`, `write_file` and `list_files`. The session stays the caller's.

    `files` are written into it before this returns. Python code calls `tools` as functions.
    """
    shared = as_async_session(session)
    script_tools = checked_tools(tools)
    write_files(Session(client_of(shared)), checked_files(files))
    workspace = Workspace(shared)
    first_files: list[str] | None = None

    async def execute(code: str, tool_context: ToolContext) -> Answer:
        """Runs Python in a sandbox. Variables, and the files in /workspace, persist.

        Args:
          code: The source. Its last expression comes back as `value`.
        """
        return await run(
            workspace, tool_context, code, shell=False, has_shell=False, tools=script_tools
        )

    async def execute_either(
        code: str, tool_context: ToolContext, language: Literal["python", "shell"] = "python"
    ) -> Answer:
        """Runs Python or a shell command in a sandbox. Variables and files in /workspace persist.

        Args:
          code: The source or command. Python's last expression comes back as `value`.
          language: Which of the two it is.
        """
        if language not in ("python", "shell"):
            return _error("language must be 'python' or 'shell'")
        return await run(
            workspace,
            tool_context,
            code,
            shell=language == "shell",
            has_shell=True,
            tools=script_tools,
        )

    execute_either.__name__ = execute.__name__

    async def list_files(path: str = ".") -> Answer:
        """Lists all that lies below a folder of the sandbox, the nearest first.

        Args:
          path: A folder in /workspace.
        """

        async def listed(session: AsyncSession) -> Answer:
            listing = await session.list_files(path)
            return {
                "entries": [
                    {"path": entry.path, "kind": entry.kind, "size_bytes": entry.size_bytes}
                    for entry in listing.entries[:_MOST_ENTRIES]
                ],
                "truncated": listing.truncated or len(listing.entries) > _MOST_ENTRIES,
            }

        return await _on_files(workspace, listed, path=path)

    async def instruction(context: ToolContext, _: LlmRequest) -> str:
        nonlocal first_files
        # Listed once, since an instruction that changes defeats a provider's cache.
        if first_files is None:
            first_files = await workspace.file_names()
        # All users share the session, so no user's attachments are put there.
        attachments = Attachments(context.get_invocation_context(), most_bytes=0)
        attachments.log_warning()
        gate = gate_of(shared)
        purpose = f"The tool `execute` has these terms.{attachments.warning}"
        return terms(
            purpose, gate, await gate.describe(), files=first_files, has_shell=shared.shell
        )

    return [
        GateTool(execute_either if shared.shell else execute, instruction, script_tools),
        *file_tools(lambda _: workspace),
        GateTool(list_files),
    ]


def file_tools(workspace_of: WorkspaceOf) -> list[FunctionTool]:
    async def read_file(path: str, tool_context: ToolContext) -> Answer:
        """Reads a file of the sandbox. Of a long one, both ends come back.

        Args:
          path: A file in /workspace.
        """

        async def read(session: AsyncSession) -> Answer:
            return _content(await session.read_file(path))

        return await _on_files(workspace_of(tool_context), read, path=path)

    async def write_file(path: str, content: str, tool_context: ToolContext) -> Answer:
        """Makes or replaces a text file in the sandbox, and the folders above it.

        Args:
          path: A file in /workspace.
          content: The whole text.
        """

        async def write(session: AsyncSession) -> Answer:
            await session.write_file(path, content)
            return {}

        return await _on_files(workspace_of(tool_context), write, path=path, content=content)

    return [GateTool(read_file), GateTool(write_file)]


async def run(
    workspace: Workspace,
    context: ToolContext,
    code: str,
    *,
    shell: bool,
    has_shell: bool,
    tools: Sequence[AnyTool] = (),
    timeout_seconds: float | None = None,
) -> Answer:
    if error := _not_text(**{"command" if shell else "code": code}):
        return error

    async def work(session: AsyncSession) -> Result:
        if shell:
            return await session.run_command(code, timeout_seconds=timeout_seconds)
        functions = (await ScriptTools.of(tools, context)).functions(
            context.get_invocation_context(), functools.partial(merge_into, context)
        )
        return await session.run(code, timeout_seconds=timeout_seconds, functions=functions)

    result = await workspace.run(work)
    advice = Advice(_FILES_STAY)
    if needs_terms(result):
        with suppress(GateError):
            gate = workspace.gate
            advice = advice_for(gate, await gate.describe(), _FILES_STAY, has_shell=has_shell)
    notes = []
    if result.session_ended:
        notes.append(workspace.ended_note)
    elif result.variables_lost:
        notes.append(VARIABLES_LOST)
    answer = result_dict(result, advice)
    if saves_artifacts(context.get_invocation_context()):
        await _save_artifacts(result, context)
    elif answer.pop("artifacts", None):
        notes.append(NOT_SAVED)
    if notes:
        answer["note"] = " ".join([*notes, answer.get("note", "")]).rstrip()
    return answer


async def _save_artifacts(result: Result, context: ToolContext) -> None:
    for file in result.artifacts:
        part = types.Part.from_bytes(data=file.content, mime_type=file.mime_type)
        await context.save_artifact(file.path, part)


async def _on_files(
    workspace: Workspace, work: Callable[[AsyncSession], Awaitable[Answer]], **arguments: object
) -> Answer:
    try:
        return _not_text(**arguments) or {"status": "ok"} | await workspace.on_files(work)
    except (OSError, ValueError) as error:
        return _error(str(error))


def _content(data: bytes) -> Answer:
    answer: Answer = {"size_bytes": len(data)}
    try:
        text = data.decode()
    except UnicodeDecodeError:
        if len(data) * 4 > MOST_CHARACTERS * 3:
            return answer | _error("it is not text, and too large to show: examine it with code")
        return answer | {"content_base64": base64.b64encode(data).decode()}
    return answer | {"content": shorten(text), "truncated": len(text) > MOST_CHARACTERS}


def _not_text(**arguments: object) -> Answer | None:
    """ADK can be set to pass a model's arguments on unchecked."""
    wrong = [name for name, value in arguments.items() if not isinstance(value, str)]
    return _error(f"{wrong[0]} must be a string") if wrong else None


def _error(message: str) -> Answer:
    return {"status": "error", "error": shorten(message)}
