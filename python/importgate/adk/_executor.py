"""GateCodeExecutor: runs the fenced code blocks of a model's answers."""

from __future__ import annotations

import base64
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from google.adk.agents import Context, InvocationContext
from google.adk.code_executors import BaseCodeExecutor
from google.adk.code_executors.code_execution_utils import (
    CodeExecutionInput,
    CodeExecutionResult,
    File,
)
from google.adk.code_executors.code_executor_context import CodeExecutorContext
from google.adk.models.llm_request import LlmRequest
from pydantic import ConfigDict, Field, PrivateAttr

from importgate._answers import Advice, needs_terms, result_text
from importgate._errors import GateError
from importgate._for_models import checked_files, guarded, run_keywords, with_limits
from importgate._functions import Functions
from importgate._gate import AsyncGate, Gate, as_async, as_sync, client_of_gate
from importgate._gate_faults import raise_if_gate_failed
from importgate._options import RunOptions, SessionOptions
from importgate._record import Isolation
from importgate._request import expect_positive
from importgate._result import Result
from importgate._sandboxes import Sandboxes
from importgate._session_protocol import expect_valid
from importgate._terms import advice_for, terms
from importgate._threads import in_thread
from importgate.adk._artifacts import with_storable_names
from importgate.adk._attachments import Attachments
from importgate.adk._block_tools import functions_for_block, offer_to_blocks
from importgate.adk._invocations import (
    Aborted,
    conversation_of,
    outermost,
    refuse_ways_around,
    saves_artifacts,
)
from importgate.adk._notebook import Notebook
from importgate.adk._notes import NOT_SAVED, ONLY_IMAGES
from importgate.adk._script_tools import ScriptTools, checked_tools
from importgate.adk._skills import is_skill_script, skill_result

_NEW_SANDBOX = "The sandbox is new: the variables and files of earlier blocks are gone."
_LAST_BLOCK = (
    "Too many blocks have failed in a row, so no more will run for this message. "
    "Answer in words, with what you have."
)
# All that ADK's own code for optimize_data_file takes from outside the language.
_DATA_FILE_PROBE = (
    "import pandas as pd\npd.DataFrame, pd.concat, pd.option_context\npd.read_csv('data.csv')"
)


