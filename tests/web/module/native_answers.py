"""Answers a JSON list of requests with the native analyzer, through its Python binding."""

import dataclasses
import json
import sys

import importgate


def answer(request):
    code = request["text"] if "text" in request else bytes(request["bytes"])
    try:
        report = importgate.check(code, **request.get("options", {}))
    except importgate.PolicyError as error:
        return {"policy_error": str(error)}
    files = [dataclasses.asdict(file) for file in report.files]
    for file in files:
        # What JSON leaves out.
        if not file["omitted_findings"]:
            del file["omitted_findings"]
        for finding in file["findings"]:
            if finding["help"] is None:
                del finding["help"]
    policy = {"name": report.policy_name}
    return {"version": 1, "verdict": report.verdict, "policy": policy, "files": files}


json.dump([answer(request) for request in json.load(sys.stdin.buffer)], sys.stdout)
