"""Every test here runs with Python's Gate, and again with the npm package's."""

import socket
import time
from contextlib import ExitStack, closing

import pytest
from support.daemon import Daemon
from support.node_gate import Node
from support.proxy import Proxy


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


@pytest.fixture
def proxy_to():
    with ExitStack() as proxies:
        yield lambda daemon: proxies.enter_context(closing(Proxy(daemon)))


@pytest.fixture
def proxy(proxy_to, daemon):
    return proxy_to(daemon)


@pytest.fixture
def proxied(gate_to, proxy):
    return gate_to(proxy.url)


@pytest.fixture
def dead_url():
    """A port that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