class GateCodeExecutor(BaseCodeExecutor):
    """Runs each block in a fresh sandbox, or with `stateful`, in one for each conversation."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid", frozen=True)

    gate: Gate | AsyncGate = Field(exclude=True)
    tools: tuple[Any, ...] = Field((), exclude=True, repr=False)
    """Functions, tools and toolsets that blocks call as functions. They need `before_model`."""
    files: Mapping[str, Any] | None = Field(None, exclude=True, repr=False)
    """For every sandbox: each path's bytes, text, or `Path` on this machine."""
    timeout_seconds: float | None = None  # type: ignore[assignment]  # ADK's is an int
    error_retry_attempts: int = 8
    """ADK counts a refusal as a failure, so its own 2 would stop a model that is doing well."""
    minimum_isolation: Isolation | None = None
    artifact_paths: tuple[str, ...] = ()
    memory_bytes: int | None = None
    lifetime_seconds: float | None = None
    idle_seconds: float | None = None
    on_result: Callable[[Result, InvocationContext], object] | None = Field(None, exclude=True)
    """Gets every block's full result, in a worker thread, before the model hears of it."""
    on_output: Callable[[str, str], object] | None = Field(None, exclude=True)
    """Gets a stream's name and its text as a block writes it, in a worker thread."""

    _notebooks: Sandboxes = PrivateAttr(default_factory=Sandboxes)

    def __init__(self, gate: Gate | AsyncGate, **settings: Any) -> None:
        # Raises TypeError, where pydantic would raise its own error.
        client_of_gate(gate)
        super().__init__(**{"gate": gate, **settings})
        self._check_settings()
        checked_files(self.files)
        checked_tools(self.tools)
        if self.optimize_data_file:
            self._check_pandas()

    async def before_model(self, callback_context: Context, llm_request: LlmRequest) -> None:
        """An agent's `before_model_callback`: ADK does not call an executor before the model.

        Tells the model the gate's terms, and raises for settings that would go around the gate.
        """
        invocation = callback_context.get_invocation_context()
        self._check_invocation(invocation, llm_request)
        attachments = self._attachments(invocation)
        attachments.replace_data_parts(llm_request)
        description = await as_async(self.gate).describe()
        instruction = terms(
            self._purpose() + attachments.warning,
            self.gate,
            with_limits(description, self.timeout_seconds, self.memory_bytes),
            files=[*(self.files or ()), *attachments.files],
        )
        if self.tools:
            tools = await ScriptTools.of(self.tools, callback_context)
            offer_to_blocks(invocation, tools)
            instruction += f"\n{tools.text}"
        # GatePlugin calls this too.
        if instruction not in str(llm_request.config.system_instruction):
            llm_request.append_instructions([instruction])

    def execute_code(
        self, invocation_context: InvocationContext, code_execution_input: CodeExecutionInput
    ) -> CodeExecutionResult:
        """Blocks: ADK calls it in a thread. Raises GateRunError if the gate itself fails."""
        invocation, code = invocation_context, code_execution_input.code
        self._check_invocation(invocation)
        attachments = self._attachments(invocation)
        attachments.log_warning()
        files = attachments.files | _contents(code_execution_input.input_files)
        options = RunOptions(
            artifact_paths=self.artifact_paths,
            timeout_seconds=self.timeout_seconds,
            memory_bytes=self.memory_bytes,
            minimum_isolation=self.minimum_isolation,
        )
        is_skill = is_skill_script(code)
        on_output = None if is_skill else guarded("on_output", self.on_output)
        functions = {} if is_skill else self._functions(invocation)
        cancel = Aborted(invocation)
        notes = []
        if self.stateful:
            notebook = self._notebook(invocation)
            result, is_new = notebook.run(code, files, options, functions, on_output, cancel)
            if is_new and (notebook.opened > 1 or _has_run_code(invocation)):
                notes.append(_NEW_SANDBOX)
            shown = result if is_skill else notebook.without_unchanged(result, self.artifact_paths)
        else:
            keywords = run_keywords(replace(options, files={**(self.files or {}), **files}))
            shown = result = as_sync(self.gate).run(
                code, **keywords, functions=functions, on_output=on_output, cancel=cancel
            )
        if self.on_result is not None:
            self.on_result(result, invocation)
        if not cancel.is_set():
            raise_if_gate_failed(result, model_wrote_request=False)
        if is_skill:
            return skill_result(result, self._advice(result), notes)
        if shown.artifacts and not saves_artifacts(invocation):
            shown = replace(shown, artifacts=())
            notes.append(NOT_SAVED)
        if result.status != "completed" and self._is_last_attempt(invocation):
            notes.append(_LAST_BLOCK)
        return _for_adk(with_storable_names(shown, invocation), self._advice(result), notes)

    async def close_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        """Destroys the sandbox of one ADK session, if it has one."""
        await in_thread(lambda _: self._notebooks.release((app_name, user_id, session_id)))

    async def close(self) -> None:
        """Destroys every sandbox, and leaves the gate open. After a GateError, call it again."""
        await in_thread(lambda _: self._notebooks.release())

    def _functions(self, invocation: InvocationContext) -> Functions:
        functions = functions_for_block(invocation) if self.tools else {}
        # With optimize_data_file, ADK runs blocks of its own before it calls the model.
        if functions is None and not self.optimize_data_file:
            raise ValueError(
                "an executor with tools must tell the model of them: give the agent "
                "before_model_callback=executor.before_model, or the app a GatePlugin"
            )
        return functions or {}

    def _purpose(self) -> str:
        opening, closing = self.code_block_delimiters[0]
        lines = []
        # With optimize_data_file, ADK says this itself.
        if not self.optimize_data_file:
            lines.append(
                "To run Python, write one block like this as text, and wait for its result:\n"
                f"{opening}print(6 * 7){closing}\n"
                "Never emit a native executable_code part or call a code_execution tool."
            )
        if self.stateful:
            lines.append("Variables and files persist from block to block.")
        else:
            lines.append("Each block runs in a fresh sandbox: nothing persists. Print results.")
        return "\n".join(lines) + self._saved_files()

    def _saved_files(self) -> str:
        paths = ", ".join(self.artifact_paths)
        return f" The user gets these files, if written: {paths}." if paths else ""

    def _advice(self, result: Result) -> Advice:
        fate = "They stay for later blocks." if self.stateful else "They are gone now."
        images = "So too with images that are shown, as by plt.show()."
        delivery = f"{self._saved_files()} {images}" if self.artifact_paths else f" {ONLY_IMAGES}"
        if needs_terms(result):
            with suppress(GateError):
                return advice_for(self.gate, as_sync(self.gate).describe(), fate + delivery)
        return Advice(fate + delivery)

    def _attachments(self, invocation: InvocationContext) -> Attachments:
        # With optimize_data_file, ADK takes CSV files itself.
        skip_type = "text/csv" if self.optimize_data_file else None
        return Attachments(invocation, taken=self.files or (), skip_type=skip_type)

    def _is_last_attempt(self, invocation: InvocationContext) -> bool:
        # A copy, since the context writes to the state that it is given.
        context = CodeExecutorContext(dict(invocation.session.state))
        return context.get_error_count(invocation.invocation_id) + 1 >= self.error_retry_attempts

    def _options(self) -> SessionOptions:
        return SessionOptions(
            lifetime_seconds=self.lifetime_seconds,
            idle_seconds=self.idle_seconds,
            memory_bytes=self.memory_bytes,
            minimum_isolation=self.minimum_isolation,
        )

    def _notebook(self, invocation: InvocationContext) -> Notebook:
        # Copies of an executor share their sandboxes, but only if their settings are equal.
        gate, options, files = as_sync(self.gate), self._options(), self.files or {}
        key = (*conversation_of(outermost(invocation)), self.gate, options, tuple(files))
        return cast(Notebook, self._notebooks.get(key, lambda: Notebook(gate, options, files)))

    def _check_settings(self) -> None:
        expect_valid(self._options())
        if self.timeout_seconds is not None:
            expect_positive("timeout_seconds", self.timeout_seconds, int, float)
        for name in ("on_result", "on_output"):
            if inspect.iscoroutinefunction(getattr(self, name)):
                raise ValueError(f"{name} is called in a thread, so it cannot be async")
        if self.error_retry_attempts < 1:
            raise ValueError("error_retry_attempts must be at least 1, or ADK runs no code at all")
        if not self.code_block_delimiters:
            raise ValueError("code_block_delimiters is empty, so ADK would find no code")
        for name in ("optimize_data_file", "lifetime_seconds", "idle_seconds"):
            if getattr(self, name) and not self.stateful:
                raise ValueError(f"{name} needs stateful=True: without it, nothing persists")

    def _check_pandas(self) -> None:
        gate = as_sync(self.gate)
        needs = "optimize_data_file=True makes ADK run pandas.read_csv"
        if gate.check(_DATA_FILE_PROBE).verdict != "allowed":
            raise ValueError(f"{needs}, which the policy refuses: try the policy 'agent'")
        languages = [each for each in gate.describe().languages if each.name == "python"]
        if not any(package.name == "pandas" for each in languages for package in each.packages):
            raise ValueError(
                f"{needs}: install pandas in the Python that the gate gives to scripts"
            )

    def _check_invocation(
        self, invocation: InvocationContext, request: LlmRequest | None = None
    ) -> None:
        # model_copy() changes settings unchecked.
        self._check_settings()
        refuse_ways_around(invocation, request)
        if self.artifact_paths and not saves_artifacts(invocation):
            raise ValueError("artifact_paths needs a Runner with an artifact_service")


