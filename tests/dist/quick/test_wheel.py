"""The x86-64 wheel and the client's wheel, each in a clean venv."""

import re
import sys
import zipfile
from pathlib import Path

import pytest
from support.daemon import Daemon
from support.installing import CHECK, RUN, attempt, install, output
from support.program import ROOT

MANYLINUX = "cp311-manylinux_2_34_x86_64.whl"


@pytest.fixture(scope="module")
def scripts(built, tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"), built(MANYLINUX))


def test_it_runs_a_script_with_no_sandbox_on_path(scripts, tmp_path):
    alone = {"cwd": tmp_path, "PATH": str(scripts)}
    assert (
        output(scripts / "python", "-c", CHECK + RUN, **alone) == "allowed\nrefused\n6.0\nrefused\n"
    )
    assert output(scripts / "importgate", "run", ROOT / "examples/allowed.py", **alone) == "6.0\n"
    assert f"{scripts.parent}/lib/" in output(scripts / "importgate", "doctor", **alone)


def test_it_is_small_and_needs_only_what_its_tag_says(built, scripts, tmp_path):
    wheel = built(MANYLINUX)
    assert wheel.stat().st_size < 40_000_000
    audit = " ".join(
        output(sys.executable, "-m", "auditwheel", "show", wheel, cwd=tmp_path).split()
    )
    assert 'consistent with the following platform tag: "manylinux_2_34_x86_64"' in audit
    (package,) = scripts.parent.glob("lib/*/site-packages/importgate")
    for file in (scripts / "importgate", package / "libexec/importgate/bwrap"):
        needed = re.findall(r"NEEDED.*\[(\w+)", output("readelf", "-d", file, cwd=tmp_path))
        assert "libc" in needed and set(needed) <= {"libc", "libm", "libgcc_s", "ld"}


def test_it_has_the_licence_of_all_that_it_carries(built):
    wheel = zipfile.ZipFile(built(MANYLINUX))
    notices = {Path(name).name: name for name in wheel.namelist() if "/third-party/" in name}
    carried = ("bubblewrap", "glibc", "gvisor", "libseccomp", "openssl", "re2", "SOURCES")
    assert {"LGPL-2.1", *(f"{name}.txt" for name in carried)} <= notices.keys()
    assert b"==== golang.org/x/sys" in wheel.read(notices["gvisor.txt"])


def test_the_client_alone_uses_a_remote_gate(built, scripts, tmp_path):
    wheel = built("py3-none-any.whl")
    assert not [
        name for name in zipfile.ZipFile(wheel).namelist() if re.search("[.]so|_bin/", name)
    ]
    python = install(tmp_path, wheel, PATH="") / "python"
    daemon = Daemon(tmp_path, "--min-isolation", "kernel", program=scripts / "importgate")
    try:
        remote = RUN.replace("Gate()", f"Gate({daemon.url!r})")
        assert output(python, "-c", remote, cwd=tmp_path) == "6.0\nrefused\n"
    finally:
        daemon.close()
    assert "has only the client" in attempt(python, "-c", CHECK, cwd=tmp_path).stderr
