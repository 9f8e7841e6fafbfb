"""How the asyncio classes await the blocking core."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from importgate._call import Call

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


async def in_thread(work: Callable[[Call], T], cancel: threading.Event | None = None) -> T:
    """Awaits a blocking call, and cancels it along with the task.

    No state then belongs to a loop, and large bodies are hashed off the loop's thread.
    """
    # Slow to import, and a caller that gets here has it already.
    import asyncio

    call = Call(cancel)
    try:
        return await asyncio.wrap_future(start_thread(lambda: work(call)))
    except BaseException:
        call.cancel()
        raise


async def in_thread_or_undone(work: Callable[[], T], undo: Callable[[T], None]) -> T:
    """If the task is cancelled, the work still finishes, and is then undone."""
    import asyncio

    outcome = start_thread(work)
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        start_thread(lambda: undo(outcome.result()))
        raise


def start_thread(work: Callable[[], T]) -> Future[T]:
    """Each call has its own thread, since a pool would make short runs wait behind long runs."""
    from concurrent.futures import Future

    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def perform() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    run = contextvars.copy_context().run
    threading.Thread(target=run, args=[perform], name="importgate-call", daemon=True).start()
    return outcome
