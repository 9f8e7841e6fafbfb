"""LangChain's tools as a script's functions, in a real agent."""

import asyncio
import dataclasses
import datetime
import enum
from contextlib import closing
from typing import Annotated, Literal

import numpy
import pandas
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain.tools import InjectedState, InjectedStore, ToolRuntime
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    tool,
)
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from pydantic import BaseModel, Field
from support.adapters import attempts
from support.daemon import Daemon
from support.langchain_model import QUESTION, ScriptedModel

from importgate import Gate
from importgate.langchain import GateCodeTool

THREAD = {"configurable": {"thread_id": "1", "user": "ann"}}


class Ledger(BaseTool):
    name: str = "book"
    description: str = "Books an amount."
    entries: list

    def _run(self, amount: int):
        self.entries.append(amount)
        return {"balance": sum(self.entries)}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with (
        closing(Daemon(tmp_path_factory.mktemp("daemon"))) as daemon,
        Gate(daemon.url, minimum_isolation="container") as gate,
    ):
        yield gate


@pytest.fixture(params=["invoke", "ainvoke"])
def printed(request, gate):
    """Has an agent's model write one script of `calls`, and gives a line for each."""

    def run(tools, *calls, config=THREAD, approvals=0, is_told=True, **options):
        call = {"name": "run_code", "args": {"code": attempts(*calls)}, "id": "1"}
        model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), "done"]))
        code_tool = GateCodeTool(
            gate, tools=tools, middleware=options.get("middleware") if is_told else None
        )
        agent = create_agent(model, [code_tool], checkpointer=InMemorySaver(), **options)
        approval = Command(resume={"decisions": [{"type": "approve"}]})
        for given in [QUESTION, *[approval] * approvals]:
            state = getattr(agent, request.param)(given, config)
            state = asyncio.run(state) if request.param == "ainvoke" else state
        assert state["messages"][-1].content == "done"
        return state["messages"][-2].artifact["stdout"].splitlines()

    return run


def test_a_script_calls_every_kind_of_tool_with_validated_arguments(printed):
    def add(a: int, b: int = 1) -> int:
        """Adds."""
        return a + b

    @tool("get-weather")
    async def weather(city: str) -> dict:
        """Forecasts."""
        return {city: 20}

    @tool(response_format="content_and_artifact")
    def search() -> tuple:
        """Searches."""
        return "1 hit", [Document("text")]

    ledger, shout = Ledger(entries=[100]), Tool("shout", str.upper, "Shouts.")
    calls = "add('2', 3)", "get_weather('Oslo')", "book(1)", "shout('a')"
    *values, found, invalid, extra, missing = printed(
        [add, weather, ledger, shout, search],
        *calls,
        "search()",
        "add('x')",
        "add(1, 2, 3)",
        "add()",
    )
    assert values == ["5", "{'Oslo': 20}", "{'balance': 101}", "A"]
    assert "'content': '1 hit'" in found and "'page_content': 'text'" in found
    assert invalid.startswith("ValueError 'add(): a: Input should be") and "at most 2" in extra
    assert "missing required arguments: a" in missing
    assert ledger.entries == [100, 1]


def test_injected_parameters_come_from_the_graph_and_never_from_the_script(printed):
    @tool
    def whoami(
        runtime: ToolRuntime,
        config: RunnableConfig,
        messages: Annotated[list, InjectedState("messages")],
        store: Annotated[object, InjectedStore()],
        role: Annotated[str, InjectedToolArg] = "guest",
    ) -> list:
        """Says who asks."""
        user = config["configurable"]["user"]
        return [user, role, messages[0].content, store is runtime.store is kept]

    @tool
    def own_id(call_id: Annotated[str, InjectedToolCallId]) -> str:
        """Gives its call's id."""
        return call_id

    class Watcher(BaseCallbackHandler):
        def on_tool_start(self, serialized, input_str, **_):
            started.append(serialized["name"])

    kept, started = InMemoryStore(), []
    forged = (f"whoami({name}='x')" for name in ("role", "runtime", "config", "messages", "store"))
    config = THREAD | {"callbacks": [Watcher()]}
    honest, call_id, *refused = printed(
        [whoami, own_id], "whoami()", "own_id()", *forged, store=kept, config=config
    )
    assert honest == "['ann', 'guest', 'Compute', True]" and call_id.startswith("script_")
    assert ["unexpected keyword" in line for line in refused] == [True] * 5
    assert started == ["run_code", "whoami", "own_id"]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_a_call_that_a_person_must_review_is_not_made(printed, mode):
    large = {"allowed_decisions": ["approve"], "when": lambda r: r.tool_call["args"]["amount"] > 9}
    review = HumanInTheLoopMiddleware({"book": large, "pay": True}, interrupt_mode=mode)
    ledger, payments = Ledger(entries=[]), Ledger(name="pay", entries=[])
    _, *refused = printed([ledger, payments], "book(1)", "book(10)", "pay(1)", middleware=[review])
    assert ["needs approval" in line for line in refused] == [True, True]
    assert (ledger.entries, payments.entries) == ([1], [])