def _contents(files: Iterable[File]) -> dict[str, bytes]:
    contents = {}
    for file in files:
        if isinstance(file.content, bytes):
            contents[file.name] = file.content
            continue
        try:
            contents[file.name] = base64.b64decode(
                "".join(file.content.splitlines()), validate=True
            )
        except ValueError:
            raise ValueError(
                f"the input file {file.name!r} is a str but not base64: give raw data as bytes"
            ) from None
    return contents


def _has_run_code(invocation: InvocationContext) -> bool:
    """Whether the agent has run code in this conversation, perhaps in another process."""
    return any(
        part.code_execution_result is not None
        for event in list(invocation.session.events)
        if event.content and invocation.agent and event.author == invocation.agent.name
        for part in event.content.parts or ()
    )


def _for_adk(result: Result, advice: Advice, notes: list[str]) -> CodeExecutionResult:
    """ADK takes any stderr for a failure, and then hides stdout. So one stream holds all text."""
    # No block has to write every file.
    missing = tuple(file for file in result.missing_artifacts if file.reason != "not_found")
    text = "\n".join([*notes, result_text(replace(result, missing_artifacts=missing), advice)])
    succeeded = result.status == "completed"
    return CodeExecutionResult(
        stdout=text if succeeded else "",
        stderr="" if succeeded else text,
        output_files=[File(file.path, file.content, file.mime_type) for file in result.artifacts],
        exit_code=result.exit_code,
    )
