"""The package, built from a copy of this tree and installed into clean venvs outside it."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.installing import (
    CHECK,
    PYTHON,
    RUN,
    attempt,
    commit_all,
    copy_working_tree,
    install,
    output,
    warning_flag,
)
from support.program import PROGRAM, ROOT, importgate

CARRIED = {"re2", "fmt", "utf8proc", "tomlplusplus"}


def cmake_options(*others):
    return {"SKBUILD_CMAKE_DEFINE": ";".join([warning_flag(), *others])}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_working_tree(tmp_path_factory.mktemp("repository"))
    commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from an sdist, in a folder that is gone afterwards."""
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "build", "--sdist", "--outdir", folder, cwd=repository)
    (sdist,) = folder.glob("*.tar.gz")
    pip = (sys.executable, "-m", "pip", "--python", PYTHON)
    # Given the archive, pip 23 takes it for a zip file if its bytes hold that signature by chance.
    output("tar", "--extract", "--file", sdist, cwd=folder)
    source = folder / sdist.name.removesuffix(".tar.gz")
    output(*pip, "wheel", "--no-deps", "--no-cache-dir", source, cwd=folder, **cmake_options())
    shutil.rmtree(source)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"), wheel)


def test_the_package_checks_and_runs_a_script(scripts, tmp_path):
    assert output(scripts / "python", "-c", CHECK, cwd=tmp_path) == "allowed\nrefused\n"
    assert output(scripts / "python", "-c", RUN, cwd=tmp_path) == "6.0\nrefused\n"


@pytest.mark.parametrize("command", [["importgate"], ["python", "-m", "importgate"]])
def test_the_command_checks_and_runs_a_script(scripts, tmp_path, command):
    command = [scripts / command[0], *command[1:]]
    assert output(*command, "run", ROOT / "examples/allowed.py", cwd=tmp_path) == "6.0\n"
    (tmp_path / "a.py").write_text("import socket\n")
    refused = attempt(*command, "check", "--format", "json", "a.py", cwd=tmp_path)
    assert (refused.returncode, json.loads(refused.stdout)["verdict"]) == (1, "refused")


@pytest.mark.parametrize("command", [["importgate"], ["python", "-m", "importgate"]])
def test_mcp_reaches_the_package_of_its_venv_which_names_the_extra(scripts, tmp_path, command):
    done = attempt(scripts / command[0], *command[1:], "mcp", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{scripts}/python" in done.stderr
    assert "pip install '.[mcp]'" in done.stderr


def test_the_package_and_the_program_have_one_version(scripts, tmp_path):
    ask = "from importlib.metadata import version; print('importgate', version('importgate'))"
    assert output(scripts / "python", "-c", ask, cwd=tmp_path) == importgate("--version").stdout


def assert_loads_its_own_libraries(file, root):
    loaded = dict(re.findall(r"lib([\w+]+)\.so\S* => (\S+)", output("ldd", file, cwd=root)))
    own = {name for name, path in loaded.items() if Path(path).resolve().is_relative_to(root)}
    assert own >= CARRIED, loaded
    assert "seccomp" not in own


def test_no_development_package_is_needed(scripts):
    (package,) = scripts.parent.glob("lib/*/site-packages/importgate")
    (binding,) = package.glob("_core.*.so")
    for file in (scripts / "importgate", package / "_bin/importgate", binding):
        assert_loads_its_own_libraries(file, scripts.parent)


def test_the_wheel_has_its_notices_and_types_and_nothing_stray(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    notices = {Path(name).stem for name in names if "/licenses/third-party/" in name}
    assert notices >= CARRIED | {"cli11", "nanobind", "tree-sitter", "tree-sitter-python"}
    assert {"importgate/py.typed", "importgate/_core.pyi"} <= set(names)
    assert all(name.startswith("importgate") for name in names)


def test_a_target_folder_finds_its_own_program(wheel, tmp_path):
    target = tmp_path / "target"
    python = install(tmp_path, "--no-deps", "--target", target, wheel) / "python"
    # There is no other program to find.
    variables = {"PYTHONPATH": target, "PATH": tmp_path / "nothing"}
    version = output(python, "-m", "importgate", "--version", cwd=tmp_path, **variables)
    assert version == output(PROGRAM, "--version", cwd=tmp_path)
    assert_loads_its_own_libraries(target / "bin/importgate", target)


def test_a_git_url_installs_and_without_the_gate_only_the_binding_is_built(repository, tmp_path):
    """One build serves both. The wheel's tests show that the same files also build the gate."""
    hidden = ("CMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON", "CMAKE_DISABLE_FIND_PACKAGE_CLI11=ON")
    options = cmake_options("IMPORTGATE_GATE=OFF", *hidden)
    python = install(tmp_path, f"git+{repository.as_uri()}", **options) / "python"
    assert output(python, "-c", CHECK, cwd=tmp_path) == "allowed\nrefused\n"
    assert not python.with_name("importgate").exists()
    command = attempt(python, "-m", "importgate", "doctor", cwd=tmp_path, PATH=PROGRAM.parent)
    assert command.returncode == 2
    assert "has no program" in command.stderr


def test_one_command_installs_all_that_a_build_lacks(repository, tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "CLI11")]
    configured = attempt("cmake", "-S", repository, "-B", ".", "-G", "Ninja", *hidden, cwd=tmp_path)
    assert configured.returncode != 0
    assert configured.stderr.count("CMake Error") == 1
    assert "sudo apt-get install libfmt-dev libcli11-dev\n" in configured.stderr
