"""ADK's tools as a script's functions, through each way in that runs Python."""

import asyncio
import datetime
import re
import sys

import pytest
from adk.harness import Chat, agent, block, call, run
from fastapi.openapi.models import OAuth2, OAuthFlowAuthorizationCode, OAuthFlows
from google.adk.auth import AuthConfig, AuthCredential, OAuth2Auth
from google.adk.events import RequestInput
from google.adk.plugins import BasePlugin
from google.adk.tools import (
    AgentTool,
    FunctionTool,
    LongRunningFunctionTool,
    ToolContext,
    google_search,
)
from google.adk.tools.authenticated_function_tool import AuthenticatedFunctionTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from google.genai import types
from mcp import StdioServerParameters
from pydantic import BaseModel
from support import counter_server
from support.adapters import attempts
from support.program import PATIENCE

from importgate.adk import GateCodeExecutor, GatePlugin, gate_tools


class Entry(BaseModel):
    amount: int
    day: datetime.date


def book(entry: Entry, tool_context: ToolContext, times: int = 1) -> Entry:
    """Books an entry."""
    tool_context.state["balance"] = tool_context.state.get("balance", 0) + entry.amount * times
    return Entry(amount=tool_context.state["balance"], day=entry.day)


@pytest.fixture(params=["executor", "stateful", "gate_tools", "plugin"])
def chat_of(request, gate):
    """A chat whose model will write one script of `calls`."""

    def make(tools, *calls, plugins=(), **options):
        code = attempts(*calls)
        if request.param == "gate_tools":
            offered = gate_tools(session := gate.session(), tools=tools)
            request.addfinalizer(session.close)
            return Chat(agent(call("execute", code=code), tools=offered, **options), *plugins)
        if request.param == "plugin":
            plugin = GatePlugin(gate, tools=tools)
            root = agent(call("run_code", code=code), tools=plugin.get_tools(), **options)
            return Chat(root, plugin, *plugins)
        executor = GateCodeExecutor(gate, tools=tools, stateful=request.param == "stateful")
        request.addfinalizer(lambda: run(executor.close()))
        options |= {"code_executor": executor, "before_model_callback": executor.before_model}
        return Chat(agent(block(code), **options), *plugins)

    return make


def printed(chat):
    [heard] = chat.model.heard or chat.say()
    text = (
        heard["stdout"]
        if isinstance(heard, dict)
        else re.search("(?s)stdout:\n(.*?)\n*```", heard)[1]
    )
    return text.splitlines()


def test_a_script_calls_functions_and_agents_and_their_changes_are_kept(chat_of):
    async def save(text: str, tool_context: ToolContext) -> dict:
        """Saves a note."""
        await tool_context.save_artifact(
            "note", types.Part.from_bytes(data=text.encode(), mime_type="text/plain")
        )
        return {"result": text}

    entry = "{'amount': 2, 'day': '2020-01-02'}"
    chat = chat_of(
        [book, save, AgentTool(agent("Paris.", name="atlas"))],
        f"book({entry}, 3)",
        f"book(entry={entry})['amount']",
        "save('hi')",
        "atlas('The capital?')",
        f"book({entry}, tool_context=1)",
        "book()",
    )
    *values, forged, missing = printed(chat)
    assert values == ["{'amount': 6, 'day': '2020-01-02'}", "8", "{'result': 'hi'}", "Paris."]
    assert "unexpected keyword argument 'tool_context'" in forged and "arguments: entry" in missing
    assert (
        run(
            chat.runner.session_service.get_session(app_name="app", user_id="ann", session_id="s")
        ).state["balance"]
        == 8
    )
    assert chat.artifact("note").data == b"hi"
    assert "def book(entry: Entry, times: int = 1)" in chat.model.instructions[0]
    assert "book" not in chat.model.offered


def test_no_tool_is_called_without_its_confirmation_or_sign_in(chat_of):
    def pay(amount: int):
        paid.append(amount)

    def wipe():
        paid.append("wiped")

    def ask(tool_context: ToolContext):
        if tool_context.tool_confirmation:
            return paid.append("asked")
        return tool_context.request_confirmation(hint="Sure?")

    def mail():
        paid.append("mailed")

    urls = {"authorizationUrl": "https://a.invalid/", "tokenUrl": "https://a.invalid/"}
    auth = AuthConfig(
        auth_scheme=OAuth2(flows=OAuthFlows(authorizationCode=OAuthFlowAuthorizationCode(**urls))),
        raw_auth_credential=AuthCredential(
            auth_type="oauth2", oauth2=OAuth2Auth(client_id="a", client_secret="b")
        ),
    )
    paid = []
    tools = [
        FunctionTool(pay, require_confirmation=lambda amount: amount > 9),
        FunctionTool(wipe, require_confirmation=True),
        ask,
        AuthenticatedFunctionTool(func=mail, auth_config=auth),
    ]
    chat = chat_of(tools, "pay(1)", "pay(10)", "wipe()", "ask()", "mail()")
    allowed, *unconfirmed, signed_out = printed(chat)
    assert (allowed, paid) == ("None", [1])
    assert ["needs the user's confirmation" in line for line in unconfirmed] == [True] * 3
    assert "needs the user to sign in" in signed_out
    assert not any(event.long_running_tool_ids for event in chat.events)


