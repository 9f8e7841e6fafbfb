"""Builds the image, then runs this folder's tests in namespaces and cgroups of their own.

Arguments after the build folder go to pytest. It fails if anything of the machine has changed.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
# kubelet and kube-proxy would set these.
SETTINGS = (
    "vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/hostname "
    "kernel/keys/root_maxkeys kernel/keys/root_maxbytes net/ipv4/ip_forward "
    "net/netfilter/nf_conntrack_max"
)
FOLDERS = "/dev/shm /etc /opt /run /usr/libexec /var/cache /var/lib /var/log"


def machine_state():
    settings = (Path("/proc/sys", name) for name in SETTINGS.split())
    return {
        **{path: path.read_text() for path in settings if path.exists()},
        **{name: sorted(os.listdir(name)) for name in (*FOLDERS.split(), "/sys/class/net")},
        "mounts": Path("/proc/self/mountinfo").read_text(),
        "rules": subprocess.check_output(["/usr/sbin/iptables", "-t", "nat", "-S"]),
    }


def own_cgroups():
    """This process's folder in each hierarchy."""
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for line in Path("/proc/mounts").read_text().splitlines():
        _, folder, kind, options, *_ = line.split()
        for _, controllers, path in rows:
            if kind == ("cgroup" if controllers else "cgroup2") and (
                not controllers or set(controllers.split(",")) <= set(options.split(","))
            ):
                yield Path(folder + path)


def remove_cgroup(top):
    deadline = time.monotonic() + 60
    while top.exists() and time.monotonic() < deadline:
        for folder, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)
        time.sleep(0.1)


def run_isolated(cgroups, build, arguments):
    for cgroup in cgroups:
        cgroup.mkdir()
        for name in ("cpuset.cpus", "cpuset.mems"):
            if (cgroup / name).exists():
                (cgroup / name).write_text((cgroup.parent / name).read_text())

    def join():
        for cgroup in cgroups:
            (cgroup / "cgroup.procs").write_text("0")

    command = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--uts"]
    command += ["--ipc", "--cgroup", HERE / "enter.sh", build]
    command += [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", HERE, *arguments]
    return subprocess.call(command, preexec_fn=join)


def main():
    build = Path(sys.argv[1]).resolve()
    before = machine_state()
    subprocess.run(["unshare", "--mount", HERE / "build_images.sh", build], check=True)
    cgroups = [folder / f"cluster-test-{os.getpid()}" for folder in own_cgroups()]
    try:
        status = run_isolated(cgroups, build, sys.argv[2:])
    finally:
        for cgroup in cgroups:
            remove_cgroup(cgroup)
    after = machine_state()
    changed = [name for name in after if before.get(name) != after[name]]
    changed += filter(Path.exists, cgroups)
    for name in changed:
        print(f"The machine has changed: {name}")
    return 1 if changed else status


if __name__ == "__main__":
    sys.exit(main())
