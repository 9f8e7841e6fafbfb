"""An agent whose tool keeps its state in this process. Needs `smolagents`, and no API key."""

from smolagents import ChatMessage, CodeAgent, Model, Tool

from importgate import Gate
from importgate.smolagents import GateExecutor


class Stock(Tool):
    name = "take"
    description = "Takes one of an item from stock, and gives the number left."
    inputs = {"item": {"type": "string", "description": "Its name."}}  # noqa: RUF012
    output_type = "integer"

    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def forward(self, item):
        self.counts[item] -= 1
        return self.counts[item]


class ScriptedModel(Model):
    """Stands in for a real model."""

    steps = iter(["take('bolt')", "final_answer(take('bolt'))"])

    def generate(self, messages, **_):
        return ChatMessage(role="assistant", content=f"<code>{next(self.steps)}</code>")


stock = Stock({"bolt": 5})
with Gate(policy="agent") as gate:
    executor = GateExecutor(gate, tools="host")
    with CodeAgent(
        [stock], ScriptedModel(), executor=executor, instructions=executor.instructions
    ) as agent:
        print("The agent says", agent.run("Take two bolts."), "and the stock is", stock.counts)