def test_approving_the_script_approves_none_of_its_calls(printed):
    @tool
    def ask() -> str:
        """Asks first."""
        return ledger.invoke({"amount": 1}) if interrupt("Sure?") else "no"

    ledger = Ledger(entries=[])
    review = HumanInTheLoopMiddleware({"run_code": True, "book": True})
    booked, asked = printed([ledger, ask], "book(1)", "ask()", middleware=[review], approvals=1)
    assert booked.startswith("PermissionError") and "needs a person's answer" in asked
    assert ledger.entries == []


def test_middleware_can_veto_and_rewrite_a_scripts_calls(printed):
    class Guard(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            return self.veto(request) or self.redact(handler(request))

        async def awrap_tool_call(self, request, handler):
            return self.veto(request) or self.redact(await handler(request))

        def veto(self, request):
            if request.tool_call["args"] == {"amount": 9}:
                return ToolMessage("vetoed", tool_call_id=request.tool_call["id"], status="error")

        def redact(self, message):
            is_secret = message.content == '{"balance": 3}'
            return message.model_copy(update={"content": "hidden"}) if is_secret else message

    ledger = Ledger(entries=[])
    lines = printed([ledger], "book(9)", "book(1)", "book(2)", middleware=[Guard()])
    assert lines == ["ToolException 'vetoed'", "{'balance': 1}", "hidden"]
    assert ledger.entries == [1, 2]


def test_no_call_is_made_behind_middleware_that_the_tool_was_not_given(printed, caplog):
    ledger, middleware = Ledger(entries=[]), [HumanInTheLoopMiddleware({"book": True})]
    [told] = printed([ledger], "book(1)", middleware=middleware, is_told=False)
    assert "middleware=" in told and "middleware=" in caplog.text
    assert ledger.entries == []


def test_values_arrive_as_plain_data_or_not_at_all(gate):
    class Colour(enum.Enum):
        RED = "red"

    class Blob(BaseModel):
        data: bytes
        colour: Colour

    @dataclasses.dataclass
    class Day:
        date: datetime.date

    values = [
        ([Blob(data=b"\xff", colour=Colour.RED)], [{"data": b"\xff", "colour": "red"}]),
        ({1: Day(datetime.date(2020, 1, 2))}, {1: {"date": "2020-01-02"}}),
        ({numpy.int64(2)}, [2]),
        (pandas.DataFrame({"a": [1]}), {"index": [0], "columns": ["a"], "data": [[1]]}),
        (pandas.Timestamp("2020-01-02"), "2020-01-02T00:00:00"),
    ]
    given = [*(value for value, _ in values), object(), Command(update={"a": 1})]

    def get(index: int):
        """Gets a value."""
        return given[index]

    code = attempts(*(f"get({index})" for index in range(len(given))))
    text = GateCodeTool(gate, tools=[get]).invoke(code)
    *lines, opaque, command = text.partition("stdout:\n")[2].splitlines()
    assert lines == [str(plain) for _, plain in values]
    assert "get() ran, but its value is not plain data" in opaque
    assert "Command, which has no effect" in command


def test_signatures_are_whole_however_many_and_the_description_stays_short(gate):
    class Filter(BaseModel):
        field: str = Field(description="A column.")

    def query(where: list[Filter], order: Literal["up", "down"] = "up"):
        """Finds rows."""

    schema = {"properties": {"page-size": {"type": "integer", "minimum": 1}, "from": {}}}
    schema["required"] = ["from"]
    many = [
        StructuredTool(
            name=f"{n}.list", description="x" * 500, args_schema=schema, func=lambda **given: given
        )
        for n in range(50)
    ]
    code_tool = GateCodeTool(gate, tools=[query, *many])
    offered = convert_to_openai_tool(code_tool)["function"]
    assert len(offered["description"]) < 1024 and "query" in offered["description"]
    assert list(offered["parameters"]["properties"]) == [
        "code",
        "language",
        "files",
        "artifact_paths",
    ]
    told = offered["parameters"]["properties"]["code"]["description"]
    assert "def query(where: list[Filter], order: Literal['up', 'down'] = 'up'):" in told
    assert "A column." in told and told.count("x" * 500) == told.count('"minimum":1') == 50
    assert "def _49_list(from_: Any, page_size: int = ...):" in told
    assert code_tool.invoke("print(_49_list(1, page_size=2))").endswith(
        "{'from': 1, 'page-size': 2}"
    )
    script = {"code": "console.log((await _0_list(7)).from)", "language": "javascript"}
    assert code_tool.invoke(script).endswith("stdout:\n7")
    with pytest.raises(ValueError, match="'a-b' and 'a_b' would both be a_b"):
        GateCodeTool(gate, tools=[Ledger(name=name, entries=[]) for name in ("a-b", "a_b")])
