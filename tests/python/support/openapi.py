"""Holds the daemon's answers to docs/openapi.yaml."""

import functools
import hashlib
import json
import re

import jsonschema
import yaml

from support.program import ROOT, digest

SPEC = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())


def _closed(node):
    """The same schemas, with every field that they do not name an error."""
    if isinstance(node, list):
        return [_closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    closed = {key: _closed(value) for key, value in node.items()}
    if "properties" in closed and "type" in closed:
        closed.setdefault("additionalProperties", False)
    return closed


@functools.cache
def validator(reference):
    schema = {"$ref": reference, "components": _closed(SPEC["components"])}
    return jsonschema.Draft202012Validator(schema)


def _operation(method, path):
    for template, operations in SPEC["paths"].items():
        if re.fullmatch(template.format(id="[0-9a-f-]{32,74}", path=".+"), path.partition("?")[0]):
            return operations.get(method.lower())
    return None


def _digest_with_fractions(body):
    fields = json.loads(body, parse_float=lambda spelling: f"<fraction {spelling}>")
    del fields["record"]
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(re.sub(r'"<fraction (\S+?)>"', r"\1", text).encode()).hexdigest()


def check_answer(method, path, body, answer):
    refused = SPEC["components"]["responses"]["Refused"]
    operation = _operation(method, path) or {"responses": {"4XX": refused}}
    responses = operation["responses"]
    response = responses.get(str(answer.status)) or responses[f"{answer.status // 100}XX"]
    if "$ref" in response or response is refused:
        response = refused
        check_refusal(answer)
    media_type = answer.headers.get_content_type()
    content = response["content"][media_type]
    if media_type == "application/x-ndjson":
        for event in answer.events:
            validator(content["schema"]["$ref"]).validate(event)
    elif media_type == "application/json":
        validator(content["schema"]["$ref"]).validate(answer.json)
    elif "Importgate-Answer" in answer.headers:
        validator("#/components/schemas/Transfer").validate(answer.json)
    else:
        return
    fields = answer.json
    if record := fields.pop("record", None):
        if fields.get("run_result"):
            assert record["result_sha256"] == _digest_with_fractions(answer.body)
        else:
            assert record["result_sha256"] == digest(fields)
        assert record["request_sha256"] == digest(record["http"])
        if record["http"]["body_sha256"] is None:
            assert fields["status"] == "refused"
        elif isinstance(body, bytes):
            assert record["http"]["body_sha256"] == hashlib.sha256(body).hexdigest()


def check_refusal(answer):
    fields = answer.json
    assert (fields["ran"], fields["status"]) == (False, "refused")
    reason = fields["refusal"]["reason"]
    table = SPEC["components"]["responses"]["Refused"]["description"]
    assert re.search(rf"^\|[^|]*{answer.status}[^|]*\|[^|]*{reason}", table, re.MULTILINE)
    assert ("Retry-After" in answer.headers) == (reason == "capacity")
