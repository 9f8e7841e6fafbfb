import pytest
from support.daemon import Daemon


@pytest.fixture
def serve(tmp_path_factory):
    """Starts daemons with the given arguments, and ends them after the test."""
    daemons = []

    def start(*arguments, **options):
        daemons.append(Daemon(tmp_path_factory.mktemp("daemon"), *arguments, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.kill()