def test_callbacks_and_plugins_can_veto_and_rewrite_a_scripts_calls(chat_of):
    def echo(number: int):
        seen.append(number)
        return 12 // number

    class Veto(BasePlugin):
        async def before_tool_callback(self, *, tool, tool_args, tool_context):
            return {"error": "plugin"} if tool_args == {"number": 1} else None

    def before(tool, args, tool_context):
        return {"error": "callback"} if tool is guarded and args == {"number": 2} else None

    def after(tool, args, tool_context, tool_response):
        return {"result": "hidden"} if tool_response == 4 else None

    seen, guarded = [], FunctionTool(echo)
    calls = (f"echo({number})" for number in (1, 2, 3, 4, 0))
    callbacks = {"before_tool_callback": before, "after_tool_callback": after}
    *values, raised = printed(chat_of([guarded], *calls, plugins=[Veto("veto")], **callbacks))
    assert values == ["{'error': 'plugin'}", "{'error': 'callback'}", "hidden", "3"]
    assert raised.startswith("ZeroDivisionError") and seen == [3, 4, 0]


def test_an_mcp_server_keeps_its_state_and_its_connection(chat_of):
    server = StdioServerParameters(command=sys.executable, args=[counter_server.__file__])
    toolset = McpToolset(
        connection_params=StdioConnectionParams(server_params=server, timeout=PATIENCE)
    )

    async def on_the_applications_loop():
        return asyncio.get_running_loop() is loops[0]

    async def converse():
        loops.append(asyncio.get_running_loop())
        try:
            await chat.turn()
        finally:
            await toolset.close()

    loops = []
    calls = (f"add_up({given})['structuredContent']" for given in ("2, 3", "amount=1"))
    chat = chat_of([toolset, on_the_applications_loop], *calls, "on_the_applications_loop()")
    run(converse())
    assert printed(chat) == ["{'total': 6}", "{'total': 7}", "True"]
    assert "def add_up(amount: int, times: int = 1):" in chat.model.instructions[0]


def test_what_a_toolset_cannot_offer_is_logged_and_told(gate, caplog):
    class Given(BaseToolset):
        async def get_tools(self, readonly_context=None):
            return [FunctionTool(abs), LongRunningFunctionTool(book)]

    class Broken(BaseToolset):
        async def get_tools(self, readonly_context=None):
            raise ConnectionError("it is down")

    plugin = GatePlugin(gate, tools=[Given(tool_name_prefix="my"), Broken()])
    chat = Chat(
        agent(call("run_code", code=attempts("my_abs(-1)")), tools=plugin.get_tools()), plugin
    )
    assert printed(chat) == ["1"]
    assert "cannot call: my_book, the tools of a Broken" in chat.model.instructions[0]
    assert "long-running" in caplog.text and "it is down" in caplog.text


def test_an_executor_behind_an_agent_tool_changes_the_callers_state(gate):
    executor = GateCodeExecutor(gate, tools=[book])
    code = block("book({'amount': 2, 'day': '2020-01-02'})")
    clerk = agent(
        code, name="clerk", code_executor=executor, before_model_callback=executor.before_model
    )
    chat = Chat(agent(call("clerk", request="Book"), tools=[AgentTool(clerk)]))
    chat.say()
    assert 2 in [event.actions.state_delta.get("balance") for event in chat.events]


def test_a_script_hands_the_conversation_over(gate):
    def hand_over(tool_context: ToolContext):
        tool_context.actions.transfer_to_agent = "other"

    plugin = GatePlugin(gate, tools=[hand_over])
    others = [agent("Hello.", name="other")]
    root = agent(call("run_code", code="hand_over()"), tools=plugin.get_tools(), sub_agents=others)
    chat = Chat(root, plugin)
    chat.say()
    assert chat.events[-1].author == "other"


def test_what_a_script_could_never_call_is_refused_at_once(gate):
    def ask():
        yield RequestInput(message="Sure?")

    for tools, cause in [
        ([ask], "may pause"),
        ([LongRunningFunctionTool(book)], "long-running"),
        ([google_search], "not a function"),
        ([book, FunctionTool(book)], "would both be book"),
    ]:
        with pytest.raises(ValueError, match=cause):
            GatePlugin(gate, tools=tools)
    chat = Chat(agent(block("1"), code_executor=GateCodeExecutor(gate, tools=[book])))
    with pytest.raises(ValueError, match="before_model"):
        chat.say()
