"""GateEnvironment: a session behind ADK's EnvironmentToolset."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from google.adk.agents import Context
from google.adk.environment import BaseEnvironment, EnvironmentScope, ExecutionResult
from google.adk.models.llm_request import LlmRequest

from importgate._description import Description
from importgate._for_models import checked_files
from importgate._gate import AsyncGate, Gate, as_async, as_sync, gate_of
from importgate._options import Files, SessionOptions
from importgate._record import Isolation
from importgate._result import Result
from importgate._rules import granted_hosts
from importgate._sandboxes import Key, Sandbox, Sandboxes
from importgate._session import AsyncSession, Session, as_async_session
from importgate._session_protocol import expect_valid
from importgate._shell import WORKSPACE, command_notes, exit_code, expect_shell, no_shell
from importgate._terms import data_terms, network_terms
from importgate._threads import in_thread
from importgate.adk._attachments import Attachments
from importgate.adk._invocations import conversation_of, outermost, refuse_ways_around
from importgate.adk._workspace import Workspace

_NAME, _INSTEAD = "GateEnvironment", "GateCodeExecutor, gate_tools or GatePlugin"


@dataclass
class GateExecutionResult(ExecutionResult):
    truncated: bool = False
    """Whether the supervisor dropped output. Nothing in the text marks the place."""
    result: Result | None = field(default=None, repr=False)
    """The gate's full result."""


class GateEnvironment(BaseEnvironment):
    """Owns its session, unless it comes from `wrap` or `attach`."""

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        scope: EnvironmentScope = EnvironmentScope.SHARED,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
    ) -> None:
        """Waits for the gate's description, and raises ValueError if its policy has no shell."""
        options = expect_valid(
            SessionOptions(
                lifetime_seconds=lifetime_seconds,
                idle_seconds=idle_seconds,
                memory_bytes=memory_bytes,
                minimum_isolation=minimum_isolation,
            )
        )
        self._set_up(gate, EnvironmentScope(scope), options)
        self._files: Files = checked_files(files)
        expect_shell(self._gate, _NAME, _INSTEAD)

    @classmethod
    def wrap(cls, session: Session | AsyncSession) -> GateEnvironment:
        """Works in the caller's session, and never destroys or replaces it."""
        borrowed = as_async_session(session)
        if not borrowed.shell:
            raise no_shell(_NAME, _INSTEAD)
        environment = cls.__new__(cls)
        cls._set_up(environment, gate_of(borrowed), EnvironmentScope.SHARED, borrowed)
        return environment

    @classmethod
    def attach(cls, session_id: str, gate: Gate | AsyncGate) -> GateEnvironment:
        """As `wrap`, by the session's id. Waits for the daemon's answer."""
        return cls.wrap(as_sync(gate).attach(session_id))

    def _set_up(
        self, gate: Gate | AsyncGate, scope: EnvironmentScope, source: SessionOptions | AsyncSession
    ) -> None:
        self._gate, self._async_gate = as_sync(gate), as_async(gate)
        self._scope = scope
        self._source = source
        self._files = {}
        self._sandboxes = Sandboxes()
        self._description: Description | None = None

    @property
    def scope(self) -> EnvironmentScope:
        return self._scope

    @property
    def working_dir(self) -> Path:
        return Path(WORKSPACE)

    async def before_model(self, callback_context: Context, llm_request: LlmRequest) -> None:
        """An agent's `before_model_callback`. Tells the model of its files and mounts."""
        invocation = callback_context.get_invocation_context()
        refuse_ways_around(invocation, llm_request)
        attachments = Attachments(invocation, most_bytes=0)
        attachments.log_warning()
        description = await self._async_gate.describe()
        hosts = granted_hosts(self._gate, description)
        network = network_terms(hosts, True) if hosts else "The environment has no network."
        lines = [network + attachments.warning]
        lines += data_terms(description, self._files)
        if description.mounts:
            lines.append("Read /data with commands: the file tools reach only /workspace.")
        llm_request.append_instructions(["\n".join(lines)])

    async def initialize(self, *, ctx: Context | None = None) -> None:
        if ctx is not None:
            refuse_ways_around(ctx.get_invocation_context())
        await self._workspace(ctx).session()

    async def close(self) -> None:
        """Destroys the sessions that it owns. After a GateError, call it again."""
        await in_thread(lambda _: self._sandboxes.release())
        self.is_initialized = False

    async def release(self, ctx: Context) -> None:
        """Destroys the session of one user or ADK session. With the scope SHARED, none."""
        if key := self._key(ctx):
            await in_thread(lambda _: self._sandboxes.release(key))

    async def execute(
        self, command: str, *, timeout: float | None = None, ctx: Context | None = None
    ) -> GateExecutionResult:
        """The daemon's maximum applies if `timeout` is None, or is above that maximum."""
        if self._description is None:
            self._description = await self._async_gate.describe()
        longest = self._description.maximums.timeout_ms / 1000
        seconds = longest if timeout is None else min(timeout, longest)
        workspace = self._workspace(ctx)
        result = await workspace.run(
            lambda session: session.run_command(command, timeout_seconds=seconds)
        )
        notes = command_notes(result, granted_hosts(self._gate, self._description))
        if result.session_ended:
            notes.insert(0, workspace.ended_note)
        return GateExecutionResult(
            exit_code=exit_code(result),
            stdout=result.stdout,
            stderr="\n".join(filter(None, [*notes, result.stderr])),
            timed_out=result.status == "timed_out",
            truncated=result.stdout_truncated or result.stderr_truncated,
            result=result,
        )

    async def read_file(self, path: Path | str, *, ctx: Context | None = None) -> bytes:
        """FileNotFoundError if it is absent; ValueError, as ADK expects, if it is unreadable."""
        try:
            return await self._workspace(ctx).on_files(
                lambda session: session.read_file(os.fspath(path))
            )
        except FileNotFoundError:
            raise
        except OSError as error:
            raise ValueError(str(error)) from error

    async def write_file(
        self, path: Path | str, content: str | bytes, *, ctx: Context | None = None
    ) -> None:
        await self._workspace(ctx).on_files(
            lambda session: session.write_file(os.fspath(path), content)
        )

    def _key(self, ctx: Context | None) -> Key:
        if self._scope is EnvironmentScope.SHARED:
            return ()
        if ctx is None:
            raise ValueError(f"with the scope {self._scope.name}, pass the caller's `ctx`")
        conversation = conversation_of(outermost(ctx.get_invocation_context()))
        return conversation[:2] if self._scope is EnvironmentScope.USER else conversation

    def _workspace(self, ctx: Context | None) -> Workspace:
        # The toolset closes only an environment that is marked as initialized.
        self.is_initialized = True
        source = self._source
        if isinstance(source, AsyncSession):
            return Workspace(source)
        return Workspace(
            self._sandboxes.get(self._key(ctx), lambda: Sandbox(self._gate, source, self._files))
        )
