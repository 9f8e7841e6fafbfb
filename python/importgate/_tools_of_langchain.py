"""LangChain's tools as a script's functions. A call passes the middleware that a model's would."""

from __future__ import annotations

import asyncio
import inspect
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, get_args, get_origin, get_type_hints

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, Tool, ToolException
from langchain_core.tools import tool as tool_of
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.pydantic import model_json_schema
from pydantic import ValidationError

from importgate._functions import Functions
from importgate._middleware_of_langchain import (
    checked_middleware,
    is_called_unwrapped,
    loaded,
    wrapped,
    wrapped_async,
)
from importgate._script_tools import Signature, expect_no_clash, needs_approval, plain_value
from importgate._threads import in_thread
from importgate._tool_arguments import faults_text

RUNTIME = "runtime"
"""A ToolNode fills the parameter of this name, whatever its type."""

_UNSEEN = (
    "was not called: the agent has middleware, which may have to approve the call. "
    "The application must pass that list as GateCodeTool(..., middleware=...) too"
)


@dataclass(frozen=True)
class Caller:
    """The graph that has called the code tool, if one has."""

    runtime: Any = None
    middleware: Sequence[Any] | None = ()
    """None if there is some, and it is not known."""
    why_unseen: str = _UNSEEN


class ScriptTools:
    def __init__(
        self, tools: Iterable[BaseTool | Callable[..., object]], middleware: Iterable[object] | None
    ) -> None:
        self._tools = {_signature(tool): tool for tool in map(_as_tool, tools)}
        self.signatures = expect_no_clash(self._tools)
        self._middleware = None if middleware is None else checked_middleware(middleware)

    def caller(self, tool_input: object) -> Caller:
        """Call it on the stack on which the code tool was invoked."""
        runtime = tool_input.get(RUNTIME) if isinstance(tool_input, dict) else None
        if not isinstance(runtime, loaded("langgraph.prebuilt", "ToolRuntime")):
            return Caller(None, self._middleware or ())
        if self._middleware is None and is_called_unwrapped():
            return Caller(runtime, ())
        return Caller(runtime, self._middleware)

    def functions(self, caller: Caller, *, is_async: bool) -> Functions:
        return {
            signature.name: _function(signature, tool, caller, is_async)
            for signature, tool in self._tools.items()
        }


def _function(
    signature: Signature, tool: BaseTool, caller: Caller, is_async: bool
) -> Callable[..., object]:
    def function(*args: object, **kwargs: object) -> object:
        call = _Call(signature, tool, caller, args, kwargs)
        return call.perform(lambda tool, given: tool.invoke(given))

    async def async_function(*args: object, **kwargs: object) -> object:
        call = _Call(signature, tool, caller, args, kwargs)
        if is_async:
            return await call.perform_async()
        # The agent's middleware blocks, and the tool may work only on a loop.
        loop = asyncio.get_running_loop()

        def invoke(tool: BaseTool, given: ToolCall) -> object:
            return asyncio.run_coroutine_threadsafe(tool.ainvoke(given), loop).result()

        return await in_thread(lambda _: call.perform(invoke))

    return function if getattr(tool, "func", None) and not is_async else async_function


class _Call:
    """Middleware deals in messages, whose content is text. A script gets the value behind it."""

    def __init__(
        self,
        signature: Signature,
        tool: BaseTool,
        caller: Caller,
        args: Sequence[object],
        kwargs: Mapping[str, object],
    ) -> None:
        self._name, self._tool = signature.name, tool
        if caller.middleware is None:
            logging.getLogger("importgate").error("%s() %s", self._name, caller.why_unseen)
            raise PermissionError(f"{self._name}() {caller.why_unseen}")
        self._middleware = caller.middleware
        self._id = f"script_{os.urandom(12).hex()}"
        tool_call = ToolCall(
            name=tool.name, args=signature.bind(args, kwargs), id=self._id, type="tool_call"
        )
        runtime, state = None, {}
        if caller.runtime is not None:
            runtime = replace(caller.runtime, tool_call_id=self._id, config=ensure_config())
            state = runtime.state
        kind = loaded("langgraph.prebuilt.tool_node", "ToolCallRequest") or SimpleNamespace
        self._request = kind(tool_call=tool_call, tool=tool, state=state, runtime=runtime)
        self._values: list[tuple[object, object]] = []

    def perform(self, invoke: Callable[[BaseTool, ToolCall], object]) -> object:
        def handler(request: Any) -> object:
            return self._message(invoke(request.tool, _with_injected(request)))

        with self._errors_for_script():
            return self._value(wrapped(handler, self._middleware)(self._request))

    async def perform_async(self) -> object:
        async def handler(request: Any) -> object:
            return self._message(await request.tool.ainvoke(_with_injected(request)))

        with self._errors_for_script():
            return self._value(await wrapped_async(handler, self._middleware)(self._request))

    @contextmanager
    def _errors_for_script(self) -> Iterator[None]:
        try:
            yield
        except loaded("langgraph.errors", "GraphInterrupt"):
            # A resumed graph would run the script again, and could give another call the answer.
            raise needs_approval(self._name, "a person's answer") from None
        except ValidationError as error:
            raise ValueError(f"{self._name}(): {faults_text(error)}") from None

    def _message(self, output: object) -> object:
        outputs = output if isinstance(output, list) else [output]
        # A list of messages is data, such as a chat's history. A list with a Command is not.
        if isinstance(output, ToolMessage) or any(
            isinstance(each, ToolOutputMixin) and not isinstance(each, ToolMessage)
            for each in outputs
        ):
            return output
        value = plain_value(self._name, output)
        text = value if isinstance(value, str) else _as_text(value)
        self._values.append((text, value))
        return ToolMessage(text, tool_call_id=self._id, name=self._tool.name)

    def _value(self, message: object) -> object:
        if not isinstance(message, ToolMessage):
            raise TypeError(
                f"{self._name}() answered with a {type(message).__name__}, which has no effect "
                "from inside a script. Call it as a tool of its own"
            )
        if message.status == "error":
            raise ToolException(message.text or str(message.content))
        # A middleware that rewrites the text may be hiding something.
        unchanged = (value for text, value in self._values if text == message.content)
        value = next(unchanged, message.content)
        if message.artifact is not None or self._tool.response_format == "content_and_artifact":
            return {"content": value, "artifact": plain_value(self._name, message.artifact)}
        return value


