"""The Arm wheel, in an emulated machine with Debian's kernel."""

import sys

from support.installing import CHECK, output
from support.program import PROGRAM, ROOT

# bubblewrap cannot leave an initramfs, so the files move to a tmpfs first.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /new && mount -t tmpfs -o mode=755 root /new
mv /etc /lib /opt /usr /job /new && cp -a /bin /new && cd /new
mkdir dev proc sys tmp && chmod 1777 tmp
mount -t devtmpfs dev dev && mount -t proc proc proc && mount -t sysfs sys sys
echo user:x:1000:1000::/tmp:/bin/sh >etc/passwd
exec switch_root /new /bin/sh -c 'su user -c "sh /job"; poweroff -f'
"""
JOB = """export PATH=/opt/gate/bin:/usr/bin:/bin PYTHONPATH=/opt/gate
uname -m
python3 /opt/check.py
importgate run /opt/allowed.py
importgate doctor
echo "doctor ended with $?"
"""


def test_doctor_passes_and_a_script_runs(built, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    output("tar", "-xf", PROGRAM.parents[1] / "debian/arm64.tar", cwd=root)
    platform = ("--platform=manylinux_2_34_aarch64", "--only-binary=:all:")
    wheel = built("cp311-manylinux_2_34_aarch64.whl")
    output(sys.executable, "-m", "pip", "install", *platform, "--target=opt/gate", wheel, cwd=root)
    output(sys.executable, "-m", "compileall", "-q", "usr/lib/python3.11", cwd=root)
    script = (ROOT / "examples/allowed.py").read_text()
    for name, text in {
        "init": INIT,
        "job": JOB,
        "opt/check.py": CHECK,
        "opt/allowed.py": script,
    }.items():
        (root / name).write_text(text)
        (root / name).chmod(0o755)
    output("sh", "-c", "find . | cpio --quiet -o -H newc >../initrd", cwd=root)

    command = ["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72", "-m", "3G"]
    # The clock counts instructions, so deadlines hold however slow the emulation is.
    command += ["-icount", "shift=0,sleep=off", "-nodefaults", "-nic", "none", "-display", "none"]
    command += ["-serial", "stdio", "-no-reboot", "-kernel", next(root.glob("boot/vmlinuz*"))]
    command += [
        "-initrd",
        "initrd",
        "-append",
        "loglevel=1 panic=-1 mitigations=off cryptomgr.notests",
    ]
    printed = output(*command, cwd=tmp_path)
    assert "aarch64\nallowed\nrefused\n6.0\n" in printed, printed
    assert "doctor ended with 0" in printed, printed
