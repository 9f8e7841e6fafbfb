"""Kills, and a full disk."""

import random
import threading
import time
from dataclasses import replace

from support.program import read_proc, wait_until

from . import processes, stage
from .evidence import FILE_SERVER, Kill, Outage

OUTAGE_SECONDS = 0.5
# For something of the wanted kind to be there.
SEARCH_SECONDS = 2


class Faults:
    def __init__(self, daemon, disk, evidence):
        self._daemon = daemon
        self._ballast = disk / "ballast"
        self._evidence = evidence
        # One at a time of those that concern the whole daemon.
        self._lock = threading.Lock()

    def inflict(self, fault):
        if fault.kind in ("sandbox", "keeper", "template"):
            return self._kill_at_random(fault.kind, random.Random(fault.seed))
        with self._lock:
            if fault.kind == "daemon":
                self._restart()
            else:
                self._fill_the_disk(restart=fault.kind == "daemon on a full disk")

    def kill_reader_of(self, path, number):
        """The process that has a witness's file open: the interpreter, or under gVisor its kernel
        or file server. Every other time, that process's parent."""
        parts = {part.process.pid: part for part in processes.parts_of(self._daemon.life.pid)}
        for part in parts.values():
            if part.process.holds(path):
                return self._kill(parts[part.process.parent] if number % 2 else part)

    def _kill(self, part):
        # Under load a list of processes takes seconds, in which a template can start and serve.
        if part.is_keeper and processes.keeps_a_template(part.process.pid):
            part = replace(part, of="template", tier="container")
        name = "keeper" if part.is_keeper else part.process.name
        if "gofer" in read_proc(part.process.pid, "cmdline").split("\0"):
            name = FILE_SERVER
        at = time.time()
        if was_alive := part.process.kill():
            self._evidence.kills.append(Kill(at, part.of, part.tier, name))
        return was_alive

    def _kill_at_random(self, kind, rng):
        def fits(part):
            # gVisor's stubs have no command line. It learns of their death only when it needs them.
            if not read_proc(part.process.pid, "cmdline"):
                return False
            if kind == "template":
                return part.of == "template"
            return part.of == "sandbox" and part.is_keeper == (kind == "keeper")

        deadline = time.monotonic() + SEARCH_SECONDS
        while time.monotonic() < deadline:
            parts = [part for part in processes.parts_of(self._daemon.life.pid) if fits(part)]
            # The tier first, or gVisor's many processes would draw most of the kills.
            tier = rng.choice(["container", "container", "kernel"])
            parts = [part for part in parts if (part.tier or "container") == tier]
            if parts and self._kill(rng.choice(parts)):
                return
            time.sleep(0.05)

    def _restart(self):
        self._daemon.kill()
        self._daemon.start()

    def _fill_the_disk(self, restart):
        start = time.time()
        stage.fill(self._ballast)
        wait_until(self._daemon.finds_its_log_failing, "the daemon notices that the disk is full")
        time.sleep(OUTAGE_SECONDS)
        if restart:
            self._restart()
        self._ballast.unlink()
        wait_until(lambda: self._daemon.health() == "ok", "the daemon is healthy again")
        self._evidence.outages.append(Outage(start, time.time()))
