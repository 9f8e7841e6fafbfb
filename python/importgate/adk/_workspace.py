"""What the tools and the environment do in a session, whoever owns it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TypeVar

from importgate._answers import SESSION_ENDED, not_run
from importgate._errors import GateError, SessionEndedError
from importgate._gate import AsyncGate, as_async, gate_of
from importgate._gate_faults import GateRunError, raise_if_gate_failed
from importgate._result import Result
from importgate._sandboxes import Sandbox
from importgate._session import AsyncSession, as_async_session
from importgate._threads import in_thread
from importgate.adk._notes import NEXT_IS_EMPTY

T = TypeVar("T")


class Workspace:
    def __init__(self, source: AsyncSession | Sandbox) -> None:
        self._source = source

    @property
    def gate(self) -> AsyncGate:
        source = self._source
        return gate_of(source) if isinstance(source, AsyncSession) else as_async(source.gate)

    @property
    def ended_note(self) -> str:
        is_replaced = isinstance(self._source, Sandbox)
        return f"{SESSION_ENDED} {NEXT_IS_EMPTY}" if is_replaced else SESSION_ENDED

    async def session(self) -> AsyncSession:
        source = self._source
        if isinstance(source, AsyncSession):
            return source
        return as_async_session(await in_thread(lambda _: source.session()))

    async def run(self, work: Callable[[AsyncSession], Awaitable[Result]]) -> Result:
        """Raises GateRunError if the gate itself fails."""
        try:
            session = await self.session()
        except GateError as error:
            raise GateRunError(not_run(error)) from error
        result = await work(session)
        if result.session_ended:
            await self._forget(session)
        raise_if_gate_failed(result, model_wrote_request=True)
        return result

    async def on_files(self, work: Callable[[AsyncSession], Awaitable[T]]) -> T:
        """A path or content that the daemon refuses is a ValueError."""
        session = await self.session()
        try:
            return await work(session)
        except SessionEndedError as error:
            await self._forget(session)
            raise _Ended(self.ended_note, error.refusal) from error
        except GateError as error:
            if error.refusal is not None and error.refusal.reason in ("request", "policy"):
                raise ValueError(error.refusal.message) from error
            raise

    async def file_names(self) -> list[str]:
        """Empty if they cannot be listed, which the model's first call will explain."""
        try:
            listing = await (await self.session()).list_files()
        except (GateError, OSError):
            return []
        return [entry.path for entry in listing.entries if entry.kind == "file"]

    async def _forget(self, session: AsyncSession) -> None:
        source = self._source
        if isinstance(source, Sandbox):
            await in_thread(lambda _: source.forget(session.id))


class _Ended(SessionEndedError, ValueError):
    """ADK's EditFile passes on to the model only a ValueError."""
