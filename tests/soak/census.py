"""What the daemon holds when it is at rest, and whether that is more than at the start."""

import os
import time
from dataclasses import dataclass, field

from support.program import PATIENCE, read_proc, status_numbers

from . import processes

BUSY_GAUGES = ("requests_active", "requests_waiting", "sessions_open", "pool_tasks")
# What the daemon keeps open for each.
FDS_PER_WAITING, FDS_PER_TEMPLATE = 3, 4
# A template that forks is a keeper, bubblewrap, a supervisor and an interpreter. A forked sandbox
# has no bubblewrap. gVisor's number is its own affair, so each of its trees counts as this many
# too. An image has no process, and one descriptor.
PROCESSES_PER_TEMPLATE, PROCESSES_PER_WAITING = 4, 3
# Over a daemon that has already met the load. The heap keeps some of what it frees.
MEMORY_GROWTH_BYTES = 6 << 20


@dataclass
class Census:
    mounts: list[str]
    cgroups: list[str]
    orphans: list[str]
    # The rest is empty once the daemon has stopped.
    gauges: dict = field(default_factory=dict)
    keepers: int = 0
    processes: int = 0
    zombies: int = 0
    images: int = 0
    fds: int = 0
    threads: int = 0
    heap_bytes: int = 0

    @property
    def waiting(self):
        return int(self.gauges.get("pool_waiting", 0))

    @property
    def templates(self):
        return int(self.gauges.get("pool_templates", 0)) - self.images

    @property
    def own_fds(self):
        pooled = FDS_PER_WAITING * self.waiting + FDS_PER_TEMPLATE * self.templates + self.images
        return self.fds - pooled


def take(daemon, *, is_running=True):
    pid = daemon.life.pid if is_running else None
    names = {folder.name for home in daemon.homes for folder in home.glob("importgate-*")}
    mounts = read_proc(pid or "self", "mountinfo").splitlines()
    census = Census(mounts, sorted(names), [each.name for each in processes.orphans(pid)])
    if not is_running:
        return census
    trees = processes.trees_below(pid)
    census.keepers = len(trees)
    for tree in trees:
        is_gvisor = any("runsc" in read_proc(each.pid, "cmdline") for each in tree)
        is_forked = len(tree) == 1 or any("/forker.so" in read_proc(p.pid, "maps") for p in tree)
        # A pool whose templates keep dying starts its sandboxes whole, each with a bubblewrap.
        census.processes += PROCESSES_PER_WAITING if is_gvisor else len(tree) - (not is_forked)
        census.zombies += 0 if is_gvisor else sum(each.is_zombie for each in tree)
    fds = os.listdir(f"/proc/{pid}/fd")
    census.fds = len(fds)
    census.images = sum(os.path.exists(f"/proc/{pid}/fd/{fd}/checkpoint.img") for fd in fds)
    [census.threads] = status_numbers(pid, "Threads")
    census.heap_bytes = status_numbers(pid, "RssAnon")[0] << 10
    # Last, as asking takes a connection and a thread.
    census.gauges = daemon.gauges()
    return census


def leaks(census, start):
    """All but memory, which a daemon that has just started has not yet needed."""
    pooled = census.waiting + census.templates
    allowed = PROCESSES_PER_WAITING * census.waiting + PROCESSES_PER_TEMPLATE * census.templates
    found = [
        f"{name} is {census.gauges[name]:g}" for name in BUSY_GAUGES if census.gauges.get(name)
    ]
    if census.keepers != pooled or census.processes != allowed or census.zombies:
        found.append(
            f"processes: {census.processes} under {census.keepers} keepers, {census.zombies} of "
            f"them dead, for {census.waiting} waiting sandboxes and {census.templates} templates"
        )
    if census.orphans:
        found.append(f"orphans: {census.orphans}")
    if len(census.cgroups) > pooled:
        found.append(f"cgroups: {len(census.cgroups)}, where the pools need {pooled}")
    if census.mounts != start.mounts:
        found.append(f"mounts: {set(census.mounts) ^ set(start.mounts)}")
    if census.gauges and census.own_fds > start.own_fds:
        found.append(f"fds: {census.own_fds} beside the pools', from {start.own_fds}")
    if census.threads > start.threads:
        found.append(f"threads: {census.threads}, from {start.threads}")
    return found


def growth(census, earlier):
    if census.heap_bytes > earlier.heap_bytes + MEMORY_GROWTH_BYTES:
        yield f"memory: the heap has {census.heap_bytes:,} bytes, from {earlier.heap_bytes:,}"


def take_at_rest(daemon, start=None, *, is_running=True):
    """Clearing up takes a moment, so this gives the first census that has been in order and steady
    for a while; or the last, when patience ends."""
    # An idle daemon gives its heap back every two seconds.
    steady_seconds = 2.5 if start and is_running else 0.1
    deadline = time.monotonic() + PATIENCE
    last = None
    while True:
        # Longer than the daemon takes to forget the connection that asked for the gauges.
        time.sleep(0.3)
        census = take(daemon, is_running=is_running)
        counts = (census.fds, census.threads, census.keepers, census.waiting, census.templates)
        if counts != last or leaks(census, start or census):
            last, since = counts, time.monotonic()
        if time.monotonic() > min(since + steady_seconds, deadline):
            return census
