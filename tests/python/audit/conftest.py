import pytest
from support.audit import KeyPair


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    return KeyPair(tmp_path_factory.mktemp("key"))


@pytest.fixture(scope="session")
def other_key(tmp_path_factory):
    return KeyPair(tmp_path_factory.mktemp("key"))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.jsonl"
