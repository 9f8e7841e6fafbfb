"""GateExecutor under a real CodeAgent."""

import datetime
import math
import random
import warnings
from typing import Any

import pytest
from PIL import Image
from smolagents import ChatMessage, CodeAgent, FinalAnswerTool, LogLevel, Model, Tool, tool
from smolagents.local_python_executor import InterpreterError
from support.adapters import PLOT, PNG, output_of_example
from support.daemon import Daemon

from importgate import AsyncGate, Gate, GateError
from importgate.smolagents import GateExecutor

PLAIN = {
    "text": 'é "\\ \n\0 😀',
    1: [None, True, -(10**30), 0.1, -math.inf, b"\xff", (), (1,), {2}, set()],
    (1, 2): {},
}


class ScriptedModel(Model):
    def __init__(self, *steps):
        super().__init__()
        self.steps = iter(steps)
        self.prompts = []

    def generate(self, messages, **_):
        self.prompts.append([message.content[0]["text"] for message in messages])
        return ChatMessage(role="assistant", content=f"<code>{next(self.steps)}</code>")

    def told_after(self, step):
        return self.prompts[step][-1]


@tool
def hypotenuse(a: float, b: float) -> float:
    """The longest side of a right triangle.

    Args:
        a: One side.
        b: The other.
    """
    return math.sqrt(a * a + b * b)


@tool
def double(a: float) -> Any:
    """Twice a number.

    Args:
        a: The number.
    """
    return 2 * a


@tool
def host_name() -> str:
    """The machine's name."""
    import socket

    return socket.gethostname()


class Greeter(Tool):
    name = "greet"
    description = "Greets."
    inputs = {}  # noqa: RUF012
    output_type = "string"

    def setup(self):
        self.word = "hello"

    def forward(self):
        return self.word


class Configured(Greeter):
    def __init__(self, word="hello"):
        super().__init__()
        self.word = word


class Ledger(Tool):
    name = "book"
    description = "Books an amount, and gives the balance."
    inputs = {"amount": {"type": "integer", "description": "To add."}}  # noqa: RUF012
    output_type = "integer"

    def __init__(self):
        super().__init__()
        self.entries = []

    def forward(self, amount):
        if amount == 0:
            raise ValueError("nothing to book")
        self.entries.append(amount)
        return sum(self.entries)


class Scaler(Tool):
    name = "scale"
    description = "Scales 1."
    inputs = {}  # noqa: RUF012
    output_type = "integer"

    def __init__(self):
        super().__init__()
        self.factor = 2

    def forward(self):
        return self.factor


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"))
    yield daemon
    daemon.kill()


@pytest.fixture
def gate(daemon):
    with Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate


@pytest.fixture
def agent_of(gate):
    executors = []

    def make(*steps, tools=(), gate=gate, **options):
        executors.append(executor := GateExecutor(gate, **options))
        settings = {"instructions": executor.instructions, "verbosity_level": LogLevel.OFF}
        return CodeAgent(list(tools), ScriptedModel(*steps), executor=executor, **settings)

    yield make
    for executor in executors:
        executor.cleanup()


def test_a_refused_model_corrects_itself_and_keeps_its_variables(agent_of, daemon):
    steps = ["x = int(open('a').read()); print('read'); x + 1", "x = 0\nimport socket", "1 / 0"]
    with agent_of(*steps, "final_answer(x * 7)", files={"a": "6"}) as agent:
        assert agent.run("Compute") == 42
        assert daemon.metric("importgate_sessions_open") == 1
    assert daemon.metric("importgate_sessions_open") == 0
    model = agent.model
    assert "fractions" in model.prompts[0][0]
    assert model.told_after(1).endswith("read\nLast output from code snippet:\n7")
    assert "nothing ran" in model.told_after(2)
    assert "socket" in model.told_after(2)
    assert "ZeroDivisionError" in model.told_after(3)


@pytest.mark.parametrize(
    "steps",
    [
        ["try:\n    final_answer(1)\nexcept Exception:\n    final_answer(2)"],
        ["try:\n    final_answer(1)\nexcept:\n    final_answer(2)"],
        ["def finish():\n    final_answer(answer=1)", "finish()\nwhile True: pass"],
        ["list = str = int = dict = tuple = final_answer = 0", "final_answer(1)"],
        ["del _importgate_take", "final_answer(1)"],
    ],
)
def test_the_first_final_answer_counts(agent_of, steps):
    assert agent_of(*steps).run("Compute") == 1


