"""GateCodeTool in a real Crew, on CrewAI's text path and on its function-calling path."""

import asyncio
import copy
import datetime
import json

import pytest
from crewai import Agent, BaseLLM, Crew, Task
from crewai.hooks import (
    HookAborted,
    clear_all_tool_call_hooks,
    register_after_tool_call_hook,
    register_before_tool_call_hook,
)
from crewai.tools import BaseTool
from crewai.tools import tool as as_tool
from pydantic import BaseModel
from support.adapters import (
    LONG_SECONDS,
    SLEEP,
    assert_cancelling_stops_the_sandbox,
    attempts,
    output_of_example,
)
from support.daemon import Daemon
from support.proxy import Proxy

from importgate import AsyncGate, Gate
from importgate.crewai import GateCodeTool

# CrewAI uses its own deprecated fields.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai")

RANDOM = {"code": "import secrets; print(secrets.token_hex())"}


class ScriptedModel(BaseLLM):
    """Calls the tool with each of `calls` in turn."""

    calls: list
    native: bool
    prompts: list

    def supports_function_calling(self):
        return self.native

    def call(self, messages, tools=None, **_):
        self.prompts.append(copy.deepcopy((messages, tools)))
        if len(self.prompts) > len(self.calls):
            return "Final Answer: done"
        arguments = json.dumps(self.calls[len(self.prompts) - 1])
        if not self.native:
            return f"Thought: run it\nAction: run_code\nAction Input: {arguments}"
        function = {"name": "run_code", "arguments": arguments}
        return [{"id": f"call{len(self.prompts)}", "type": "function", "function": function}]

    def observations(self):
        messages = self.prompts[-1][0]
        if self.native:
            return [message["content"] for message in messages if message["role"] == "tool"]
        said = [message["content"] for message in messages if message["role"] == "assistant"]
        return [text.partition("Observation:")[2].strip() for text in said]

    def answers(self):
        return [json.JSONDecoder().raw_decode(text)[0] for text in self.observations()]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"))
    yield daemon
    daemon.kill()


@pytest.fixture
def gate(daemon):
    with Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate


@pytest.fixture(params=["text", "native"])
def crew_of(request):
    def make(tool, *calls, **options):
        native = request.param == "native"
        model = ScriptedModel(model="scripted", calls=list(calls), native=native, prompts=[])
        agent = Agent(role="Analyst", goal="Compute", backstory="None", llm=model, tools=[tool])
        task = Task(description="Compute", expected_output="A word", agent=agent)
        return Crew(agents=[agent], tasks=[task], **options), model

    return make


def test_a_refused_model_corrects_itself(gate, crew_of):
    corrected = {
        "code": "print(int(open('a').read()) * int(open('b').read())); open('c', 'w').write('é')",
        "files": [{"path": "b", "content": "7"}],
        "artifact_paths": ["c"],
    }
    javascript = {"code": "console.log(require('path').basename('a/b'))", "language": "javascript"}
    results = []
    tool = GateCodeTool(gate, files={"a": b"6"}, timeout_seconds=45, on_result=results.append)
    crew, model = crew_of(tool, {"code": "import socket"}, corrected, javascript)
    crew.kickoff()
    refused, ran, other = model.answers()
    assert (refused["ran"], refused["refusal"]["reason"]) == (False, "policy")
    assert "socket" in refused["refusal"]["message"]
    assert (ran["ran"], ran["stdout"], other["stdout"]) == (True, "42\n", "b\n")
    assert results[1].artifacts[0].content == "é".encode()
    assert results[1].record.limits.timeout_ms == 45_000
    for told in ("Nothing persists", "statistics", "crypto", "45 s", "working folder: "):
        assert told in str(model.prompts[0])
    assert len(tool.description) < 1024


def test_the_cache_never_answers(gate, crew_of):
    crew, model = crew_of(GateCodeTool(gate), RANDOM, {"code": "pass"}, RANDOM, cache=True)
    cache = crew.agents[0].tools_handler.cache
    cache.add("run_code", json.dumps(RANDOM), '{"ran": true, "stdout": "stale"}')
    cache.add("another_tool", json.dumps(RANDOM), "kept")
    crew.kickoff()
    first, _, second = model.answers()
    assert len({first["stdout"], second["stdout"], "stale"}) == 3
    assert crew.agents[0].tools_handler.cache is cache
    assert cache.read("another_tool", json.dumps(RANDOM)) == "kept"


def test_only_the_text_path_holds_back_a_call_that_repeats_the_last(gate, crew_of):
    results = []
    crew, model = crew_of(GateCodeTool(gate, on_result=results.append), RANDOM, RANDOM)
    crew.kickoff()
    assert len(results) == (2 if model.native else 1)
    assert model.observations()[1].startswith("{") == model.native


def test_neither_a_lost_answer_nor_a_faulty_callback_runs_the_code_again(daemon, crew_of, caplog):
    proxy = Proxy(daemon)
    proxy.faults["/v1/runs"] = lambda exchange: (exchange.forward(), exchange.hang_up())
    with Gate(proxy.url, minimum_isolation="container") as gate:
        crew, model = crew_of(GateCodeTool(gate, on_result=lambda _: 1 / 0), RANDOM)
        crew.kickoff()
    proxy.close()
    assert [answer["ran"] for answer in model.answers()] == ["unknown"]
    assert proxy.runs == 1
    assert "ZeroDivisionError" in caplog.text


