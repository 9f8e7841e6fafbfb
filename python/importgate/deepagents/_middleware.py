"""Finds the middleware of the deep agent that has called a tool.

`create_deep_agent` makes much of the list itself, as from `interrupt_on`, and each subagent has
another. So the application cannot name it, and it is read from the agent's ToolNode.
"""

from __future__ import annotations

import copy
import inspect
from typing import Any

from deepagents.middleware import FilesystemMiddleware
from langchain.agents.middleware import AgentMiddleware
from langgraph.prebuilt import ToolNode

from importgate._call_stack import calling_instance


def calling_agents_middleware() -> list[Any] | None:
    """Those that wrap tool calls, the outermost first. None unless every one is recognised."""
    found = []
    wrappers = [getattr(calling_instance(ToolNode), "_wrap_tool_call", None)]
    while wrappers:
        wrapper = wrappers.pop()
        if not callable(wrapper):
            return None
        wrapper = inspect.unwrap(wrapper)
        # importgate: allow introspection -- the wrapper is a middleware's method
        if isinstance(owner := getattr(wrapper, "__self__", None), AgentMiddleware):
            found.append(_without_eviction(owner))
        elif getattr(wrapper, "__module__", None) == "langchain.agents.factory":
            # importgate: allow introspection -- LangChain joins wrappers in closures, two at a time
            pair = inspect.getclosurevars(wrapper).nonlocals
            wrappers += [pair.get("inner"), pair.get("outer")]
        else:
            return None
    return found


def _without_eviction(middleware: object) -> object:
    """Eviction spares a model's context. A script wants a large value, and not a file's name."""
    if isinstance(middleware, FilesystemMiddleware):
        middleware = copy.copy(middleware)
        middleware._tool_token_limit_before_evict = None  # noqa: SLF001
    return middleware
