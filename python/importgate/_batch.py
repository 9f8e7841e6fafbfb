"""One script with many inputs: the requests that carry them, and their answers. No I/O."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from importgate._content import Content, content_of
from importgate._description import USUAL_INPUT_BYTES
from importgate._json_body import JsonBody
from importgate._record import Record, read_record
from importgate._report import Report
from importgate._request import Request, expect
from importgate._result import Result, read_result
from importgate._verify import Answer, bound_to, check_result, reading, require, verified_result

Stdins = Iterable[bytes | str | os.PathLike[str]]

_MOST_INPUTS = 1000
# Of one request's inputs, unless it has only one.
_MOST_BYTES = 16 << 20


@dataclass(frozen=True, slots=True)
class BatchAnswer:
    results: list[Result]
    """For the first inputs. The daemon had no time or room for the rest, and ran none of them."""
    record: Record


def listed_inputs(stdins: Stdins) -> list[bytes | str | os.PathLike[str]]:
    if isinstance(stdins, str | bytes | bytearray | Mapping) or not isinstance(stdins, Iterable):
        raise TypeError(f"stdins must be a list of inputs, not {type(stdins).__name__}")
    inputs = list(stdins)
    for each in inputs:
        expect("each of stdins", each, bytes, bytearray, str, os.PathLike)
    return inputs


def contents_of(inputs: Sequence[bytes | str | os.PathLike[str]]) -> list[Content]:
    return [content_of(each, f"stdins[{index}]") for index, each in enumerate(inputs)]


def next_request_size(run: Request, inputs: Sequence[Content], start: int) -> int:
    """How many inputs, from `start` on, go into one request."""
    assert isinstance(run.body, JsonBody)
    # So an input that is too large is alone, and no other is refused with it.
    most = min(_MOST_BYTES, USUAL_INPUT_BYTES - run.body.input_bytes, run.disk_bytes or _MOST_BYTES)
    count = size = 0
    for each in inputs[start : start + _MOST_INPUTS]:
        size += each.size
        if count and size > most:
            break
        count += 1
    return count


def verified_batch(request: Request, answer: Answer) -> BatchAnswer | Result:
    """A Result stands for every input: the batch was refused, stopped or lost as a whole."""
    with reading(answer):
        value = bound_to(request, answer)
        if "results" not in value:
            whole = verified_result(request, answer)
            require(whole.ran is not True, "it has one result for a batch")
            return whole
        require(len(value["results"]) == request.batch_size, "it has not a result for each input")
        report = Report.from_json(value["report"])
        results = []
        for index, each in enumerate(value["results"]):
            place = {"id": value["record"]["id"], "index": index}
            require(each["record"]["batch"] == place, "a result is another input's")
            result = read_result(each, json.dumps(each, ensure_ascii=False).encode())
            check_result(request, result, each["record"])
            if index and result.refusal is not None and result.refusal.reason == "capacity":
                left = value["results"][index:]
                require(all(rest["ran"] is False for rest in left), "an input ran out of turn")
                break
            results.append(replace(result, report=report))
        return BatchAnswer(results, read_record(value["record"]))
