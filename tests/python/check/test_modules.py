"""Which imports are the project's own."""

import pytest
from support.project import Project, notebook


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def refused_alone_and_together(project, *arguments):
    whole = project.report("--no-cache", *arguments)
    for file in whole["files"]:
        assert project.report("--no-cache", *arguments, file["path"])["files"] == [file]
    return project.refused(*arguments)


LAYOUTS = {
    "flat": {
        "main.py": "import helper, shop.lamp",
        "helper.py": "",
        "shop/__init__.py": "from ._libs import fast",
        "shop/_libs/fast.cpython-312-x86_64-linux-gnu.so": "",
        "shop/lamp.py": "from . import _libs; import helper",
        "shop/no_init/deep.py": "from ..lamp import x",
        "tests/test_a.py": "import shop, util",
        "tests/util.py": "",
        "notes/a.ipynb": notebook("import shop"),
    },
    "src": {
        "src/shop/__init__.py": "",
        "src/shop/a.py": "import shop.b, single",
        "src/single.py": "",
        "tests/unit/test_a.py": "from shop import a; import tests.util",
        "tests/util.py": "",
    },
    "namespace": {
        "src/acme/tools/saw.py": "from . import file; from ..paint import red",
        "src/acme/tools/file.py": "import acme.tools.saw; acme.tools.saw.cut()",
        "src/acme/paint/__init__.py": "from ..tools import saw",
        "tests/test_a.py": "from acme import paint, tools",
    },
    "monorepo": {
        "pyproject.toml": "",
        "libs/core/pyproject.toml": "",
        "libs/core/src/core/__init__.py": "",
        "libs/core/src/acme/one.py": "import acme.two",
        "services/api/setup.cfg": "",
        "services/api/src/acme/two.py": "",
        "services/api/api/__init__.py": "import core, acme.one",
        "tools/x.py": "import api",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_projects_own_modules_pass(project, layout):
    project.write(LAYOUTS[layout])
    assert refused_alone_and_together(project) == {}
    assert project.refused(project.root, cwd="/") == {}


@pytest.mark.parametrize("folder", ["shop", "src/shop", "backend/shop"])
def test_a_relative_import_is_judged_by_its_absolute_name(project, folder):
    project.write({f"{folder}/{name}.py": "" for name in ("__init__", "socket", "store")})
    project.write({f"{folder}/lamp.py": "from .socket import Plug"})
    project.write({f"{folder}/views.py": "from .store import db"})
    project.write({"importgate.toml": "mode = 'denylist'\ndeny = ['socket', 'shop.store']"})
    assert refused_alone_and_together(project) == {f"{folder}/views.py": ["shop.store.db"]}


def test_a_stray_file_or_folder_unlocks_nothing(project):
    project.git("init")
    project.write({"yaml/config.yaml": "", "requests/notes.py": "", "socket.py": "", "gen.py": ""})
    project.write({"old/__init__.py": "", "fast.abi3.so": "", "stub.pyi": "", "far/away.py": ""})
    project.write({".gitignore": "gen.py", "importgate.toml": "exclude = ['old']"})
    names = ["yaml", "requests.get", "socket", "gen", "old", "fast", "stub", "away"]
    project.write({"main.py": "".join(f"import {name}\n" for name in names)})
    project.write({"plugins/redis.py": "import redis"})
    assert refused_alone_and_together(project) == {"main.py": names, "plugins/redis.py": ["redis"]}


def test_a_local_file_does_not_vouch_for_an_installed_name(project):
    site = ".venv/lib/python3.12/site-packages"
    names = ["yaml", "mine", "my_shop"]
    project.write({f"{name}.py": "" for name in names})
    project.write({"main.py": "import yaml, mine, my_shop", "pyproject.toml": ""})
    assert project.refused() == {}
    project.write({f"{site}/{name}/__init__.py": "" for name in names})
    assert project.refused() == {"main.py": names}
    project.write({f"{site}/m-1.dist-info/direct_url.json": '{"url": "file:///project"}'})
    project.write({f"{site}/m-1.dist-info/RECORD": "mine/__init__.py,,\n"})
    project.write({"pyproject.toml": "[project]\nname = 'My-Shop'\n"})
    assert project.refused() == {"main.py": ["yaml"]}


def test_projects_that_only_share_a_folder_are_unrelated(project):
    project.write(
        {"clone/setup.py": "", "clone/requests/__init__.py": "", "a.py": "import requests"}
    )
    assert project.refused("a.py") == {"a.py": ["requests"]}


def test_an_installed_package_owns_only_itself(project):
    project.write({"site-packages/shop/__init__.py": "import shop._fast, other"})
    project.write({"site-packages/other/__init__.py": "", "site-packages/ns/a.py": "import ns.a"})
    assert project.refused("site-packages") == {"site-packages/shop/__init__.py": ["other"]}


def test_only_one_folder_may_import_a_module_except_for_types(project):
    project.write({"db/a.py": "import sqlalchemy", "web/a.py": "import sqlalchemy"})
    project.write({"web/b.py": "import typing as ty\nif ty.TYPE_CHECKING:\n    import sqlalchemy"})
    policy = "extends = 'standard'\n[[overrides]]\npaths = ['db/']\nallow = ['sqlalchemy']\n"
    project.write({"importgate.toml": policy})
    assert list(project.refused()) == ["web/a.py", "web/b.py"]
    project.write({"importgate.toml": "type_checking = 'ignore'\n" + policy})
    assert refused_alone_and_together(project) == {"web/a.py": ["sqlalchemy"]}


def test_a_named_notebook_is_read_as_ipython_would(project):
    project.write({"a.ipynb": notebook("pwd -P\n", "cd data\n", "import math\n")})
    project.write({"b.ipynb": notebook("%%time\nimport socket\n")})
    assert project.refused("a.ipynb", "b.ipynb") == {"b.ipynb": ["socket"]}


def test_another_projects_stub_does_not_pass_for_a_well_known_package(project):
    project.git("init")
    project.write({"app/main.py": "import requests", "demo/src/requests.py": ""})
    project.write(
        {"demo/pyproject.toml": '[project]\nname = "demo"', "demo/a.py": "import requests"}
    )
    assert project.refused() == {"app/main.py": ["requests"]}
    project.write({"demo/pyproject.toml": '[project]\nname = "requests"'})
    assert project.refused() == {}