def _as_text(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError:
        return str(value)


def _as_tool(tool: BaseTool | Callable[..., Any]) -> BaseTool:
    if isinstance(tool, BaseTool):
        return tool
    if not callable(tool):
        raise TypeError(f"each of tools must be a tool or a function, not {type(tool).__name__}")
    return tool_of(tool)


def _signature(tool: BaseTool) -> Signature:
    schema = tool.tool_call_schema
    if isinstance(schema, dict):
        arguments = dict(schema)
    elif tool.args_schema is None and isinstance(tool, Tool):
        arguments = {"properties": tool.args, "required": list(tool.args)}
    else:
        arguments = model_json_schema(schema)
    hidden = _injected(tool)
    properties = arguments.get("properties", {})
    arguments["properties"] = {key: each for key, each in properties.items() if key not in hidden}
    description = tool.description
    if tool.response_format == "content_and_artifact":
        description += '\nReturns a dict with "content" and "artifact".'
    return Signature(tool.name, description, arguments)


def _injected(tool: BaseTool) -> dict[str, Any]:
    """Each parameter that is not a model's to fill, with the mark or the class that says so."""
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    hints = get_type_hints(function, include_extras=True) if inspect.isroutine(function) else {}
    runtime = loaded("langgraph.prebuilt", "ToolRuntime")
    marks = {}
    for name, hint in (hints | get_all_basemodel_annotations(tool.get_input_schema())).items():
        # The mark may be on a member of a union.
        for part in (hint, *get_args(hint), *(a for m in get_args(hint) for a in get_args(m))):
            kind = get_origin(part) or part
            kind = kind if isinstance(kind, type) else type(part)
            if issubclass(kind, InjectedToolArg):
                marks[name] = part
            elif runtime and issubclass(kind, runtime):
                marks[name] = runtime
        if name == RUNTIME and runtime:
            marks[name] = runtime
    return marks


def _with_injected(request: Any) -> ToolCall:
    tool, runtime = request.tool, request.runtime
    marks = _injected(tool)
    given = {key: value for key, value in request.tool_call["args"].items() if key not in marks}
    # With an id, LangChain makes the value into text. So it gets one only where it must.
    needs_id = tool.response_format == "content_and_artifact"
    for name, mark in marks.items():
        kind = mark if isinstance(mark, type) else type(mark)
        if issubclass(kind, InjectedToolCallId):
            needs_id = True
        elif runtime is None:
            continue
        elif issubclass(kind, loaded("langgraph.prebuilt", "ToolRuntime")):
            given[name] = runtime
        elif issubclass(kind, loaded("langgraph.prebuilt", "InjectedStore")):
            if runtime.store is not None:
                given[name] = runtime.store
        elif issubclass(kind, loaded("langgraph.prebuilt", "InjectedState")):
            given |= _from_state(name, getattr(mark, "field", None), runtime.state)
    call_id = request.tool_call["id"] if needs_id else None
    return ToolCall(name=tool.name, args=given, id=call_id, type="tool_call")


def _from_state(name: str, field: str | None, state: Any) -> dict[str, object]:
    if field is None:
        return {name: state}
    if isinstance(state, Mapping):
        return {name: state[field]} if field in state else {}
    return {name: getattr(state, field)} if hasattr(state, field) else {}
