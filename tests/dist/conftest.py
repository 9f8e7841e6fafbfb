"""The files of `make dist`. CI runs the tests in quick/, on a folder with one platform's wheel."""

import os
from pathlib import Path

import pytest
from support.program import ROOT


@pytest.fixture(scope="session")
def dist():
    return Path(os.environ.get("IMPORTGATE_TEST_DIST", ROOT / "dist"))


@pytest.fixture(scope="session")
def built(dist):
    """Gives the one file whose name ends so."""

    def find(ending):
        (path,) = dist.glob(f"importgate-*{ending}")
        return path

    return find
