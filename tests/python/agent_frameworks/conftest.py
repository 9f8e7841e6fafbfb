import os
from contextlib import closing

import pytest
from support.daemon import NO_POOLS, Daemon
from support.proxy import Proxy

from importgate import Gate


@pytest.fixture(scope="package", autouse=True)
def _no_tracing(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "OPENAI_")):
                patch.delenv(name)
        # The OpenAI Agents SDK saves a snapshot of each sandbox there.
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    policy = folder / "policy.toml"
    policy.write_text('extends = "agent"\nshell = true\n')
    with closing(Daemon(folder, "--policy", policy, *NO_POOLS)) as daemon:
        yield daemon


@pytest.fixture(scope="package")
def shell_gate(daemon):
    with Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate


@pytest.fixture(scope="package")
def gate(daemon):
    """Its own policy takes the shell away."""
    with Gate(daemon.url, minimum_isolation="container", policy="agent") as gate:
        yield gate


@pytest.fixture
def open_sessions(shell_gate):
    """Lists the sessions that the test has left open, and closes them after it."""
    before = {each.id for each in shell_gate.sessions()}

    def ids():
        return [each.id for each in shell_gate.sessions() if each.id not in before]

    yield ids
    for session_id in ids():
        shell_gate.attach(session_id).close()


@pytest.fixture
def proxy(daemon):
    with closing(Proxy(daemon)) as proxy:
        yield proxy


@pytest.fixture
def anyio_backend():
    return "asyncio"
