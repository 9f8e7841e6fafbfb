"""What the licences of others' code in a release ask for: their texts, and some sources."""

from __future__ import annotations

import re
import sysconfig
import tarfile
from collections.abc import Iterable
from pathlib import Path

from dist.compiled import ROOT, Compiled
from dist.debian import Debian, field_of_installed
from dist.targets import Target

_SITE = Path(sysconfig.get_path("purelib"))
_MODULES = ROOT / "grammars/node_modules"
_GRAMMARS = ("", "-python", "-javascript", "-typescript")
# By the Debian package whose `copyright` file covers the code.
_EVERYWHERE = {
    "boost": "libboost1.81-dev",
    "cli11": "libcli11-dev",
    "fmt": "libfmt-dev",
    "re2": "libre2-dev",
    "tomlplusplus": "libtomlplusplus-dev",
    "utf8proc": "libutf8proc-dev",
}
_LINUX = {
    "bubblewrap": "bubblewrap",
    "gcc-runtime": "libstdc++6",
    "glibc": "libc6-dev",
    "libcap": "libcap2",
    "libseccomp": "libseccomp-dev",
    "openssl": "libssl-dev",
}

_SOURCES_NOTE = """\
bubblewrap, libseccomp and glibc are under the GNU Lesser General Public License. bubblewrap is a
program of its own here. libseccomp is linked into the importgate program, and glibc into the small
programs that it carries.

Their sources are in {archive}, and importgate's are in
importgate-{version}.tar.gz. Both come with this file's release: pass them on with it. To use a
changed library, install it and build importgate as its docs/install.md says.
"""


def notices_of(compiled: Compiled, version: str, gvisor: Path | None) -> dict[str, bytes]:
    """By file name."""
    files = {f"tree-sitter{name}": _MODULES / f"tree-sitter{name}/LICENSE" for name in _GRAMMARS}
    files["icu"] = _MODULES / "tree-sitter/vendor/tree-sitter/lib/src/unicode/LICENSE"
    (files["nanobind"],) = _SITE.glob("nanobind-*.dist-info/licenses/LICENSE")
    # nanobind ships this notice only at the top of each header.
    files["robin-map"] = _SITE / "nanobind/ext/robin_map/include/tsl/robin_growth_policy.h"
    packages = dict(_EVERYWHERE)
    if gvisor is not None:
        packages |= _LINUX
        files["gvisor"] = gvisor / "LICENSE"
    else:
        files["libc++"] = compiled.zig() / "lib/libcxx/LICENSE.TXT"
        files["zig"] = compiled.zig() / "LICENSE"
        if compiled.target.name.startswith("windows"):
            files["mingw-w64"] = compiled.zig() / "lib/libc/mingw/COPYING"
    files |= {name: Path(f"/usr/share/doc/{each}/copyright") for name, each in packages.items()}

    notices = {f"{name}.txt": path.read_bytes() for name, path in files.items()}
    # Debian's files only point to the texts of well-known licences.
    for name in set(re.findall(rb"common-licenses/([\w.-]*\w)", b"\n".join(notices.values()))):
        if (path := Path("/usr/share/common-licenses", name.decode())).exists():
            notices[f"common-licenses/{path.name}"] = path.read_bytes()
    if gvisor is not None:
        note = _SOURCES_NOTE.format(archive=sources_name(version), version=version)
        notices["SOURCES.txt"] = note.encode()
    return notices


def sources_name(version: str) -> str:
    return f"importgate-{version}-lgpl-sources.tar"


def write_sources(path: Path, targets: Iterable[Target], debian: Debian) -> None:
    packages = {"bubblewrap", "libseccomp"}
    for target in targets:
        if target.debian_architecture == "amd64":
            packages.add("glibc=" + field_of_installed("libc6-dev:amd64", "source:Version"))
        elif target.debian_architecture:
            packages.add("glibc")
    files = {file.name: file for name in packages for file in debian.source_package(name).iterdir()}
    with tarfile.open(path, "w") as archive:
        for name in sorted(files):
            archive.add(files[name], f"{path.stem}/{name}")