def test_a_model_cannot_set_the_terms_or_replace_the_applications_files(gate):
    tool = GateCodeTool(gate, files={"a": "1"})
    with pytest.raises(ValueError, match="policy"):
        tool.run(code="import socket", policy="none")
    answer = json.loads(tool.run(code="pass", files=[{"path": "a", "content": "2"}]))
    assert (answer["ran"], answer["refusal"]["reason"]) == (False, "request")


def test_a_closed_gate_is_an_answer(gate):
    tool = GateCodeTool(gate)
    gate.close()
    assert json.loads(tool.run(code="pass"))["ran"] is False


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"policy": "none"}, TypeError),
        ({"cache_function": lambda *_: True}, TypeError),
        ({"on_result": asyncio.sleep}, TypeError),
        ({"files": {"a": 1}}, TypeError),
        ({"timeout_seconds": 10**6}, ValueError),
    ],
)
def test_bad_options_are_refused_at_once(gate, options, error):
    with pytest.raises(error):
        GateCodeTool(gate, **options)


def test_cancelling_arun_stops_the_sandbox(daemon):
    gate = AsyncGate(daemon.url, minimum_isolation="container")
    tool = GateCodeTool(gate, timeout_seconds=LONG_SECONDS)
    asyncio.run(assert_cancelling_stops_the_sandbox(tool.arun(code=SLEEP), daemon.process.pid))
    assert json.loads(asyncio.run(tool.arun(code="print(1)")))["stdout"] == "1\n"


def test_the_example(tmp_path):
    output = output_of_example("crewai_crew.py", tmp_path)
    assert "refused" in output
    assert "The mean is 4" in output


def test_long_output_keeps_both_ends_and_is_marked(gate):
    answer = GateCodeTool(gate).run(code="print('first', 'x' * 100_000, 'last')")
    fields = json.loads(answer)
    assert fields["stdout_truncated"] is True
    assert fields["stdout"].startswith("first")
    assert fields["stdout"].endswith("last\n")
    assert len(answer) < 16_200


def test_artifacts_are_named_and_their_content_is_left_out(gate):
    code = "open('a.txt', 'w').write('abc')"
    assert json.loads(GateCodeTool(gate).run(code=code, artifact_paths=["a.txt", "b.txt"])) == {
        "ran": True,
        "status": "completed",
        "exit_code": 0,
        "artifacts": [{"path": "a.txt", "mime_type": "text/plain", "size_bytes": 3}],
        "missing_artifacts": [{"path": "b.txt", "reason": "not_found"}],
    }


class Entry(BaseModel):
    balance: int
    day: datetime.date


class Ledger(BaseTool):
    name: str = "Book Amount"
    description: str = "Books an amount."
    entries: list

    def _run(self, amount: int, times: int = 1) -> Entry:
        self.entries += [amount] * times
        return Entry(balance=sum(self.entries), day=datetime.date(2020, 1, 2))


@pytest.fixture
def hooks():
    yield
    clear_all_tool_call_hooks()


def test_a_script_calls_tools_within_their_schemas_and_usage_limits(gate, crew_of):
    @as_tool
    async def double(number: int) -> int:
        """Doubles a number."""
        return 2 * number

    ledger = Ledger(entries=[100], max_usage_count=2)
    code_tool = GateCodeTool(gate, tools=[ledger, double])
    calls = "book_amount('2', 3)", "book_amount('x')", "book_amount(double(2))", "book_amount(1)"
    crew, model = crew_of(code_tool, {"code": attempts(*calls)})
    crew.kickoff()
    first, invalid, second, spent = model.answers()[0]["stdout"].splitlines()
    assert first == "{'balance': 106, 'day': '2020-01-02'}" and "110" in second
    assert invalid.startswith("ValueError") and "usage limit" in spent
    assert ledger.entries == [100, 2, 2, 2, 4]
    assert "def book_amount(amount: int, times: int = 1) -> dict:" in str(model.prompts[0])
    assert len(code_tool.description) < 1024
    with pytest.raises(ValueError, match="both be book_amount"):
        GateCodeTool(gate, tools=[ledger, Ledger(name="book-amount", entries=[])])


@pytest.mark.parametrize("is_async", [False, True])
def test_hooks_approve_and_rewrite_a_scripts_calls(gate, crew_of, hooks, monkeypatch, is_async):
    answers = iter(["no", "yes", "yes"])
    monkeypatch.setattr("builtins.input", lambda: next(answers))

    def approve(call):
        if (call.tool_name, call.agent.role) != ("book_amount", "Analyst"):
            return None
        if call.tool_input["amount"] > 50:
            raise HookAborted("too much")
        return call.request_human_input("Book it?") == "yes"

    def redact(call):
        return "hidden" if call.tool_input == {"amount": 3} else None

    register_before_tool_call_hook(approve)
    register_after_tool_call_hook(redact)
    ledger = Ledger(entries=[])
    calls = (f"book_amount({amount})" for amount in (99, 1, 2, 3))
    crew, model = crew_of(GateCodeTool(gate, tools=[ledger]), {"code": attempts(*calls)})
    asyncio.run(crew.akickoff()) if is_async else crew.kickoff()
    large, declined, approved, redacted = model.answers()[0]["stdout"].splitlines()
    assert large == declined == "PermissionError 'book_amount() was not called: a hook blocked it'"
    assert "'balance': 2" in approved and redacted == "hidden"
    assert ledger.entries == [2, 3]
