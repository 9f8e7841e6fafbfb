"""What the chart renders. `make test-cluster` installs it."""

import json

import pytest
import yaml
from support.installing import attempt
from support.program import PROGRAM, ROOT

HELM = PROGRAM.parents[1] / "deploy-tools/bin/helm"
REQUIRED = {"image": {"repository": "gate"}, "tokensSecret": "tokens"}


def render(tmp_path, values):
    (tmp_path / "values.json").write_text(json.dumps(values))
    command = (HELM, "template", "a", ROOT / "deploy/chart", "--kube-version=1.34.0")
    return attempt(*command, "--values=values.json", cwd=tmp_path)


def objects(tmp_path, **values):
    done = render(tmp_path, REQUIRED | values)
    assert done.returncode == 0, done.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(done.stdout) if each}


@pytest.mark.parametrize("missing", REQUIRED)
def test_a_missing_value_is_named(tmp_path, missing):
    done = render(tmp_path, {key: value for key, value in REQUIRED.items() if key != missing})
    assert done.returncode != 0 and missing in done.stderr


def test_no_container_has_a_privilege(tmp_path):
    rendered = objects(tmp_path)
    assert {"NetworkPolicy", "PodDisruptionBudget", "Service"} <= rendered.keys()
    for kind in ("Deployment", "DaemonSet"):
        (container,) = rendered[kind]["spec"]["template"]["spec"]["containers"]
        context = container["securityContext"]
        assert context["capabilities"] == {"drop": ["ALL"]} and "privileged" not in context
        assert context["readOnlyRootFilesystem"] and not context["allowPrivilegeEscalation"]


def test_values_stay_text_and_options_take_effect(tmp_path):
    rendered = objects(
        tmp_path,
        extraArgs=["--deny=a: b\n- c"],
        policies={"own.toml": 'extends = "agent"\n# {{ x }}\n'},
        autoscaling={"enabled": True},
        seccomp={"install": False},
        ipv6=True,
    )
    pod = rendered["Deployment"]["spec"]["template"]["spec"]
    assert {"--deny=a: b\n- c", "--advertise=[$(POD_IP)]:8750"} <= set(pod["containers"][0]["args"])
    assert rendered["ConfigMap"]["data"] == {"own.toml": 'extends = "agent"\n# {{ x }}\n'}
    assert (
        "HorizontalPodAutoscaler" in rendered and "replicas" not in rendered["Deployment"]["spec"]
    )
    assert "DaemonSet" not in rendered
    assert pod["securityContext"]["seccompProfile"]["localhostProfile"] == "importgate.json"
