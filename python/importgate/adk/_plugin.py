"""GatePlugin: tools with one sandbox for each invocation."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterable, Mapping
from weakref import WeakValueDictionary

from google.adk.agents import Context, InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext

from importgate._errors import GateError
from importgate._for_models import checked_files, with_limits
from importgate._gate import AsyncGate, Gate, as_sync
from importgate._options import SessionOptions
from importgate._record import Isolation
from importgate._request import expect_positive
from importgate._rules import allows_shell
from importgate._sandboxes import Key, Sandbox, Sandboxes
from importgate._session_protocol import expect_valid
from importgate._terms import terms
from importgate._threads import in_thread
from importgate.adk._attachments import Attachments
from importgate.adk._executor import GateCodeExecutor
from importgate.adk._invocations import conversation_of, outermost, refuse_cfc
from importgate.adk._script_tools import AnyTool, checked_tools
from importgate.adk._tools import Answer, GateTool, file_tools, run
from importgate.adk._workspace import Workspace

_DEFAULT_TIMEOUT_SECONDS = 60
_WATCH_SECONDS = 0.1

_log = logging.getLogger("importgate.adk")


class GatePlugin(BasePlugin):
    """Give `get_tools()` to agents, and the plugin itself to their App."""

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        tools: Iterable[AnyTool] = (),
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        command_timeout_seconds: float | None = None,
        minimum_isolation: Isolation | None = None,
        name: str = "importgate",
    ) -> None:
        """The timeout is for code too. By default it is 60 s, or the daemon's maximum if less.

        The code of `run_code` calls `tools` as functions.
        """
        super().__init__(name)
        if command_timeout_seconds is not None:
            expect_positive("command_timeout_seconds", command_timeout_seconds, int, float)
        self._gate = as_sync(gate)
        self._tools = checked_tools(tools)
        self._files = checked_files(files)
        self._timeout_seconds = command_timeout_seconds
        self._options = expect_valid(
            SessionOptions(
                lifetime_seconds=lifetime_seconds,
                idle_seconds=idle_seconds,
                memory_bytes=memory_bytes,
                minimum_isolation=minimum_isolation,
            )
        )
        self._sandboxes = Sandboxes()
        self._running: WeakValueDictionary[Key, InvocationContext] = WeakValueDictionary()

    def get_tools(self) -> list[FunctionTool]:
        """`run_code`, `run_command` if the policy has a shell, `read_file` and `write_file`.

        It waits for the gate's description, and opens no sandbox.
        """
        description = self._gate.describe()
        longest = description.maximums.timeout_ms / 1000
        timeout = self._timeout_seconds or min(_DEFAULT_TIMEOUT_SECONDS, longest)
        if timeout > longest:
            raise ValueError(f"command_timeout_seconds is above the daemon's maximum, {longest:g}")
        limited = with_limits(description, timeout, self._options.memory_bytes)
        has_shell = allows_shell(self._gate, description)

        async def instruction(context: ToolContext, request: LlmRequest) -> str:
            self._key_of_running(context)
            attachments = self._attachments(context)
            attachments.replace_data_parts(request)
            purpose = f"The tool `run_code` has these terms.{attachments.warning}"
            files = [*self._files, *attachments.files]
            return terms(purpose, self._gate, limited, files=files, has_shell=has_shell)

        async def run_code(code: str, tool_context: ToolContext) -> Answer:
            """Runs Python in a sandbox. Variables and files last until the user's next message.

            Args:
              code: The source. Its last expression comes back as `value`.
            """
            workspace = self._workspace(tool_context)
            return await run(
                workspace,
                tool_context,
                code,
                shell=False,
                has_shell=has_shell,
                tools=self._tools,
                timeout_seconds=timeout,
            )

        async def run_command(command: str, tool_context: ToolContext) -> Answer:
            """Runs a shell command in the sandbox's /workspace.

            Args:
              command: For `sh -c`.
            """
            workspace = self._workspace(tool_context)
            return await run(
                workspace,
                tool_context,
                command,
                shell=True,
                has_shell=True,
                timeout_seconds=timeout,
            )

        shell = [GateTool(run_command)] if has_shell else []
        return [GateTool(run_code, instruction, self._tools), *shell, *file_tools(self._workspace)]

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        refuse_cfc(invocation_context)
        self._running[_key(invocation_context)] = invocation_context

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> None:
        executor = getattr(callback_context.get_invocation_context().agent, "code_executor", None)
        if isinstance(executor, GateCodeExecutor):
            await executor.before_model(callback_context, llm_request)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        key = _key(invocation_context)
        self._running.pop(key, None)
        await in_thread(lambda _: self._release(key))

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        await self.after_run_callback(invocation_context=invocation_context)

    async def close(self) -> None:
        """Destroys every sandbox, and leaves the gate open. After a GateError, call it again."""
        self._running.clear()
        await in_thread(lambda _: self._sandboxes.release())

    def _key_of_running(self, context: ToolContext) -> Key:
        key = _key(outermost(context.get_invocation_context()))
        if key not in self._running:
            raise GateError(
                "these tools work only in a running invocation that has their GatePlugin, "
                "which releases their sandbox: pass App(plugins=[plugin])"
            )
        return key

    def _attachments(self, context: ToolContext) -> Attachments:
        return Attachments(context.get_invocation_context(), taken=self._files)

    def _workspace(self, context: ToolContext) -> Workspace:
        key = self._key_of_running(context)

        def make() -> Sandbox:
            attachments = self._attachments(context)
            attachments.log_warning()
            sandbox = Sandbox(self._gate, self._options, {**self._files, **attachments.files})
            threading.Thread(
                target=self._watch, args=(key, sandbox), name="importgate-watch", daemon=True
            ).start()
            return sandbox

        return Workspace(self._sandboxes.get(key, make))

    def _watch(self, key: Key, sandbox: Sandbox) -> None:
        """ADK tells no plugin of a cancelled task. This is a thread, so as to outlast the loop."""
        while not sandbox.released.wait(_WATCH_SECONDS):
            if self._is_over(key):
                self._release(key)
                return

    def _is_over(self, key: Key) -> bool:
        invocation = self._running.get(key)
        return invocation is None or invocation.is_aborted

    def _release(self, key: Key) -> None:
        # The invocation's own outcome matters more. close() tries again, and raises.
        try:
            self._sandboxes.release(key)
        except GateError as error:
            _log.warning("%s", error)


def _key(invocation: InvocationContext) -> Key:
    return (*conversation_of(invocation), invocation.invocation_id)
