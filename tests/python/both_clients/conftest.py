"""Every test here runs with Python's Gate, and again with the npm package's."""

import time
from contextlib import ExitStack, closing

import pytest
from support.daemon import Daemon
from support.node_gate import Node


class PythonClock:
    def __init__(self, monkeypatch):
        self._real, self._skipped, self._frozen = time.monotonic, 0, None
        monkeypatch.setattr(time, "monotonic", lambda: self._frozen or self._real() + self._skipped)

    def skip(self, seconds):
        self._skipped += seconds

    def freeze(self):
        self._frozen = self._real()


@pytest.fixture(params=["python", "node"])
def node(request):
    if request.param == "python":
        yield None
        return
    with closing(Node()) as started:
        yield started.root


@pytest.fixture
def gate_to(gate_to, node):
    with ExitStack() as gates:

        def node_gate_to(url):
            return gates.enter_context(node.gate(url=url, minimum_isolation="container"))

        yield gate_to if node is None else node_gate_to


@pytest.fixture
def clock(node, monkeypatch):
    """The client's own."""
    return node or PythonClock(monkeypatch)


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    policy = tmp_path_factory.mktemp("policy") / "policy.toml"
    policy.write_text('extends = "standard"\nshell = true\n')
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", policy)
    yield daemon
    daemon.close()
