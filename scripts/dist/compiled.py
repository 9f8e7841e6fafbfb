"""Compiles one platform's program and bindings, and for Linux what a run needs besides."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from dist.debian import Debian
from dist.targets import GLIBC, PYTHONS, Target

ROOT = Path(__file__).resolve().parents[2]
_ZIG = "ziglang==0.17.1"
_FROM_SOURCE = ("fmtlib", "re2", "utf8proc")
_STATIC = ("libboost-url1.81-dev", "libcap-dev", "libseccomp-dev", "libssl-dev")


class Compiled:
    def __init__(self, target: Target, build: Path, debian: Debian, jobs: int) -> None:
        self.target = target
        self._build = build
        self._debian = debian
        self._jobs = jobs
        self._work = build / "dist" / target.name
        # As deep as build/, so that ccache sees the same relative paths.
        self._cmake = build.with_name(f"{build.name}-dist-{target.name}")
        self._libraries = debian.folder / target.processor

    def program(self) -> Path:
        self._make("importgate", "-DIMPORTGATE_PYTHON=OFF")
        program = self._cmake / "bin" / self.target.program
        # The program carries these, where auditwheel cannot see them.
        for file in (program, *self._cmake.glob("gate/*.so")):
            self._require_old_glibc(file)
        return program

    def binding(self, version: str) -> Path:
        """The file is replaced by the next call."""
        python = self._conda_python(version)
        (header,) = python.glob("include/**/Python.h")
        dll = "python3" if version == PYTHONS[-1] else "python" + version.replace(".", "")
        library = python / f"libs/{dll}.lib"
        self._make(
            "_core",
            "-DIMPORTGATE_PYTHON=ON",
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-DPython_VERSION={version}",
            f"-DPython_INCLUDE_DIRS={header.parent}",
            f"-DPython_LIBRARY={library if library.exists() else ''}",
        )
        return self._require_old_glibc(self._cmake / "python/_core.module")

    def gvisor(self) -> Path:
        folder = self._build / "libexec/importgate"
        if self.target.debian_architecture == "amd64":
            subprocess.run(["make", "-s", f"BUILD={self._build}", "gvisor"], cwd=ROOT, check=True)
            return folder
        folder, script = self._work / "gvisor", ROOT / "scripts/build_gvisor.sh"
        changed = max(each.stat().st_mtime for each in (script, *ROOT.glob("scripts/gvisor/*")))
        if not folder.exists() or folder.stat().st_mtime < changed:
            cross = {"GOARCH": str(self.target.debian_architecture), "CC": self._c_compiler}
            subprocess.run([script, folder], env=os.environ | cross, check=True)
        return folder

    def bubblewrap(self) -> Path:
        source = self._debian.source("bubblewrap")
        version = re.findall(r"\(([\d.]+)", (source / "debian/changelog").read_text())[0]
        self._work.mkdir(parents=True, exist_ok=True)
        (self._work / "config.h").write_text(f'#define PACKAGE_STRING "bubblewrap {version}"\n')
        program = self._work / "bwrap"
        command = [self._c_compiler, "-O2", "-s", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2"]
        command += ["-fstack-protector-strong", "-Wl,-z,now", f"-o{program}", f"-I{self._work}"]
        command += [f"-I{self._libraries}/usr/include", *map(str, sorted(source.glob("*.c")))]
        command += map(str, self._libraries.glob("usr/lib/*/libcap.a"))
        subprocess.run(command, check=True)
        return self._require_old_glibc(program)

    def zig(self) -> Path:
        folder = self._work.parent / _ZIG.replace("==", "-")
        if not folder.exists():
            command = [sys.executable, "-m", "pip", "install", "--quiet", f"--target={folder}", _ZIG]
            subprocess.run(command, check=True)
        return folder / "ziglang"

    @property
    def _c_compiler(self) -> str:
        return f"{self.target.processor}-linux-gnu-gcc"

    def _make(self, goal: str, *options: str) -> None:
        for name in _FROM_SOURCE:
            self._debian.source(name)
        if architecture := self.target.debian_architecture:
            self._debian.unpack(_STATIC, architecture, self._libraries)
            if architecture != "amd64":
                self._debian.unpack(["libc6-dev"], architecture, Path(f"{self._libraries}-libc"))
        command = ["cmake", "-S", str(ROOT), "-B", str(self._cmake), "-GNinja", *options]
        command += ["--log-level=WARNING", "--no-warn-unused-cli"]
        command += [f"-DIMPORTGATE_PORTABLE={self._debian.folder}"]
        command += [f"-DIMPORTGATE_RE2_SOURCE={self._build}/sources/re2"]
        toolchain = ROOT / f"cmake/toolchains/{self.target.name}.cmake"
        if toolchain.exists():
            command += [f"--toolchain={toolchain}"]
        else:
            # These are for the ordinary build, whose objects this one shares.
            command += shlex.split(os.environ.get("CMAKE_FLAGS", ""))
        environment = dict(os.environ)
        if not self.target.debian_architecture:
            environment["PATH"] = f"{self.zig()}:{os.environ['PATH']}"
        subprocess.run(command, env=environment, check=True)
        command = ["ninja", "-C", str(self._cmake), f"-j{self._jobs}", "-k0", goal]
        subprocess.run(command, env=environment, check=True)

    def _conda_python(self, version: str) -> Path:
        """For its headers. It is never run."""
        folder = self._work / f"python{version}"
        if not any(folder.glob("include/**/Python.h")):
            command = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--no-pyc"]
            command += [f"--prefix={folder}", f"--platform={self.target.conda_platform}"]
            command += ["--override-channels", "--channel=conda-forge", f"python={version}"]
            subprocess.run(command, check=True)
        return folder

    def _require_old_glibc(self, file: Path) -> Path:
        if self.target.debian_architecture:
            symbols = subprocess.check_output(["readelf", "-W", "--dyn-syms", file], text=True)
            for name, major, minor in re.findall(r"(\S+)@GLIBC_(\d+)\.(\d+)", symbols):
                if (int(major), int(minor)) > GLIBC:
                    sys.exit(f"{file} needs glibc {major}.{minor}, for {name}")
        return file
