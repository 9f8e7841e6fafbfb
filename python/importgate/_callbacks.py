"""Calls `on_output` and host functions where the caller is, while a thread reads the answer.

So a slow callback holds up neither the daemon nor the call's deadline. The output that it has yet
to take waits here, joined into one text for each stream, and is never more than the result's own.
"""

from __future__ import annotations

import inspect
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from importgate._call import Call
from importgate._functions import Functions, IncomingCall, Runner
from importgate._threads import in_thread, start_thread

T = TypeVar("T")
OnOutput = Callable[[str, str], object]

# A signal does not end a wait on every platform.
_SLICE_SECONDS = 0.5


class _Backlog:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._waiting: dict[str, bytearray] = {}
        self._lock = threading.Lock()

    def add(self, stream: str, text: bytes) -> None:
        if not text:
            return
        with self._lock:
            was_empty = not self._waiting
            self._waiting.setdefault(stream, bytearray()).extend(text)
        if was_empty:
            self._wake()

    def take(self) -> list[tuple[str, str]]:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        return [(stream, text.decode()) for stream, text in waiting.items()]


@dataclass(frozen=True, slots=True)
class Callbacks:
    cancel: threading.Event | None
    on_output: OnOutput | None
    functions: Functions = field(default_factory=dict)
    session_id: str | None = None

    def __post_init__(self) -> None:
        if self.on_output is not None and not callable(self.on_output):
            raise TypeError(f"on_output must be callable, not {type(self.on_output).__name__}")


def with_callbacks(work: Callable[[Call], T], callbacks: Callbacks) -> T:
    """A function runs on this thread, as objects such as SQLite's need, unless one does already."""
    call, on_output = Call(callbacks.cancel), callbacks.on_output
    if on_output is None and not callbacks.functions:
        return work(call)
    if inspect.iscoroutinefunction(on_output):
        raise TypeError("on_output can be async only with an AsyncGate")
    news: queue.SimpleQueue[IncomingCall | BaseException | None] = queue.SimpleQueue()
    backlog = _Backlog(lambda: news.put(None))
    is_in_function = threading.Lock()

    def abort(error: BaseException) -> None:
        # At once, since this thread may be in another function.
        runner.end()
        news.put(error)
        call.cancel()

    def take_call(incoming: IncomingCall) -> None:
        if is_in_function.acquire(blocking=False):
            news.put(incoming)
        else:
            runner.start(incoming)

    def finish(_: object) -> None:
        runner.end()
        news.put(None)

    runner = Runner(callbacks.functions, callbacks.session_id, None, abort)
    call.on_output = None if on_output is None else backlog.add
    call.on_function_call = take_call
    try:
        outcome = start_thread(lambda: work(call))
        outcome.add_done_callback(finish)
        while True:
            item = None
            with suppress(queue.Empty):
                item = news.get(timeout=_SLICE_SECONDS)
            is_done = outcome.done() and news.empty()
            for stream, text in backlog.take():
                if on_output is not None:
                    on_output(stream, text)
            if isinstance(item, BaseException):
                raise item
            if item is not None:
                runner.perform(item, on_return=is_in_function.release)
            elif is_done:
                return outcome.result()
    except BaseException:
        runner.end()
        call.cancel()
        raise


async def with_callbacks_async(work: Callable[[Call], T], callbacks: Callbacks) -> T:
    """An async function runs on this loop, and any other on a thread."""
    on_output = callbacks.on_output
    if on_output is None and not callbacks.functions:
        return await in_thread(work, callbacks.cancel)
    import asyncio

    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    aborts: list[BaseException] = []

    def wake() -> None:
        # The loop may have closed since the call was cancelled.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(woken.set)

    def abort(error: BaseException) -> None:
        runner.end()
        aborts.append(error)
        wake()

    call, backlog = Call(callbacks.cancel), _Backlog(wake)
    runner = Runner(callbacks.functions, callbacks.session_id, loop, abort)
    call.on_output = None if on_output is None else backlog.add
    call.on_function_call = runner.start
    try:
        outcome = start_thread(lambda: work(call))
        outcome.add_done_callback(lambda _: wake())
        while True:
            await woken.wait()
            woken.clear()
            is_done = outcome.done()
            for stream, text in backlog.take():
                if on_output is not None and inspect.isawaitable(
                    returned := on_output(stream, text)
                ):
                    await returned
            if aborts:
                raise aborts[0]
            if is_done:
                return outcome.result()
    except BaseException:
        call.cancel()
        raise
    finally:
        runner.end()
