"""One tool call through a real Crew and GateCodeTool. It runs under .venv-crewai."""

from __future__ import annotations

import json
import sys
from typing import Any

from crewai import Agent, BaseLLM, Crew, Task

from importgate import Gate
from importgate.crewai import GateCodeTool
from web_recording.hops import record_scenarios, watching
from web_recording.scenarios import Json, Scenario, Turn


class ScriptedModel(BaseLLM):
    script: Json
    asked: Json | None = None
    heard: str = ""

    def supports_function_calling(self) -> bool:
        return True

    def call(self, messages: Any, *others: Any, **options: Any) -> Any:
        if self.asked is not None:
            self.heard = next(each["content"] for each in messages if each["role"] == "tool")
            return "Final Answer: done"
        self.asked = self.script
        function = {"name": self.script["tool"], "arguments": json.dumps(self.script["arguments"])}
        return [{"id": "call", "type": "function", "function": function}]


def play(gate: Gate, scenario: Scenario) -> Turn:
    arguments = scenario.arguments | ({"files": [scenario.file]} if scenario.file else {})
    model = ScriptedModel(model="scripted", script={"tool": "run_code", "arguments": arguments})
    with watching(GateCodeTool, "_run") as run:
        tool = GateCodeTool(gate, timeout_seconds=scenario.timeout_seconds)
        agent = Agent(role="Analyst", goal="Compute", backstory="None", llm=model, tools=[tool])
        task = Task(description="Compute", expected_output="A word", agent=agent)
        Crew(agents=[agent], tasks=[task]).kickoff()
    # The tool's answers are JSON, and CrewAI's own are prose.
    answer = json.loads(model.heard) if model.heard.startswith("{") else model.heard
    return Turn(model.asked or {}, answer, adapter_called=run.called)


if __name__ == "__main__":
    record_scenarios(play, "crewai", sys.argv[1])
