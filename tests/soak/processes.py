"""The processes below this one. No other is ever counted or signalled."""

import contextlib
import os
import signal
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from support.program import read_proc, status_numbers


@dataclass(frozen=True)
class Process:
    pid: int
    born: int
    name: str = field(compare=False)
    parent: int = field(compare=False)
    is_zombie: bool = field(compare=False)

    @classmethod
    def find(cls, pid):
        head, _, tail = read_proc(pid, "stat").rpartition(")")
        if not (facts := tail.split()):
            return None
        return cls(pid, int(facts[19]), head.partition("(")[2], int(facts[1]), facts[0] == "Z")

    @property
    def depth(self):
        """In PID namespaces."""
        return len(status_numbers(self.pid, "NSpid"))

    def holds(self, path):
        wanted = path.stat()
        with contextlib.suppress(OSError):
            for fd in Path(f"/proc/{self.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if os.path.samestat(fd.stat(), wanted):
                        return True
        return False

    def kill(self):
        """False if it had gone. The pidfd pins the pid while we check that it is still this one."""
        with contextlib.suppress(ProcessLookupError), contextlib.ExitStack() as stack:
            pidfd = os.pidfd_open(self.pid)
            stack.callback(os.close, pidfd)
            if (now := Process.find(self.pid)) == self and not now.is_zombie:
                signal.pidfd_send_signal(pidfd, signal.SIGKILL)
                return True
        return False


def trees_below(pid):
    """Each child of the process, followed by its descendants."""
    children = defaultdict(list)
    for name in os.listdir("/proc"):
        if name.isdigit() and (process := Process.find(int(name))):
            children[process.parent].append(process)
    trees = [[child] for child in children[pid]]
    for tree in trees:
        for process in tree:
            tree += children.pop(process.pid, [])
    return trees


def orphans(daemon_pid):
    """What has outlived its parent. Those that have ended are reaped, as process 1 would."""
    found = []
    for tree in trees_below(os.getpid()):
        if tree[0].pid != daemon_pid and not (
            tree[0].is_zombie and os.waitpid(tree[0].pid, os.WNOHANG)[0]
        ):
            found += tree
    return found


@dataclass
class Part:
    """A process of a daemon's, and what dies with it."""

    process: Process
    # "sandbox" or "template".
    of: str
    # None where it does not show, as for a forked sandbox's keeper, which has no children.
    tier: str | None
    is_keeper: bool


def keeps_a_template(keeper):
    children = read_proc(keeper, f"task/{keeper}/children").split()
    return any("/forker.so" in read_proc(child, "cmdline") for child in children)


def parts_of(daemon_pid):
    forked_depth = len(status_numbers(daemon_pid, "NSpid")) + 2
    parts = []
    for tree in trees_below(daemon_pid):
        is_kernel = any("runsc" in read_proc(process.pid, "cmdline") for process in tree)
        # Bubblewrap's command names the library before the interpreter has loaded it.
        is_template = not is_kernel and any(
            "/forker.so" in read_proc(p.pid, "cmdline") for p in tree
        )
        # A dying process has no command line, so a tree without runsc's may still be gVisor's.
        is_container = any(process.name == "supervisor" for process in tree)
        tier = "kernel" if is_kernel else "container" if is_container else None
        for process in tree:
            of = "template" if is_template and process.depth < forked_depth else "sandbox"
            parts.append(Part(process, of, tier, process is tree[0]))
    return parts
