import pytest
from support.daemon import Daemon


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", "standard", "--allow", "time")
    yield daemon
    daemon.close()


@pytest.fixture
def gate(gate_to, daemon):
    return gate_to(daemon.url)
