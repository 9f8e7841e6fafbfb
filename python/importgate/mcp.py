"""An MCP server whose tools check and run code through a gate. See docs/integrations/mcp.md."""

from __future__ import annotations

import base64
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from importgate._answers import result_text
from importgate._errors import GateError
from importgate._for_models import OnOutput, listed, needs_extra, shorten
from importgate._gate import AsyncGate, Gate
from importgate._options import RunOptions
from importgate._report import Report
from importgate._result import Artifact, Result

with needs_extra("mcp"):
    from mcp import MCPError, types
    from mcp.server import Server, ServerRequestContext
    from pydantic import ValidationError

    from importgate._code_tool import FRESH_PURPOSE, NAME, CodeTool
    from importgate._mcp_progress import progress_to
    from importgate._mcp_session import KeptSession
    from importgate._tool_arguments import CheckArguments, RunArguments, inline_schema

__all__ = ["gate_server"]

_CHECK = "check_code"
_CHECK_DESCRIPTION = (
    "Says whether a whole script's imports would be refused, and why. It runs nothing. "
    f"{NAME} checks its code too, so there is no need to call this first."
)
_STATEFUL_PURPOSE = (
    "Runs Python in a sandbox, as a notebook cell: variables and files persist between calls. "
    "You get what it prints or displays, its last expression, and figures as images. "
    "JavaScript runs apart, and keeps nothing."
)
_FILES_STAY = "They stay in the working folder. To get one, name it in any call's artifact_paths."
_NEW_SESSION = "This is a new session: the variables and files of earlier calls are gone."
# A clause of a finding's help, as in analyzer/report/help.h.
_LIST_OF_ALLOWED = re.compile(r"^allowed: | you may use: ")
_MOST_ATTACHMENTS = 16
# In base64 that is 4 MiB, which is about what models' providers take in one image.
_MOST_ATTACHED_BYTES = 3 << 20
# A type goes by the file's name, and a provider rejects a whole request over one false image.
_IMAGE_SIGNATURES = {
    "image/gif": b"GIF8",
    "image/jpeg": b"\xff\xd8\xff",
    "image/png": b"\x89PNG\r\n\x1a\n",
    "image/webp": b"RIFF",
}


