"""smolagents' MCP tools. They are tested here, as mcpadapt needs the older MCP SDK of this venv."""

import sys

from mcp import StdioServerParameters
from smolagents import ChatMessage, CodeAgent, LogLevel, MCPClient, Model
from support import counter_server

from importgate.smolagents import GateExecutor


class ScriptedModel(Model):
    def generate(self, messages, **_):
        code = "add_up(2, 3); add_up({'amount': 1}); final_answer(add_up(amount=10)['total'])"
        return ChatMessage(role="assistant", content=f"<code>{code}</code>")


def test_an_mcp_tool_keeps_its_state_and_takes_the_arguments_of_its_signature(gate_to):
    server = StdioServerParameters(command=sys.executable, args=[counter_server.__file__])
    executor = GateExecutor(gate_to(pool_memory_bytes=0), tools="host")
    with (
        MCPClient(server, structured_output=True) as tools,
        CodeAgent(tools, ScriptedModel(), executor=executor, verbosity_level=LogLevel.OFF) as agent,
    ):
        assert "def add_up(amount: integer, times: integer)" in agent.system_prompt
        assert agent.run("Add") == 17
        assert tools[0](amount=0) == {"total": 17}
