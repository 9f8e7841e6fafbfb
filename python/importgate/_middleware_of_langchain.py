"""The middleware around a tool call, which a script's own calls must pass too.

LangChain tells a tool nothing of its agent's middleware. So the application names it, and the
stack shows whether there is any that it has forgotten to name.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from importgate._call_stack import arguments_on_stack
from importgate._script_tools import needs_approval, python_name

Handler = Callable[[Any], Any]
AsyncHandler = Callable[[Any], Awaitable[Any]]

_MIDDLEWARE = "langchain.agents.middleware"


def loaded(module: str, name: str) -> Any:
    """A class of an optional package, for isinstance. If it is not imported, nothing is one."""
    return getattr(sys.modules.get(module), name, ())


def is_called_unwrapped() -> bool:
    """Whether a ToolNode has called the current tool with nothing in between. If in doubt, no."""
    node = loaded("langgraph.prebuilt", "ToolNode")
    runtime = loaded("langgraph.prebuilt", "ToolRuntime")
    stack = arguments_on_stack()
    for arguments in stack:
        if arguments and isinstance(arguments[0], node):
            # The node begins a call with its runtime. Wrappers come between that and this frame.
            outer = next(stack, None) or [None]
            return outer[0] is arguments[0] and any(isinstance(each, runtime) for each in outer)
    return False


def checked_middleware(middleware: Iterable[object]) -> list[Any]:
    """Those of an agent's middleware that have a say in a tool call."""
    base, given = loaded(_MIDDLEWARE, "AgentMiddleware"), list(middleware)
    if not all(isinstance(each, base) for each in given):
        raise TypeError("middleware must be the list that create_agent is given")
    return [each for each in given if _wraps(each) or _is_review(each)]


def wrapped(handler: Handler, middleware: Sequence[Any]) -> Handler:
    def call(each: Any, inner: Handler, request: Any) -> Any:
        _refuse_if_reviewed(each, request)
        return each.wrap_tool_call(request, inner) if _wraps(each) else inner(request)

    for each in reversed(middleware):
        handler = functools.partial(call, each, handler)
    return handler


def wrapped_async(handler: AsyncHandler, middleware: Sequence[Any]) -> AsyncHandler:
    async def call(each: Any, inner: AsyncHandler, request: Any) -> Any:
        _refuse_if_reviewed(each, request)
        return await (each.awrap_tool_call(request, inner) if _wraps(each) else inner(request))

    for each in reversed(middleware):
        handler = functools.partial(call, each, handler)
    return handler


def _wraps(middleware: object) -> bool:
    base = loaded(_MIDDLEWARE, "AgentMiddleware")
    hooks = "wrap_tool_call", "awrap_tool_call"
    return any(getattr(type(middleware), hook) is not getattr(base, hook) for hook in hooks)


def _is_review(middleware: object) -> bool:
    return isinstance(middleware, loaded(_MIDDLEWARE, "HumanInTheLoopMiddleware"))


def _refuse_if_reviewed(middleware: Any, request: Any) -> None:
    """By default this middleware asks just after the model, and lets every later call through."""
    if _is_review(middleware):
        name = request.tool_call["name"]
        review = middleware.interrupt_on.get(name)
        if review is not None and (review.get("when") is None or review["when"](request)):
            raise needs_approval(python_name(name))
