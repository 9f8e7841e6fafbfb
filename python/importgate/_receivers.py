"""The three forms of an answer's body, each taken as it arrives: JSON, events, and a file."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Callable
from dataclasses import replace

from importgate._call_events import CallEvents
from importgate._failures import HostFault
from importgate._verify import Answer

Sink = Callable[[bytes], object]


class Receiver:
    """Takes JSON. It and its subclasses raise OSError for a body that cannot be a daemon's."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._count = 0
        self._held = io.BytesIO()

    def add(self, data: bytes) -> None:
        self._count_up(len(data))
        self._held.write(data)

    def complete(self, answer: Answer) -> Answer:
        return replace(answer, body=self._take_held())

    def _take_held(self) -> bytes:
        held, self._held = self._held, io.BytesIO()
        return held.getvalue()

    def _count_up(self, size: int) -> None:
        self._count += size
        if self._count > self._most_bytes:
            raise OSError(f"the answer is larger than {self._most_bytes} bytes")


class EventReceiver(Receiver):
    def __init__(
        self,
        most_bytes: int,
        on_output: Callable[[str, bytes], None] | None,
        calls: CallEvents | None,
    ) -> None:
        super().__init__(most_bytes)
        self._calls = calls
        self._on_output = on_output
        self._digests = {"stdout": hashlib.sha256(), "stderr": hashlib.sha256()}
        self._result: bytes | None = None

    def add(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            super().add(end)
            line = self._take_held()
            # Only what is kept counts: there may be an event for each byte of output.
            self._count -= len(line)
            try:
                self._take_event(line)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise OSError("an event is not a daemon's") from None
        super().add(rest)

    def complete(self, answer: Answer) -> Answer:
        if self._result is None or self._take_held():
            raise OSError("the events were cut short")
        digests = {stream: digest.hexdigest() for stream, digest in self._digests.items()}
        calls = {} if self._calls is None else self._calls.seen
        return replace(answer, body=self._result, output_sha256=digests, calls=calls)

    def _take_event(self, line: bytes) -> None:
        if self._result is not None:
            raise OSError("an event came after the result")
        if self._calls is not None and self._calls.take(line):
            return
        event = json.loads(line)
        kind = event["event"]
        if kind == "result":
            self._result = json.dumps(event["result"]).encode()
        elif kind == "call":
            raise OSError("a call came that was not asked for")
        elif kind in self._digests:
            text = event["text"].encode()
            self._count_up(len(text))
            self._digests[kind].update(text)
            if self._on_output is not None:
                self._on_output(kind, text)


class FileReceiver(Receiver):
    def __init__(self, most_bytes: int, header: bytes, sink: Sink) -> None:
        """The body is the file, so the answer that has the record comes in a header."""
        super().__init__(most_bytes)
        self._header = header
        self._sink = sink

    def add(self, data: bytes) -> None:
        self._count_up(len(data))
        try:
            self._sink(data)
        except OSError as error:
            raise HostFault(error) from None

    def complete(self, answer: Answer) -> Answer:
        return replace(answer, body=self._header, file_bytes=self._count)
