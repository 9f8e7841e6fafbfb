"""Carries an executor's tools from `before_model` to the blocks of the model's answer.

ADK runs a block on a thread, and tells it neither the event loop nor an event to put changes in.
"""

from __future__ import annotations

import asyncio
import functools
import weakref

from google.adk.agents import Context, InvocationContext
from google.adk.events import Event, EventActions

from importgate._functions import Functions
from importgate.adk._script_tools import AsyncFunction, ScriptTools

_Offer = tuple[ScriptTools, asyncio.AbstractEventLoop]

# By the session's identity, which all copies of an invocation share, and then by agent and branch.
_offers: dict[int, dict[tuple[str, str | None], _Offer]] = {}


def offer_to_blocks(invocation: InvocationContext, tools: ScriptTools) -> None:
    key = id(invocation.session)
    if key not in _offers:
        weakref.finalize(invocation.session, _offers.pop, key, None)
    _offers.setdefault(key, {})[_place(invocation)] = tools, asyncio.get_running_loop()


def functions_for_block(invocation: InvocationContext) -> Functions | None:
    """None if nothing was offered."""
    offer = _offers.get(id(invocation.session), {}).get(_place(invocation))
    if offer is None:
        return None
    tools, loop = offer
    functions = tools.functions(invocation, functools.partial(_store, invocation, asyncio.Lock()))
    return {name: _on_loop(loop, function) for name, function in functions.items()}


def _place(invocation: InvocationContext) -> tuple[str, str | None]:
    return getattr(invocation.agent, "name", ""), invocation.branch


def _on_loop(loop: asyncio.AbstractEventLoop, function: AsyncFunction) -> AsyncFunction:
    """A tool's connections, such as those to an MCP server, belong to the application's loop."""

    async def moved(*args: object, **kwargs: object) -> object:
        return await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(function(*args, **kwargs), loop)
        )

    return moved


async def _store(invocation: InvocationContext, lock: asyncio.Lock, actions: EventActions) -> None:
    if actions.state_delta or actions.artifact_delta:
        event = Event(
            invocation_id=invocation.invocation_id,
            author=_place(invocation)[0],
            branch=invocation.branch,
            actions=EventActions(
                state_delta=actions.state_delta, artifact_delta=actions.artifact_delta
            ),
        )
        async with lock:
            await invocation.session_service.append_event(invocation.session, event)
        # AgentTool throws its session away, and keeps only the changes of events that it is given.
        if isinstance(caller := getattr(invocation.artifact_service, "tool_context", 0), Context):
            caller.state.update(actions.state_delta)
    if actions.transfer_to_agent or actions.escalate or actions.render_ui_widgets:
        raise RuntimeError(
            "the tool ran, but a code block cannot transfer, escalate or show a widget. "
            "Call it as a tool of its own"
        )
