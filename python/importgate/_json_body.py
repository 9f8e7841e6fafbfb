"""A request's JSON, whose size is known before any file is read or encoded."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from importgate._content import Content, InputFile, not_text


class JsonBody:
    def __init__(
        self,
        fields: Mapping[str, Any],
        files: Sequence[InputFile] = (),
        stdin: Content | None = None,
        stdins: Sequence[Content] = (),
    ) -> None:
        """Leaves out each field that is None, since an older daemon may not know it."""
        self.files = files
        self._fields = fields
        self._stdin = stdin
        self._stdins = stdins
        self._parts = list(self._lay_out())
        contents = [part.size for part in self._parts if isinstance(part, Content)]
        self.input_bytes = sum(contents)
        """Of the files and standard input, before they are encoded."""
        self.size = sum(len(part) for part in self._parts if isinstance(part, bytes))
        self.size += sum((size + 2) // 3 * 4 for size in contents)

    def without_files(self) -> JsonBody:
        return JsonBody(self._fields, (), self._stdin)

    def with_stdins(self, stdins: Sequence[Content]) -> JsonBody:
        return JsonBody(self._fields, self.files, stdins=stdins)

    def pieces(self) -> Iterator[bytes]:
        for part in self._parts:
            if isinstance(part, bytes):
                yield part
            else:
                yield from _in_base64(part)

    def _lay_out(self) -> Iterator[bytes | Content]:
        start = _unclosed(self._fields)
        yield start
        comma = b"" if start == b"{" else b","
        if self._stdin is not None:
            yield from (comma + b'"stdin_base64":"', self._stdin, b'"')
            comma = b","
        if self._stdins:
            for index, stdin in enumerate(self._stdins):
                yield from (b'","' if index else comma + b'"stdins_base64":["', stdin)
            yield b'"]'
            comma = b","
        for index, (path, content) in enumerate(self.files):
            yield b"," if index else comma + b'"files":['
            if content.source is None:
                yield _unclosed({"path": path, "kind": "folder"}) + b"}"
            else:
                yield _unclosed({"path": path, "executable": content.executable or None})
                yield from (b',"content_base64":"', content, b'"}')
        yield b"]}" if self.files else b"}"


def _unclosed(fields: Mapping[str, Any]) -> bytes:
    """An object, without its last brace."""
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return json.dumps(given, separators=(",", ":"), ensure_ascii=False)[:-1].encode()
    except UnicodeEncodeError:
        what = "a path, an argument, a variable, the language or the policy"
        raise not_text("request", what) from None


def _in_base64(content: Content) -> Iterator[bytes]:
    rest = b""
    for piece in content.pieces():
        rest += piece
        whole = len(rest) // 3 * 3
        yield base64.b64encode(rest[:whole])
        rest = rest[whole:]
    yield base64.b64encode(rest)


class JsonText:
    """A body that is JSON already."""

    def __init__(self, text: bytes) -> None:
        self.size = len(text)
        self._text = text

    def pieces(self) -> Iterator[bytes]:
        yield self._text
