"""A daemon of the caller's own: started on demand, and gone when the caller is."""

from __future__ import annotations

import json
import os
import selectors
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from importgate._address import Address
from importgate._call import Call
from importgate._daemon_flags import daemon_flags
from importgate._dial import Dialer
from importgate._failures import NotRun
from importgate._options import GateOptions
from importgate._policy_source import FixedPolicy
from importgate._program import find_daemon

_START_SECONDS = 180.0
_STOP_SECONDS = 10.0
# Leaves room for our folder and socket within sockaddr_un's 108 bytes.
_LONGEST_PARENT_BYTES = 70


class PrivateDaemon:
    address = Address("the private daemon")
    restarts_on_dial = True

    def __init__(self, policy: FixedPolicy | None, options: GateOptions) -> None:
        self._policy = policy
        self._flags = daemon_flags(options)
        self._process: _Process | None = None
        self._closed = False
        self._lock = threading.RLock()

    def is_possible(self) -> bool:
        return find_daemon() is not None

    @property
    def is_closed(self) -> bool:
        return self._closed

    @property
    def url(self) -> str | None:
        process = self._process
        return None if process is None else process.address.url

    def start(self, call: Call) -> _Process:
        """The daemon, once it listens. Raises NotRun, OSError or Cancelled."""
        with self._locked(call):
            if self._process is not None and self._process.has_died():
                self._stop()
            if self._closed:
                raise NotRun("environment", "the gate is closed")
            process = self._process = self._process or _Process(self._flags, self._policy)
            try:
                process.await_ready(call)
            except (NotRun, OSError):
                self._stop()
                raise
            return process

    def dial(self, call: Call) -> socket.socket:
        process = self.start(call)
        try:
            return Dialer().dial(process.address, call)
        except (ConnectionRefusedError, FileNotFoundError):
            # The daemon is dying, or a cleaner of temporary files took its socket.
            with self._locked(call):
                if self._process is process:
                    self._stop()
            return Dialer().dial(self.start(call).address, call)

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._stop()

    def after_fork(self) -> None:
        """The forked child starts its own daemon when it first needs it."""
        self._lock = threading.RLock()
        if self._process is not None:
            self._process.disown()
        self._process = None

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.stop()

    @contextmanager
    def _locked(self, call: Call) -> Iterator[None]:
        for seconds in call.slices(time.monotonic() + _START_SECONDS):
            if self._lock.acquire(timeout=seconds):
                break
        try:
            yield
        finally:
            self._lock.release()


class _Process:
    """One process of the daemon, with its socket in a folder that only this user can enter."""

    def __init__(self, flags: list[str], policy: FixedPolicy | None) -> None:
        program = find_daemon()
        if program is None:
            message = (
                "sandboxes need Linux, and importgate's wheel for it: "
                "give Gate the URL of an `importgate serve` there"
            )
            raise NotRun("isolation", message)
        self._is_ready = False
        self._deadline = time.monotonic() + _START_SECONDS
        with ExitStack() as undo:
            self._folder = _make_folder()
            undo.callback(shutil.rmtree, self._folder, ignore_errors=True)
            path = os.path.join(self._folder, "gate.sock")
            self.address = Address(f"unix:{path}", path)
            self._policy_file = os.path.join(self._folder, "policy.json")
            if isinstance(policy, dict):
                with open(self._policy_file, "w", encoding="ascii") as file:
                    json.dump(policy, file)
                policy = self._policy_file
            # A pipe would need a thread to keep it from filling.
            self._log = undo.enter_context(tempfile.TemporaryFile(buffering=0))
            command = [str(program), "serve", "--listen", self.address.url, *flags]
            command += ["--private-to", str(os.getpid())]
            self._child = subprocess.Popen(
                command if policy is None else [*command, "--policy", policy],
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._log,
                cwd="/",
                # Out of the terminal's process group, and so of its Ctrl-C.
                start_new_session=True,
            )
            assert self._child.stdout is not None
            self._stdout = self._child.stdout
            undo.pop_all()

    def has_died(self) -> bool:
        return self._child.poll() is not None

    def await_ready(self, call: Call) -> None:
        if self._is_ready:
            return
        with selectors.DefaultSelector() as selector:
            selector.register(self._stdout, selectors.EVENT_READ)
            for seconds in call.slices(max(self._deadline, time.monotonic() + 1)):
                if selector.select(seconds):
                    self._is_ready = self._stdout.read(6) == b"ready\n"
                    break
                if self.has_died():
                    break
        if not self._is_ready:
            raise NotRun(
                "environment", f"the private daemon did not start: {self._last_log_line()}"
            )
        # The daemon removes the folder only if it is empty.
        with suppress(FileNotFoundError):
            os.unlink(self._policy_file)

    def stop(self) -> None:
        try:
            self._child.terminate()
            self._child.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        finally:
            self._close_files()
            shutil.rmtree(self._folder, ignore_errors=True)

    def disown(self) -> None:
        # Or Popen would warn, in a forked child, of a process that was never the child's.
        self._child.returncode = 0
        self._close_files()

    def _close_files(self) -> None:
        self._stdout.close()
        self._log.close()

    def _last_log_line(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_STOP_SECONDS)
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 4096))
        lines = self._log.read().decode(errors="replace").splitlines()
        if not lines:
            return f"its exit status is {self._child.returncode}"
        return lines[-1].removeprefix("importgate: ")


def _make_folder() -> str:
    parent = os.path.abspath(tempfile.gettempdir())
    if len(os.fsencode(parent)) > _LONGEST_PARENT_BYTES:
        parent = "/tmp"
    return tempfile.mkdtemp(prefix="importgate-", dir=parent)
