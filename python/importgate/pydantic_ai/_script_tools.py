"""An agent's tools as a script's functions. Each call goes through the run's own ToolManager."""

from __future__ import annotations

import asyncio
import functools
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolDefinition, ToolDenied, ToolReturn
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
)
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.tools import ToolSelector, matches_tool_selector

from importgate._functions import Functions
from importgate._script_tools import EndsAgentRun, Signature, needs_approval, plain_value
from importgate._tool_arguments import faults_text

MARK = "importgate"
"""The key in a code tool's metadata, which survives wrappers."""


async def callable_tools(ctx: RunContext[Any], selector: ToolSelector[Any]) -> list[Signature]:
    """Those that the model could call in this step, and that `selector` picks."""
    found: dict[str, Signature] = {}
    for tool in ctx.tools.values():
        if _suits_scripts(ctx, tool) and await matches_tool_selector(selector, ctx, tool):
            # A tool whose names do not suit Python stays the model's to call.
            with suppress(ValueError):
                signature = Signature(
                    tool.name,
                    tool.description or "",
                    tool.parameters_json_schema,
                    tool.return_schema,
                )
                found.setdefault(signature.name, signature)
    return list(found.values())


def _suits_scripts(ctx: RunContext[Any], tool: ToolDefinition) -> bool:
    return (
        tool.kind in ("function", "unapproved")
        and ctx.is_tool_available(tool)
        and MARK not in (tool.metadata or {})
        # Such a tool, as for tool search, works through what it leaves in the history.
        and tool.tool_kind is None
        # A signature goes into the instructions, which are the operator's word.
        and tool.description_authority == "operator"
    )


class ScriptCalls:
    """The calls of one script. They take turns, which keeps them within every concurrency limit."""

    def __init__(self, ctx: RunContext[Any]) -> None:
        self._ctx = ctx
        self._turn = asyncio.Lock()

    def functions(self, signatures: list[Signature]) -> Functions:
        return {each.name: functools.partial(self._call, each) for each in signatures}

    async def _call(self, signature: Signature, /, *args: object, **kwargs: object) -> object:
        name, manager = signature.name, self._ctx.tool_manager
        assert manager is not None
        call = ToolCallPart(signature.tool_name, signature.bind(args, kwargs))
        try:
            async with self._turn:
                self._check_usage_limit()
                # Raw errors leave the model's own retries unspent.
                value = await manager.handle_call(call, wrap_validation_errors=False)
        except ApprovalRequired:
            raise needs_approval(name) from None
        except CallDeferred:
            raise needs_approval(name, "an answer from outside the run") from None
        except ValidationError as error:
            raise ValueError(f"{name}(): {faults_text(error)}") from None
        except (ModelRetry, ToolFailed, ToolFailedError, ToolRetryError):
            raise
        except Exception as error:
            raise EndsAgentRun(error) from None
        if isinstance(value, ToolDenied):
            raise PermissionError(f"{name}() was not called: {value.message}")
        return plain_value(name, value.return_value if isinstance(value, ToolReturn) else value)

    def _check_usage_limit(self) -> None:
        """The run checks only the model's calls, and counts each once it has returned."""
        ctx = self._ctx
        if ctx.usage_limits is None:
            return
        responses = (each for each in reversed(ctx.messages) if isinstance(each, ModelResponse))
        ids = [call.tool_call_id for call in next(responses, ModelResponse([])).tool_calls]
        uncounted = len(ids) - ids.index(ctx.tool_call_id) if ctx.tool_call_id in ids else 1
        projected = replace(ctx.usage, tool_calls=ctx.usage.tool_calls + uncounted + 1)
        ctx.usage_limits.check_before_tool_call(projected)
