import json
import os
import shutil
from contextlib import ExitStack, closing

import pytest
from support.daemon import Daemon
from support.ordinary_user import ORDINARY_ID, SYSTEM_PYTHON, open_folder
from support.origins import Origin, World
from support.program import PROGRAM


@pytest.fixture(scope="package")
def world():
    with open_folder() as folder:
        yield World(folder)


@pytest.fixture(scope="module")
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def origin_for(stack):
    return lambda *arguments: stack.enter_context(closing(Origin(*arguments)))


@pytest.fixture(scope="module")
def granting(world, stack, tmp_path_factory):
    """Starts daemons that know only the world's names, and ends them after the module's tests."""

    def start(policy, *flags, user="root", **variables):
        folder = stack.enter_context(open_folder())
        (folder / "policy.json").write_text(json.dumps(policy))
        options = {"launcher": world.launcher(), "env": world.environment(**variables)}
        if user == "user" and os.geteuid() == 0:
            flags += ("--python", SYSTEM_PYTHON)
            options |= {"launcher": world.launcher(ORDINARY_ID), "cwd": "/"}
            options["program"] = shutil.copy(PROGRAM, folder)
        logs = tmp_path_factory.mktemp("daemon")
        daemon = Daemon(logs, "--policy", folder / "policy.json", *flags, **options)
        return stack.enter_context(closing(daemon))

    return start