def gate_server(
    gate: Gate | AsyncGate,
    *,
    files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
    timeout_seconds: float | None = None,
    memory_bytes: int | None = None,
    stateful: bool = False,
) -> Server[Any]:
    """For any of the SDK's transports. `files` go into every sandbox.

    With `stateful`, Python runs in one session, which is closed when the server stops.
    Raises GateError if no daemon answers.
    """
    options = RunOptions(files=files, timeout_seconds=timeout_seconds, memory_bytes=memory_bytes)
    purpose = _STATEFUL_PURPOSE if stateful else FRESH_PURPOSE
    tool = CodeTool(gate, options, purpose, streams_files=stateful)
    if stateful and not tool.daemon.maximums.sessions:
        raise ValueError("a stateful server needs sessions, and this daemon allows none")

    @asynccontextmanager
    async def lifespan(_server: Server[Any]) -> AsyncIterator[KeptSession | None]:
        session = KeptSession(tool) if stateful else None
        try:
            yield session
        finally:
            try:
                if session is not None:
                    await session.close()
            except GateError as error:
                logging.getLogger("importgate").warning("the session was not closed: %s", error)

    async def list_tools(
        _context: ServerRequestContext[Any], _page: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        run = _listing(NAME, tool.description, RunArguments, has_network=bool(tool.advice.hosts))
        return types.ListToolsResult(tools=[run, _listing(_CHECK, _CHECK_DESCRIPTION)])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        given = call.arguments or {}
        try:
            if call.name == NAME:
                arguments = RunArguments.model_validate(given)
                async with progress_to(context.session) as on_output:
                    return await _run(tool, context.lifespan_context, arguments, on_output)
            if call.name == _CHECK:
                return await _check(tool, CheckArguments.model_validate(given))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return _text_answer(f"Bad arguments; nothing ran. {'; '.join(faults)}", is_error=True)
        raise MCPError(types.INVALID_PARAMS, f"the tools are {NAME} and {_CHECK}")

    return Server(
        "importgate",
        version=tool.daemon.importgate,
        lifespan=lifespan,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _listing(
    name: str,
    description: str,
    arguments: type[CheckArguments] = CheckArguments,
    *,
    has_network: bool = False,
) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=name == _CHECK, destructive_hint=has_network, open_world_hint=has_network
    )
    schema = inline_schema(arguments)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


async def _run(
    tool: CodeTool, session: KeptSession | None, arguments: RunArguments, on_output: OnOutput
) -> types.CallToolResult:
    if session is None or arguments.language != "python":
        result = await tool.arun(arguments, on_output)
        return _run_answer(result, result_text(result, tool.advice))
    result, is_new = await session.run(arguments, on_output)
    text = result_text(result, replace(tool.advice, on_files=_FILES_STAY))
    return _run_answer(result, f"{_NEW_SESSION}\n{text}" if is_new else text)


async def _check(tool: CodeTool, arguments: CheckArguments) -> types.CallToolResult:
    try:
        files = {**tool.files, **tool.models_files(arguments)}
        report = await tool.async_gate.check(
            arguments.code, language=arguments.language, files=files
        )
    except (GateError, OSError, ValueError) as error:
        return _text_answer(f"The code was not checked: {error}", is_error=True)
    return _text_answer(_report_text(report), is_error=False)


def _report_text(report: Report) -> str:
    lines = [f"Verdict: {report.verdict}."]
    # Many findings end with the same list of what is allowed.
    said: set[str] = set()
    for file in report.files:
        for finding in file.findings:
            if finding.decision == "refused":
                clauses = [each for each in (finding.help or "").split("; ") if each not in said]
                said.update(each for each in clauses if _LIST_OF_ALLOWED.search(each))
                remedy = f" ({'; '.join(clauses)})" if any(clauses) else ""
                place = f"{file.path}:{finding.line}:{finding.column}"
                lines.append(f"{place}: {finding.message}{remedy}")
    return "\n".join(lines)


def _text_answer(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=shorten(text))], is_error=is_error)


def _run_answer(result: Result, text: str) -> types.CallToolResult:
    """The text, then the files in the order in which it names them."""
    chosen: set[str] = set()
    room = _MOST_ATTACHED_BYTES
    # Images get their room first, since a model can look at those.
    for file in sorted(result.artifacts, key=lambda file: not _is_image(file)):
        if len(file.content) <= room and len(chosen) < _MOST_ATTACHMENTS:
            room -= len(file.content)
            chosen.add(file.path)
    if left_out := [repr(file.path) for file in result.artifacts if file.path not in chosen]:
        text = (
            f"An answer holds {_MOST_ATTACHMENTS} files and {_MOST_ATTACHED_BYTES >> 20} MiB, so "
            f"{len(left_out)} of the files are not attached: {listed(left_out, 300)}.\n{text}"
        )
    attached = [_attachment(file) for file in result.artifacts if file.path in chosen]
    return types.CallToolResult(
        content=[types.TextContent(text=text), *attached], is_error=result.status != "completed"
    )


def _is_image(file: Artifact) -> bool:
    signature = _IMAGE_SIGNATURES.get(file.mime_type)
    return signature is not None and file.content.startswith(signature)


def _attachment(file: Artifact) -> types.ContentBlock:
    encoded = base64.b64encode(file.content).decode()
    if _is_image(file):
        return types.ImageContent(data=encoded, mime_type=file.mime_type)
    # Not file:, which a host might look for on its own disk.
    uri = f"importgate:///{quote(file.path)}"
    mime_type = (
        "application/octet-stream" if file.mime_type in _IMAGE_SIGNATURES else file.mime_type
    )
    resource: types.TextResourceContents | types.BlobResourceContents
    if (text := _as_text(file.content)) is not None:
        resource = types.TextResourceContents(uri=uri, mime_type=mime_type, text=shorten(text))
    else:
        resource = types.BlobResourceContents(uri=uri, mime_type=mime_type, blob=encoded)
    return types.EmbeddedResource(resource=resource)


def _as_text(content: bytes) -> str | None:
    """Binary data can be valid UTF-8, and must not be shortened as text is."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
