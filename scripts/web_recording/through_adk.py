"""One tool call through ADK's real runner and GatePlugin."""

from __future__ import annotations

import asyncio
import functools
import sys
from collections.abc import AsyncGenerator
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools.function_tool import FunctionTool
from google.genai import types

from importgate import Gate, GateError
from importgate.adk import GatePlugin, GateRunError
from web_recording.hops import record_scenarios
from web_recording.scenarios import Json, Scenario, Turn


class ScriptedModel(BaseLlm):
    model: str = "scripted"
    script: Json
    asked: Json | None = None
    heard: Json | None = None

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        if self.asked is None:
            self.asked = self.script
            part = types.Part.from_function_call(
                name=self.script["tool"], args=self.script["arguments"]
            )
        else:
            for told in llm_request.contents[-1].parts or ():
                if told.function_response:
                    self.heard = told.function_response.response
            part = types.Part(text="Done.")
        yield LlmResponse(content=types.Content(role="model", parts=[part]))


def play(gate: Gate, scenario: Scenario) -> Turn:
    script = {"tool": "run_code", "arguments": scenario.arguments}
    if scenario.file:
        script = {"tool": "write_file", "arguments": scenario.file}
    model = ScriptedModel(script=script)
    plugin = GatePlugin(gate, command_timeout_seconds=scenario.timeout_seconds)
    calls: list[str] = []
    tools = [_noting_calls(tool, calls) for tool in plugin.get_tools()]
    agent = LlmAgent(name="agent", model=model, tools=[*tools])
    try:
        asyncio.run(_ask(App(name="recording", root_agent=agent, plugins=[plugin])))
        answer = model.heard
    except GateError as error:
        answer = {"raised": type(error).__name__, "message": str(error)}
        if isinstance(error, GateRunError):
            answer |= {"ran": error.result.ran, "status": error.result.status}
    return Turn(model.asked or {}, answer, adapter_called=bool(calls))


def _noting_calls(tool: FunctionTool, calls: list[str]) -> FunctionTool:
    function = tool.func

    @functools.wraps(function)
    async def noted(**arguments: Any) -> Any:
        calls.append(tool.name)
        return await function(**arguments)

    tool.func = noted
    return tool


async def _ask(app: App) -> None:
    async with InMemoryRunner(app=app) as runner:
        await runner.run_debug("Go.", quiet=True)


if __name__ == "__main__":
    record_scenarios(play, "google-adk", sys.argv[1])
