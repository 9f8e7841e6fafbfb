"""The `run_code` tool, which most adapters offer a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from importgate._answers import not_run
from importgate._errors import GateError
from importgate._for_models import (
    OnOutput,
    checked_files,
    described_with_limits,
    listed,
    run_keywords,
)
from importgate._functions import Functions
from importgate._gate import AsyncGate, Gate, as_async, as_sync
from importgate._gate_faults import raise_if_gate_failed
from importgate._options import Files, RunOptions
from importgate._result import Refusal, Result, own_result
from importgate._script_tools import EndsAgentRun, Signature, signatures_text
from importgate._terms import advice_for, terms
from importgate._tool_arguments import CheckArguments, RunArguments, faults_text, with_note_on_code

NAME = "run_code"
FRESH_PURPOSE = (
    "Runs a script in a fresh sandbox. Nothing persists between calls. Print what you need to see. "
    "Figures that are shown or left open are returned as image files."
)
_NAMES_ROOM = 80
_FILES_ARE_GONE = "They are gone now. To get one, run again with it in artifact_paths."


class CodeTool:
    """The application sets the terms here. A model gives only `RunArguments`."""

    def __init__(
        self,
        gate: Gate | AsyncGate,
        options: RunOptions,
        purpose: str = FRESH_PURPOSE,
        *,
        streams_files: bool = False,
        signatures: Sequence[Signature] = (),
    ) -> None:
        """With `streams_files`, the files are for a session, and need not fit in one request."""
        self.gate, self.async_gate = as_sync(gate), as_async(gate)
        self.files = checked_files(options.files)
        self.options = options
        self.daemon = described_with_limits(
            gate, replace(options, files=None) if streams_files else options
        )
        self.arguments = RunArguments
        """What a model gives. Its schema has the signatures, as a description lacks room."""
        if signatures:
            self.arguments = with_note_on_code(signatures_text(signatures, javascript=True))
            names = listed([each.name for each in signatures], _NAMES_ROOM)
            purpose += f" It can call the functions that `code` describes: {names}."
        self.description = terms(
            purpose, gate, self.daemon, files=self.files, languages=("python", "javascript")
        )
        self.advice = advice_for(gate, self.daemon, _FILES_ARE_GONE)

    def run(
        self,
        arguments: RunArguments,
        on_output: OnOutput | None = None,
        functions: Functions | None = None,
    ) -> Result:
        # A gate raises these only before it sends anything, as for a file that has gone.
        try:
            keywords = self._keywords(arguments)
            return self.gate.run(
                arguments.code, **keywords, functions=functions, on_output=on_output
            )
        except (GateError, OSError, ValueError) as error:
            return not_run(error)

    async def arun(
        self,
        arguments: RunArguments,
        on_output: OnOutput | None = None,
        functions: Functions | None = None,
    ) -> Result:
        try:
            keywords = self._keywords(arguments)
            return await self.async_gate.run(
                arguments.code, **keywords, functions=functions, on_output=on_output
            )
        except (GateError, OSError, ValueError) as error:
            return not_run(error)

    async def answer(
        self, given: str | Mapping[str, object], on_output: OnOutput | None, functions: Functions
    ) -> Result:
        """Takes a model's unchecked arguments, or their JSON. Raises what it could not correct."""
        try:
            if isinstance(given, str):
                arguments = RunArguments.model_validate_json(given)
            else:
                arguments = RunArguments.model_validate(given)
        except ValidationError as error:
            refusal = Refusal("request", f"The arguments are wrong. {faults_text(error)}")
            return own_result(False, "refused", refusal=refusal)
        try:
            result = await self.arun(arguments, on_output, functions)
        except EndsAgentRun as ending:
            raise ending.error from ending.error.__cause__
        self.raise_if_gate_failed(arguments, result)
        return result

    def raise_if_gate_failed(self, arguments: RunArguments, result: Result) -> None:
        offered = {"python", *(language.name for language in self.daemon.languages)}
        # A model that chose a language which the daemon lacks can choose again.
        if arguments.language in offered or result.refusal is None:
            raise_if_gate_failed(result, model_wrote_request=True)

    def models_files(self, arguments: CheckArguments) -> Files:
        """Raises GateError if one would replace another, or one of the application's."""
        files: dict[str, bytes | str] = {}
        for file in arguments.files:
            if file.path in files or file.path in self.files:
                message = f"there already is a file {file.path!r}"
                raise GateError(message, Refusal("request", message))
            files[file.path] = file.data()
        return files

    def _keywords(self, arguments: RunArguments) -> dict[str, Any]:
        return run_keywords(self.options) | {
            "language": arguments.language,
            "files": {**self.files, **self.models_files(arguments)},
            "artifact_paths": arguments.artifact_paths,
        }
