"""The platforms that a release has programs for."""

from __future__ import annotations

from dataclasses import dataclass

# RHEL 9's, which is the oldest distribution whose kernel can run a sandbox.
GLIBC = (2, 34)
# One wheel for each. nanobind has the stable ABI from the last of them on.
PYTHONS = ("3.10", "3.11", "3.12")


@dataclass(frozen=True)
class Target:
    name: str
    wheel_tag: str
    conda_platform: str
    # What follows the Python version in an extension module's name, and its last suffix.
    module_platform: str
    module_suffix: str = ".so"
    program: str = "importgate"
    # Only for Linux, where the wheel also has the gate.
    debian_architecture: str | None = None

    @property
    def processor(self) -> str:
        return self.name.partition("-")[2]

    def python_tags(self, version: str) -> str:
        python = "cp" + version.replace(".", "")
        return f"{python}-{'abi3' if version == PYTHONS[-1] else python}"

    def module_name(self, version: str) -> str:
        is_windows = self.module_suffix == ".pyd"
        if version == PYTHONS[-1]:
            return "_core.pyd" if is_windows else "_core.abi3.so"
        python = ("cp" if is_windows else "cpython-") + version.replace(".", "")
        return f"_core.{python}-{self.module_platform}{self.module_suffix}"


_MANYLINUX = "manylinux_{}_{}".format(*GLIBC)
TARGETS = {
    target.name: target
    for target in (
        Target(
            "linux-x86_64",
            f"{_MANYLINUX}_x86_64",
            "linux-64",
            "x86_64-linux-gnu",
            debian_architecture="amd64",
        ),
        Target(
            "linux-aarch64",
            f"{_MANYLINUX}_aarch64",
            "linux-aarch64",
            "aarch64-linux-gnu",
            debian_architecture="arm64",
        ),
        Target("windows-x86_64", "win_amd64", "win-64", "win_amd64", ".pyd", "importgate.exe"),
        Target("macos-arm64", "macosx_13_0_arm64", "osx-arm64", "darwin"),
    )
}
