from contextlib import closing

import pytest
from support.daemon import Daemon

from importgate import Gate


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "policy.toml").write_text('extends = "agent"\nallow = ["socket"]\nshell = true\n')
    with closing(Daemon(folder, "--policy", folder / "policy.toml")) as daemon:
        yield daemon


@pytest.fixture
def gate(gate_to, daemon):
    return gate_to(daemon.url)


@pytest.fixture(params=["container", "kernel"])
def each_gate(request, daemon):
    with Gate(daemon.url, minimum_isolation=request.param) as gate:
        yield gate
