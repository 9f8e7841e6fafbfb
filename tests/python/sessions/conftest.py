import pytest
from support.daemon import Daemon


@pytest.fixture(scope="package")
def open_policy(tmp_path_factory):
    """It allows everything, so that only the sandbox is at work."""
    path = tmp_path_factory.mktemp("policy") / "open.toml"
    path.write_text('extends = "none"\nshell = true\n')
    return path


@pytest.fixture(scope="package")
def daemon(open_policy, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", open_policy)
    yield daemon
    daemon.close()


@pytest.fixture(scope="package")
def strict_daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", "data-science")
    yield daemon
    daemon.close()


@pytest.fixture(params=["container", "kernel"])
def tier(request):
    return request.param


@pytest.fixture
def gate(gate_to, daemon):
    return gate_to(daemon.url)


@pytest.fixture
def session(gate, tier):
    with gate.session(minimum_isolation=tier) as session:
        assert session.isolation == tier
        yield session


@pytest.fixture
def strict(gate_to, strict_daemon, tier):
    with gate_to(strict_daemon.url).session(minimum_isolation=tier) as session:
        yield session
