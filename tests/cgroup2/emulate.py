"""Runs this folder's tests in emulated machines that boot systemd on cgroup v2.

Arguments that are not listed here go to pytest, such as `-k reload`.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# More would take memory and save little time.
MOST_MACHINES = 4
# By the host's clock. The tests' own waits go by the machine's.
LONGEST_SILENCE_SECONDS = 1800

TESTS_UNIT = """\
[Unit]
Requires=dbus.socket systemd-journald.service
After=dbus.socket systemd-journald.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
WorkingDirectory={root}
Environment={environment}
ExecStart={command}
StandardOutput=tty
"""
# There is no login, so neither PAM nor logind prepares for the user's manager.
USER_MANAGER = """\
[Service]
Type=notify
User=%i
Environment=XDG_RUNTIME_DIR=/run/user/%i
RuntimeDirectory=user/%i
ExecStart=/usr/lib/systemd/systemd --user --unit=dbus.socket
Slice=user-%i.slice
Delegate=pids memory
"""


def pytest_command(arguments: list[str]) -> list[str]:
    return [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", str(HERE), *arguments]


def pytest_environment(build: Path) -> dict[str, str]:
    return {
        "IMPORTGATE_TEST_PROGRAM": str(build / "bin/importgate"),
        "PYTHONPATH": str(ROOT / "python"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


def list_tests(build: Path, arguments: list[str]) -> set[str]:
    """Also compiles pytest's modules, which would take the machines long."""
    command = pytest_command([*arguments, "--collect-only", "-q"])
    environment = os.environ | pytest_environment(build)
    listed = subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if listed.returncode != 0:
        sys.exit(listed.stdout)
    return {line for line in listed.stdout.splitlines() if "::" in line}


def shared_folders(build: Path) -> dict[str, Path]:
    """By their 9P tags."""
    wanted = {Path(path).resolve() for path in ("/usr", ROOT, build, sys.prefix, sys.base_prefix)}
    outermost = sorted(path for path in wanted if wanted.isdisjoint(path.parents))
    return {f"share{number}": path for number, path in enumerate(outermost)}


def make_initramfs(build: Path, run: Path, arguments: list[str]) -> None:
    def unit_words(words: list[str]) -> str:
        return shlex.join(words).replace("%", "%%")

    unit = TESTS_UNIT.format(
        root=str(ROOT).replace("%", "%%"),
        environment=unit_words([f"{k}={v}" for k, v in pytest_environment(build).items()]),
        command=unit_words(pytest_command([*arguments, "-v", "--no-header", "--color=no"])),
    )
    tree = shutil.copytree(build / "cgroup2/initramfs", run / "initramfs")
    shutil.copy(HERE / "init.sh", tree / "init")
    (tree / "etc/systemd/system").mkdir(parents=True)
    shutil.copy("/etc/ld.so.cache", tree / "etc")
    for path, text in {
        "shares": "".join(f"{tag} {path}\n" for tag, path in shared_folders(build).items()),
        "etc/systemd/system/tests.service": unit,
        "etc/systemd/system/user@.service": USER_MANAGER,
        "etc/passwd": "root:x:0:0::/root:/bin/sh\ntester:x:1000:1000::/tmp:/bin/sh\n",
        "etc/group": "root:x:0:\ntester:x:1000:\n",
    }.items():
        (tree / path).write_text(text)
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    with (run / "initrd").open("wb") as archive:
        command = ["bin/busybox", "cpio", "-o", "-H", "newc", "-R", "0:0"]
        subprocess.run(command, cwd=tree, input=names.encode(), stdout=archive, check=True)


def qemu_command(build: Path, run: Path) -> list[str]:
    def share(tag: str, path: Path, options: str) -> list[str]:
        escaped = str(path).replace(",", ",,")
        return ["-virtfs", f"local,mount_tag={tag},path={escaped},security_model=none,{options}"]

    # gVisor cannot restore a checkpoint on a processor without XSAVE.
    command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem,+xsave", "-m", "2G"]
    # The machine's clock counts instructions, 1 ns each, so the tests' deadlines and CPU limits
    # hold however slow the emulation is. Such a machine has one core.
    command += ["-icount", "shift=0"]
    command += ["-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"]
    command += ["-kernel", str(build / "cgroup2/vmlinuz"), "-initrd", str(run / "initrd")]
    kernel_options = [
        "console=ttyS0 loglevel=2 panic=-1 systemd.show_status=no cgroup_no_v1=all",
        # These only cost time here.
        "mitigations=off init_on_alloc=0 cryptomgr.notests",
        "importgate_test_machine",
    ]
    command += ["-append", " ".join(kernel_options)]
    for tag, path in shared_folders(build).items():
        command += share(tag, path, "readonly=on,multidevs=remap")
    return command + share("results", run / "results", "multidevs=remap")


def run_machine(number: int, command: list[str]) -> None:
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as qemu:
        while True:
            give_up = threading.Timer(LONGEST_SILENCE_SECONDS, qemu.kill)
            give_up.start()
            line = qemu.stdout.readline()
            give_up.cancel()
            if not line:
                break
            if line.strip():
                print(f"[{number}] {line.rstrip()}", flush=True)
    if qemu.returncode != 0:
        print(f"[{number}] QEMU ended with {qemu.returncode}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--machines", type=int, default=1, help="each takes a core and 2 GiB")
    options, arguments = parser.parse_known_args()
    os.umask(0o022)

    tests = list_tests(options.build, arguments)
    run = options.build / "cgroup2/run"
    shutil.rmtree(run, ignore_errors=True)
    (run / "results").mkdir(parents=True)
    make_initramfs(options.build, run, arguments)
    count = min(options.machines, len(tests), MOST_MACHINES)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(run_machine, range(count), [qemu_command(options.build, run)] * count))

    passed = {path.read_text() for path in (run / "results").glob("*/passed")}
    for test in sorted(tests - passed):
        print(f"Failed, or did not run: {test}")
    print(f"{len(tests & passed)} of {len(tests)} passed on cgroup v2.")
    return 0 if passed == tests else 1


if __name__ == "__main__":
    sys.exit(main())
