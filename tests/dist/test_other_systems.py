"""The Windows files under Wine, and the form of the macOS files, which nothing here can run."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.daemon import Daemon
from support.installing import CHECK, RUN, attempt, output
from support.program import PROGRAM, ROOT


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    variables = {
        "WINEPREFIX": str(tmp_path_factory.mktemp("wine")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "LC_ALL": "C.UTF-8",
    }
    quietly = {
        "env": os.environ | variables,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    subprocess.run(["wineserver", "--persistent"], check=True, **quietly)
    try:
        subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quietly)
        yield variables
    finally:
        subprocess.run(["wineserver", "--kill"], **quietly)


@pytest.fixture(scope="module")
def windows_program(built, tmp_path_factory):
    archive = zipfile.ZipFile(built("windows-x86_64.zip"))
    return archive.extract("importgate.exe", tmp_path_factory.mktemp("program"))


def test_the_lint_cases_pass(wine, windows_program, tmp_path):
    program = tmp_path / "bin/importgate"
    program.parent.mkdir()
    settings = " ".join(f"{name}='{value}'" for name, value in wine.items())
    start = f"PATH=/usr/bin:/bin {settings} exec {shutil.which('wine')} {windows_program}"
    program.write_text(f'#!/bin/sh\n{start} "$@"\n')
    program.chmod(0o755)
    listed = (ROOT / "tests/dist/not_on_windows.txt").read_text()
    left_out = [f"--deselect=tests/python/{line}" for line in re.findall(r"(?m)^\w.*", listed)]
    command = (sys.executable, "-m", "pytest", "-q", "-n2", "tests/python/check", *left_out)
    printed = output(*command, cwd=ROOT, IMPORTGATE_TEST_PROGRAM=str(program))
    assert int(re.search(r"(\d+) passed", printed)[1]) > 100


@pytest.mark.parametrize("form", ["json", "sarif", "text"])
def test_its_reports_are_those_of_linux(wine, windows_program, tmp_path, form):
    """On every fixture of the analyzer, each case in a file of its own."""
    for fixture in (ROOT / "tests/analyzer/fixtures").iterdir():
        cases = re.split(r"(?m)^(?:#|//) case: .*", fixture.read_text())
        (folder := tmp_path / "café" / fixture.stem).mkdir(parents=True, exist_ok=True)
        for number, case in enumerate(cases):
            (folder / f"case_{number}{fixture.suffix}").write_text(case)
    ours = attempt(PROGRAM, "check", "--no-cache", f"--format={form}", "./café", cwd=tmp_path)
    command = ("wine", windows_program, "check", f"--format={form}", ".\\café")
    assert ours.returncode == 1
    for _ in ("cold", "from the cache"):
        theirs = attempt(*command, cwd=tmp_path, **wine)
        assert (theirs.returncode, theirs.stdout.replace("/Z:", "")) == (1, ours.stdout)


def test_a_baseline_is_the_same_on_both_systems(wine, windows_program, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/é a.py").write_text("import ctypes\n")
    output(PROGRAM, "check", "--write-baseline=ours.txt", cwd=tmp_path)
    for _ in ("made", "replaced"):
        output(
            "wine", windows_program, "check", "--write-baseline=theirs.txt", cwd=tmp_path, **wine
        )
    assert (tmp_path / "theirs.txt").read_bytes() == (tmp_path / "ours.txt").read_bytes()
    output("wine", windows_program, "check", "--baseline=ours.txt", "src", cwd=tmp_path, **wine)


def test_policy_starts_a_policy_that_check_then_passes(wine, windows_program, tmp_path):
    (tmp_path / "app.py").write_text("import requests\n")
    for command in (["policy", "init"], ["policy", "lint"], ["check"]):
        output("wine", windows_program, *command, cwd=tmp_path, **wine)
    explain = ("policy", "explain", "requests")
    ours = output(PROGRAM, *explain, cwd=tmp_path)
    assert output("wine", windows_program, *explain, cwd=tmp_path, **wine) == ours


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12"])
def test_the_windows_wheel_checks_and_uses_a_daemon(wine, built, tmp_path, version):
    platform = ("--platform=win_amd64", f"--python-version={version}", "--only-binary=:all:")
    wheel = built(f"cp{version.replace('.', '')}-*-win_amd64.whl")
    output(sys.executable, "-m", "pip", "install", *platform, "--target=.", wheel, cwd=tmp_path)
    home = PROGRAM.parents[1] / f"dist/windows-x86_64/whole-python{version}"
    if not (home / "python.exe").exists():
        create = ("micromamba", "create", "--yes", "--quiet", "--no-pyc", "--platform=win-64")
        channel = ("--override-channels", "--channel=conda-forge")
        output(*create, *channel, f"--prefix={home}", f"python={version}", cwd=tmp_path)
    # Wine has a C runtime of its own, with which Microsoft's does not mix.
    for library in (*home.glob("ucrtbase.dll"), *home.glob("api-ms-*.dll")):
        library.unlink()
    # micromamba leaves this beside `Lib`, and Python 3.10 would look in it.
    shutil.rmtree(home / "lib", ignore_errors=True)
    python = ("wine", home / "python.exe")
    wine = wine | {"WINEPATH": f"Z:{home}/Library/bin"}
    daemon = Daemon(tmp_path)
    try:
        remote = RUN.replace("Gate()", f"Gate({daemon.url!r}, minimum_isolation='container')")
        printed = output(*python, "-c", CHECK + remote, cwd=tmp_path, **wine)
    finally:
        daemon.close()
    assert printed == "allowed\nrefused\n6.0\nrefused\n"
    (tmp_path / "a.py").write_text("import ctypes\n")
    done = attempt(
        *python, "-m", "importgate", "check", "--format=json", "a.py", cwd=tmp_path, **wine
    )
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "refused")


def test_the_macos_files_are_signed_and_need_only_the_system(built):
    load_library, code_signature, arm64 = 0xC, 0x1D, 0x0100000C
    wheel = zipfile.ZipFile(built("abi3-macosx_13_0_arm64.whl"))
    for name in ("importgate/_bin/importgate", "importgate/_core.abi3.so"):
        data = wheel.read(name)
        magic, processor, _, _, count = struct.unpack_from("<5I", data)
        commands, at = [], 32
        for _ in range(count):
            kind, size = struct.unpack_from("<2I", data, at)
            commands.append((kind, data[at + 24 : at + size].rstrip(b"\0")))
            at += size
        assert (magic, processor) == (0xFEEDFACF, arm64)
        assert code_signature in dict(commands)
        libraries = [path for kind, path in commands if kind == load_library]
        assert libraries == [b"/usr/lib/libSystem.B.dylib"]
    assert b"_PyInit__core" in data


def test_the_sources_that_the_lgpl_asks_for_are_there(built):
    with tarfile.open(built("lgpl-sources.tar")) as archive:
        found = re.findall(r"/(\w+)_\S+\.orig\.tar", " ".join(archive.getnames()))
    assert set(found) == {"bubblewrap", "glibc", "libseccomp"}
    assert built(".tar.gz").stat().st_size > 0
