import os

import pytest


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("LANGCHAIN_", "LANGSMITH_")):
            monkeypatch.delenv(name)
