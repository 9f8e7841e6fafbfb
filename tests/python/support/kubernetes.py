"""Starts Kubernetes's own programs, in the namespaces of tests/cluster/isolate.py."""

import json
import os
import subprocess
import time
from pathlib import Path

from support.installing import attempt, output

NODE = "192.0.2.1"
PODS = "10.244.0.0/24"
STATE = Path("/var/lib/cluster")


def cluster_folder():
    return Path(os.environ["IMPORTGATE_TEST_CLUSTER"])


def kubectl(*arguments):
    return output("kubectl", *arguments, cwd="/")


def get(*arguments):
    return json.loads(kubectl("get", "--output=json", *arguments))


def await_success(*command):
    deadline = time.monotonic() + 300
    while (done := attempt(*command, cwd="/")).returncode != 0:
        assert time.monotonic() < deadline, (
            f"{done.stderr}\nThe logs are in {cluster_folder()}/logs"
        )
        time.sleep(0.5)


def _start(name, flags):
    (logs := cluster_folder() / "logs").mkdir(exist_ok=True)
    with (logs / f"{name}.log").open("wb") as log:
        subprocess.Popen([name, *flags.split()], cwd=STATE, stdout=log, stderr=log)


def _start_control_plane():
    token = os.urandom(16).hex()
    (STATE / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    output("openssl", "genrsa", "-out", "accounts.key", "2048", cwd=STATE)
    _start("etcd", "--data-dir=etcd")
    _start(
        "kube-apiserver",
        f"--etcd-servers=http://127.0.0.1:2379 --advertise-address={NODE} --cert-dir=certificates "
        "--token-auth-file=tokens.csv --authorization-mode=RBAC "
        "--service-cluster-ip-range=10.96.0.0/24 --kubelet-preferred-address-types=InternalIP "
        "--service-account-issuer=https://node --service-account-key-file=accounts.key "
        "--service-account-signing-key-file=accounts.key",
    )
    kubectl(
        "config", "set-cluster", "c", f"--server=https://{NODE}:6443", "--insecure-skip-tls-verify"
    )
    kubectl("config", "set-credentials", "admin", f"--token={token}")
    kubectl("config", "set-context", "c", "--cluster=c", "--user=admin")
    kubectl("config", "use-context", "c")
    await_success("kubectl", "get", "--raw=/readyz")
    common = f"--kubeconfig={os.environ['KUBECONFIG']} --leader-elect=false"
    _start("kube-controller-manager", f"{common} --service-account-private-key-file=accounts.key")
    _start("kube-scheduler", common)


def _start_containerd():
    Path("/etc/cni/net.d").mkdir(parents=True, exist_ok=True)
    addresses = {"type": "host-local", "subnet": PODS, "routes": [{"dst": "0.0.0.0/0"}]}
    network = {
        "cniVersion": "1.0.0",
        "name": "pods",
        "plugins": [{"type": "ptp", "ipam": addresses}],
    }
    Path("/etc/cni/net.d/00-pods.conflist").write_text(json.dumps(network))
    (STATE / "containerd.toml").write_text(f"""version = 3
[plugins."io.containerd.cri.v1.images".pinned_images]
sandbox = "localhost/pause:1"
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
cni.bin_dirs = ["{cluster_folder()}/tools/lib/cni"]
""")
    _start("containerd", "--config=containerd.toml")
    for name in ("gate", "pause"):
        await_success("ctr", "-n", "k8s.io", "images", "import", cluster_folder() / f"{name}.tar")


def _start_node():
    kubelet = {
        "kind": "KubeletConfiguration",
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "protectKernelDefaults": True,
        "oomScoreAdj": 0,
        "failSwapOn": False,
        "failCgroupV1": False,
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
    }
    (STATE / "kubelet.json").write_text(json.dumps(kubelet))
    common = f"--kubeconfig={os.environ['KUBECONFIG']}"
    _start("kubelet", f"{common} --config=kubelet.json --node-ip={NODE}")
    # With these zeros it sets nothing that is the whole machine's.
    _start(
        "kube-proxy", f"{common} --cluster-cidr={PODS} --conntrack-max-per-core=0 --oom-score-adj=0"
    )
    await_success("kubectl", "wait", "--for=condition=Ready", "node/node")


def start_cluster():
    STATE.mkdir()
    _start_containerd()
    _start_control_plane()
    _start_node()