def test_plain_data_goes_in_and_out_under_a_policy_that_allows_nothing(agent_of, daemon):
    policy = {"allow": [], "computed": "reject", "exec": "reject", "deny_effects": ["file-write"]}
    gate = AsyncGate(daemon.url, minimum_isolation="container", policy=policy)
    agent = agent_of("final_answer([data, nan, range(2)])", gate=gate)
    data, nan, other = agent.run("Echo", additional_args={"data": PLAIN, "nan": math.nan})
    assert repr(data) == repr(PLAIN)
    assert math.isnan(nan)
    assert other == "range(0, 2)"


def test_a_tools_annotations_are_dropped_and_a_steps_are_not(agent_of):
    step = "def f(a: int): pass\nfinal_answer([double(2), f.__annotations__['a']('7')])"
    assert agent_of(step, tools=[double]).run("Compute") == [4, 7]


def test_a_custom_final_answer_tool_gets_the_answer(agent_of):
    class Doubling(FinalAnswerTool):
        def forward(self, answer):
            return answer * 2

    assert agent_of("final_answer(21)", tools=[Doubling()]).run("Compute") == 42


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("final_answer('x' * 20_000_000)", "too large"),
        ("_importgate_take = lambda: ['pickle', 'x']", "cannot be read"),
    ],
)
def test_an_answer_that_cannot_be_fetched_is_an_error_for_the_model(agent_of, code, cause):
    with pytest.raises(InterpreterError, match=cause):
        agent_of().python_executor(code)


def test_tools_and_variables_are_back_after_a_restart_and_the_model_is_told(agent_of):
    stubborn = "import time\nx = 1\ntry:\n    time.sleep(280)\nfinally:\n    time.sleep(280)"
    last = "final_answer([hypotenuse(side, b=4), greet()])"
    agent = agent_of(stubborn, "x", last, tools=[hypotenuse, Greeter()], timeout_seconds=5)
    assert agent.run("Compute", additional_args={"side": 3}) == [5.0, "hello"]
    assert "variables and imports were lost" in agent.model.told_after(1)
    assert "NameError" in agent.model.told_after(2)


def test_an_ended_session_is_told_and_replaced(agent_of, gate):
    results = []
    executor = agent_of(files={"a": "1"}, on_result=results.append).python_executor

    def end_session():
        gate.attach(results[-1].record.session).close()

    executor("x = 1")
    end_session()
    with pytest.raises(InterpreterError, match="session has ended"):
        executor("x")
    assert executor("open('a').read()").output == "'1'"
    end_session()
    executor.send_variables({"y": 2})
    step = executor("y")
    assert step.output == "2"
    assert "session had ended" in step.logs


def test_what_cannot_enter_the_sandbox_is_refused_before_the_model_is_asked(agent_of):
    with pytest.raises(GateError, match=r"(?s)the tool 'host_name'.*socket"):
        agent_of(tools=[host_name]).run("Compute")
    with pytest.raises(ValueError, match="constructor's arguments"):
        agent_of(tools=[Configured("bye")]).run("Compute")
    with pytest.raises(ValueError, match="base must be Tool"):
        agent_of(tools=[type("Inheriting", (Greeter,), {})()]).run("Compute")
    with pytest.raises(TypeError, match=r"'data'.*object"):
        agent_of().run("Compute", additional_args={"data": [object()]})
    with pytest.raises(ValueError, match="variable's name"):
        agent_of().run("Compute", additional_args={"a = 1; b": 1})
    with pytest.raises(TypeError, match="managed agents"):
        agent_of().python_executor.send_tools({"helper": agent_of()})


def test_figures_reach_the_application_and_arrays_come_back_as_lists(agent_of, serve):
    gate = Gate(serve("--policy", "data-science").url, minimum_isolation="container")
    results = []
    steps = (PLOT, "import numpy; final_answer([numpy.arange(2), numpy.int64(3)])")
    agent = agent_of(*steps, gate=gate, on_result=results.append)
    assert agent.run("Plot") == [[0, 1], 3]
    agent.cleanup()
    assert results[0].artifacts[0].content.startswith(PNG)
    assert "figure-1.png" in agent.model.told_after(1)


