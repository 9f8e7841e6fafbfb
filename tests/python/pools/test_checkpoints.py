"""gVisor's images: who can make them, what they cost, and when they are dropped."""

import ctypes
import errno
import os
import shutil
import signal
from pathlib import Path

import pytest
from support.daemon import NO_POOLS
from support.ordinary_user import SYSTEM_PYTHON, USERS, as_ordinary_user, open_folder
from support.pools import output_of, run_warm
from support.program import GVISOR, descendants, read_proc, wait_until
from support.sessions import await_end

KERNEL = "--min-isolation", "kernel", "--policy", "none"


def images_of(daemon):
    fds = Path(f"/proc/{daemon.process.pid}/fd").iterdir()
    return [fd for fd in fds if (fd / "checkpoint.img").exists()]


def hash_seed_of_a_restored_run(daemon, code="", **options):
    result = run_warm(daemon, f"{code}\nprint(hash('a'))", **options)
    assert result["record"]["pool"]["kind"] == "restored"
    return output_of(result)


@pytest.mark.parametrize("user", USERS)
def test_an_image_is_read_only_counted_and_has_no_name(serve, user):
    with open_folder() as folder:
        options = {} if user == USERS[0] else as_ordinary_user(folder)
        daemon = serve(*KERNEL, "--python", SYSTEM_PYTHON, **options)
        assert hash_seed_of_a_restored_run(daemon) == hash_seed_of_a_restored_run(daemon)
        daemon.settle()
        [image] = images_of(daemon)
        size = sum(file.stat().st_size for file in image.iterdir())
        assert daemon.metric("importgate_pool_memory_bytes") > 2 * size > 4 << 20
        with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
            (image / "checkpoint.img").open("r+b")
        # The daemon's descriptor is all that holds it, so it goes with the daemon.
        device = f" 0:{os.minor(image.stat().st_dev)} "
        for pid in [daemon.process.pid, *descendants(daemon.process.pid)]:
            assert device not in read_proc(pid, "mountinfo")
        for pid in descendants(daemon.process.pid):
            assert not any(
                (fd / "checkpoint.img").exists() for fd in Path(f"/proc/{pid}/fd").iterdir()
            )


def test_the_clock_of_a_restored_sandbox_is_the_hosts(serve):
    daemon = serve(*KERNEL)
    hash_seed_of_a_restored_run(daemon)
    result = run_warm(
        daemon, "import datetime as d; print(d.datetime.now(d.timezone.utc).isoformat())"
    )
    record, now = result["record"], output_of(result)[:23]
    assert record["started_at"][:19] <= now[:19] <= record["finished_at"][:19]


def test_an_image_is_dropped_when_runsc_changes(serve):
    with open_folder() as folder:
        runsc = shutil.copytree(GVISOR, folder / "gvisor") / "runsc"
        daemon = serve(*KERNEL, env=os.environ | {"IMPORTGATE_RUNSC": str(runsc)})
        before = hash_seed_of_a_restored_run(daemon)
        daemon.settle()
        kernel = runsc.with_name("gvisor-bin") / "gvisor_sentry"
        Path(shutil.copy(kernel, folder / "new")).replace(kernel)
        wait_until(lambda: hash_seed_of_a_restored_run(daemon) != before, "the image is renewed")


def test_an_image_is_dropped_when_a_file_that_it_maps_changes(serve, packages, tmp_path):
    # No module lies beside the file, so nothing else watches it.
    mapped = packages / "lamp.libs/watts"
    mapped.parent.mkdir()

    def install(watts):
        (tmp_path / "new").write_text(str(watts))
        (tmp_path / "new").replace(mapped)

    install(40)
    (packages / "lamp.py").write_text("""
import mmap
with open(__file__[:-3] + ".libs/watts") as file:
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
watts = lambda: int(mapped[:])
""")
    daemon = serve(*KERNEL, "--python", packages.parents[2])
    code = "import lamp; print(lamp.watts())"
    before = hash_seed_of_a_restored_run(daemon, code, packages=["lamp"]).split()
    daemon.settle()
    install(60)
    # A sandbox that was waiting still has the old file.
    assert output_of(daemon.run(code).json) in ("40\n", "60\n")
    after = hash_seed_of_a_restored_run(daemon, code, packages=["lamp"]).split()
    assert (before[0], after[0]) == ("40", "60")
    assert before[1] != after[1]


def test_a_waiting_sandbox_whose_file_server_dies_is_replaced(serve):
    daemon = serve(*KERNEL)
    daemon.settle()
    processes = descendants(daemon.process.pid)
    os.kill(next(p for p in processes if "runsc-gofer" in read_proc(p, "cmdline")), signal.SIGKILL)
    await_end(processes)
    hash_seed_of_a_restored_run(daemon, "import wave")


def test_an_old_gvisor_has_its_sandboxes_prestarted(serve):
    daemon = serve(*KERNEL, env=os.environ | {"IMPORTGATE_RUNSC": shutil.which("runsc")})
    result = run_warm(daemon, "print(6 * 7)")
    assert (result["record"]["pool"]["kind"], output_of(result)) == ("prestarted", "42\n")
    batch = {"code": "print(input())", "stdins": ["a", "b"]}
    results = daemon.request("POST", "/v1/batches", batch).json["results"]
    assert [output_of(each) for each in results] == ["a\n", "b\n"]


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "ended by signal 9"), (signal.SIGSEGV, "SIGSEGV")]
)
def test_a_crash_of_gvisor_shows_its_cause(serve, gate_to, number, cause):
    daemon = serve(*KERNEL, *NO_POOLS)

    def crash(*_):
        processes = descendants(daemon.process.pid)
        kernel = next(p for p in processes if "runsc-sandbox" in read_proc(p, "cmdline"))
        # gVisor would pass a signal from `kill` on to the sandbox.
        assert ctypes.CDLL(None).sigqueue(kernel, number, None) == 0

    result = gate_to(daemon.url).run("import time; print(1); time.sleep(20)", on_output=crash)
    assert (result.ran, result.status) == (True, "lost")
    assert result.fault.startswith("gVisor crashed: ")
    assert cause in result.fault
