import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from support.adapters import BYTECODE
from support.daemon import Daemon
from support.proxy import Proxy

from importgate import Gate

# The frameworks that test modules import are compiled once, for this process and the examples.
sys.pycache_prefix, sys.dont_write_bytecode = str(BYTECODE), False


@pytest.fixture(scope="session", autouse=True)
def _cache_home(tmp_path_factory):
    """Keeps `check` out of the user's cache. The tools that build the package keep theirs."""
    real = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = tmp_path_factory.mktemp("cache-home")
    for tool in ("ccache", "pip", "uv"):
        if (real / tool).is_dir():
            (home / tool).symlink_to(real / tool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home))
        yield


@pytest.fixture
def serve(tmp_path_factory):
    """Starts daemons with the given arguments, and ends them after the test."""
    daemons = []

    def start(*arguments, **options):
        daemons.append(Daemon(tmp_path_factory.mktemp("daemon"), *arguments, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.close()


@pytest.fixture
def gate_to():
    """Makes gates on the container tier, and closes them after the test."""
    with ExitStack() as gates:
        yield lambda url=None, **options: gates.enter_context(
            Gate(url, **{"minimum_isolation": "container", **options})
        )


@pytest.fixture
def in_background():
    """Starts a call on another thread, and gives its future."""
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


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
