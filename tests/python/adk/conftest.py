import pytest
from support.daemon import Daemon
from support.proxy import Proxy

from importgate import Gate


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    policy = folder / "policy.toml"
    policy.write_text('extends = "data-science"\nallow = ["time", "sys"]\nshell = true\n')
    daemon = Daemon(folder, "--policy", policy)
    yield daemon
    daemon.kill()


@pytest.fixture
def gate(daemon):
    with Gate(daemon.url, minimum_isolation="container") as gate:
        yield gate


@pytest.fixture
def no_shell(daemon):
    with Gate(daemon.url, minimum_isolation="container", policy="calculator") as gate:
        yield gate


@pytest.fixture
def proxy(daemon):
    proxy = Proxy(daemon)
    yield proxy
    proxy.close()


@pytest.fixture
def proxied(proxy):
    with Gate(proxy.url, minimum_isolation="container") as gate:
        yield gate
