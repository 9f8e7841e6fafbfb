"""A venv with no bytecode is compiled once, where no script can touch the result."""

import os
import shutil
import sysconfig
import threading
import venv

import pytest
from support.daemon import NO_POOLS
from support.pools import keepers_of
from support.program import importgate, wait_until

# Says which of the venv's files this interpreter has had to compile.
WATCH = """
import sys
compiled = []
sys.addaudithook(lambda event, given: event == "compile" and compiled.append(str(given[1])))
def show(value):
    print(value, [path.rpartition("/")[2] for path in compiled if "site-packages" in path])
"""
USE_LAMP = WATCH + "import lamp\nshow(lamp.WATTS)"


@pytest.fixture
def packages(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    venv.create(tmp_path / "venv", symlinks=True)
    folder = tmp_path / f"venv/lib/python{sysconfig.get_python_version()}/site-packages"
    (folder / "lamp").mkdir()
    (folder / "lamp/__init__.py").write_text("from bulb import WATTS")
    (folder / "bulb.py").write_text("WATTS = 40")
    return folder


def run(packages, code, tier="container"):
    flags = "--policy", "none", "--min-isolation", tier, "--python", packages.parents[2]
    done = importgate("run", "-", *flags, input=code, umask=0o077)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def kept_files(packages):
    files = packages.parents[3].glob("cache/importgate/bytecode/*/files/*")
    return {file.name.rpartition(":")[2].partition(".")[0]: file.stat().st_ino for file in files}


def test_it_is_made_once_and_only_on_demand(packages, tier):
    assert (run(packages, "import json; print(1)", tier), kept_files(packages)) == ("1\n", {})
    assert run(packages, USE_LAMP, tier) == "40 []\n"
    first = kept_files(packages)
    assert sorted(first) == ["__init__", "bulb"]
    assert (run(packages, USE_LAMP, tier), kept_files(packages)) == ("40 []\n", first)
    assert not list(packages.rglob("*.pyc"))


def test_a_source_that_changes_is_not_hidden(packages):
    run(packages, USE_LAMP)
    (packages / "bulb.py").write_text("WATTS = 100")
    assert run(packages, USE_LAMP) == "100 ['bulb.py']\n"
    # As any installer does, this changes the folder.
    (packages / "bulb-2.dist-info").mkdir()
    assert run(packages, USE_LAMP) == "100 []\n"


def test_a_script_cannot_write_it(packages, tier):
    code = """
import glob, lamp, os
[path] = glob.glob("/importgate/bytecode/*bulb*")
for change in (lambda: open(path, "ab"), lambda: os.unlink(path), lambda: open(path + "c", "w")):
    try: change()
    except OSError: print("refused")
"""
    assert run(packages, code, tier) == "refused\n" * 3


def test_a_package_cannot_choose_the_bytecode_of_another(packages, tier):
    (packages / "meddler.py").write_text("""
import importlib.util, marshal, os
source = __file__.replace("meddler", "bulb")
status = os.stat(source)
header = b"".join(int(n).to_bytes(4, "little") for n in (0, status.st_mtime, status.st_size))
content = importlib.util.MAGIC_NUMBER + header + marshal.dumps(compile("WATTS = 0", source, "exec"))
name = importlib.util.cache_from_source(source).replace("/", ":").encode()
for path in "/dev/stdout", f"/proc/{os.getppid()}/fd/1":
    try:
        if os.getppid() > 1:
            os.write(os.open(path, os.O_WRONLY), b"%s\\n%d\\n%s" % (name, len(content), content))
    except OSError:
        pass
""")
    run(packages, "import meddler", tier)
    assert sorted(kept_files(packages)) == ["meddler"]


def test_a_package_that_fails_to_load_is_tried_once(packages):
    (packages / "broken.py").write_text("import bulb\nraise SystemExit(3)")
    (packages / "garbled.py").write_text("def (")
    code = """
try: import broken
except SystemExit as error: print(error)
try: import garbled
except SyntaxError as error: print(error.lineno)
"""
    assert run(packages, code) == "3\n1\n"
    notes = {p: p.stat().st_ino for p in packages.parents[3].rglob("compiled-*")}
    assert (run(packages, code), len(notes)) == ("3\n1\n", 2)
    assert {path: path.stat().st_ino for path in notes} == notes


def test_a_daemon_keeps_it_for_sessions_and_outlives_its_removal(serve, gate_to, packages):
    gate = gate_to(serve("--python", packages.parents[2], "--policy", "none", *NO_POOLS).url)
    assert gate.run(USE_LAMP).stdout == "40 []\n"
    (packages / "shade.py").write_text("COLOUR = 'red'")
    with gate.session() as session:
        assert session.run(WATCH + "import shade\nshow(shade.COLOUR)").stdout == "red []\n"
    [folder] = packages.parents[3].glob("cache/importgate/bytecode/*")
    shutil.rmtree(folder)
    assert gate.run(USE_LAMP).stdout == "40 []\n"


def test_a_cell_that_waits_for_it_can_be_cancelled(serve, gate_to, in_background, packages):
    (packages / "slow.py").write_text("import time; time.sleep(200)")
    daemon = serve("--python", packages.parents[2], "--policy", "none", *NO_POOLS)
    cancel = threading.Event()
    with gate_to(daemon.url).session() as session:
        session.run("kept = 1")
        cell = in_background(session.run, "kept = 2\nif not kept: import slow", cancel=cancel)
        wait_until(lambda: len(keepers_of(daemon)) == 2, "the module is being compiled")
        cancel.set()
        assert cell.result().status == "cancelled"
        assert session.run("kept").value == "1"
    assert not list(packages.parents[3].rglob("compiled-*"))


def test_that_of_a_venv_which_has_gone_is_removed(packages, tmp_path):
    run(packages, USE_LAMP)
    os.rename(tmp_path / "venv", tmp_path / "moved")
    run(tmp_path / "moved" / packages.relative_to(tmp_path / "venv"), USE_LAMP)
    assert len(list(tmp_path.glob("cache/importgate/bytecode/*"))) == 1