def quiet_agent(executor, tools, *steps, **settings):
    model = ScriptedModel(*steps)
    return CodeAgent(tools, model, executor=executor, verbosity_level=LogLevel.OFF, **settings)


def test_a_stateful_tool_and_a_managed_agent_give_the_local_executors_answer(gate):
    def outcome(new_executor):
        ledger = Ledger()
        ledger.entries.append(100)
        about = {"name": "clerk", "description": "Books fees."}
        clerk = quiet_agent(new_executor(), [ledger], "final_answer(book(fee))", **about)
        steps = (
            "first = book(5)\ntry:\n    book(0)\nexcept ValueError as e:\n    why = str(e)",
            "report = clerk(task='Book the fee', additional_args={'fee': -2})",
            "final_answer([first, why, report, book({'amount': 1})])",
        )
        with clerk, quiet_agent(new_executor(), [ledger], *steps, managed_agents=[clerk]) as agent:
            return agent.run("Book"), ledger.entries, agent.model.prompts[0]

    local = outcome(lambda: None)
    assert outcome(lambda: GateExecutor(gate, tools="host")) == local
    (first, why, report, last), entries, _ = local
    assert (first, why, last, entries) == (105, "nothing to book", 104, [100, 5, -2, 1])
    assert report.endswith("103")


def test_a_script_gives_a_tool_only_the_arguments_in_its_signature(gate):
    clerk = quiet_agent(
        GateExecutor(gate), [], "final_answer(fee)", name="clerk", description="Echoes."
    )
    steps = (
        "clerk('Echo', max_steps=99)",
        "book(1, sanitize_inputs_outputs=True)",
        "final_answer(clerk('Echo', {'fee': 7}))",
    )
    executor, ledger = GateExecutor(gate, tools="host"), Ledger()
    with clerk, quiet_agent(executor, [ledger], *steps, managed_agents=[clerk]) as agent:
        assert agent.run("Echo").endswith("7")
        assert "unexpected keyword argument 'max_steps'" in agent.model.told_after(1)
        assert "unexpected keyword argument 'sanitize" in agent.model.told_after(2)
        assert ledger.entries == []
        with pytest.raises(ValueError, match="executor of its own"):
            executor.send_tools({"itself": agent})
    with pytest.raises(ValueError, match="go to the agent"):
        GateExecutor(gate, tools=[ledger])


def test_images_and_dates_cross_and_a_custom_final_answer_gets_the_image(gate):
    # As a PNG it is past the output limit.
    noise = Image.frombytes("RGB", (600, 600), random.Random(0).randbytes(3 * 600 * 600))

    @tool
    def photo() -> dict:
        """Takes a photo."""
        return {"image": noise, "taken": datetime.date(2020, 1, 2)}

    @tool
    def width(image: Image.Image) -> int:
        """Measures an image.

        Args:
            image: The image.
        """
        return image.width

    class Checked(FinalAnswerTool):
        def forward(self, answer):
            return [answer[0].tobytes() == noise.tobytes(), *answer[1:]]

    step = "p = photo(); i = p['image']; final_answer([i, i[:4], width(i), p['taken']])"
    with quiet_agent(GateExecutor(gate, tools="host"), [photo, width, Checked()], step) as agent:
        assert agent.run("Look") == [True, PNG, 600, "2020-01-02"]


def test_by_default_a_tool_is_copied_and_its_dropped_state_is_warned_of(agent_of):
    ledger, scaler = Ledger(), Scaler()
    scaler.factor = 3
    with pytest.warns(RuntimeWarning, match="tools='host'") as caught:
        assert agent_of("final_answer([book(1), scale()])", tools=[ledger, scaler]).run("") == [
            1,
            2,
        ]
    assert ledger.entries == []
    assert "(entries)" in str(caught[0].message) and "(factor)" in str(caught[1].message)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        assert agent_of("final_answer(scale())", tools=[Scaler(), Greeter(), double]).run("") == 2


def test_the_example_with_a_stateful_tool(tmp_path):
    assert "says 3 and the stock is {'bolt': 3}" in output_of_example(
        "smolagents_tools.py", tmp_path
    )


def test_the_example(tmp_path):
    output = output_of_example("smolagents_agent.py", tmp_path)
    assert "Refused (policy)" in output
    assert "The mean is 4" in output
