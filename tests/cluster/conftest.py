"""A real Kubernetes with one node. It ends with the namespaces that isolate.py made."""

import os

import pytest
from support.kubernetes import start_cluster


@pytest.fixture(scope="session", autouse=True)
def _isolated():
    assert "IMPORTGATE_TEST_CLUSTER" in os.environ, "start these tests with `make test-cluster`"


@pytest.fixture(scope="session")
def cluster():
    start_cluster()
