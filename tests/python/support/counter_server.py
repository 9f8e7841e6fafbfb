"""An MCP server on stdin and stdout, with state. It uses no SDK, as the two venvs' SDKs differ."""

import json
import sys

TOOL = {
    "name": "add-up",
    "description": "Adds to a running total.",
    "inputSchema": {
        "type": "object",
        "properties": {"amount": {"type": "integer"}, "times": {"type": "integer", "default": 1}},
        "required": ["amount"],
    },
}


def serve():
    total = 0
    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        given = request.get("params", {})
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "sum", "version": "1"}}
            answer = {"result": {"protocolVersion": given["protocolVersion"], **about}}
        elif request["method"] == "tools/list":
            answer = {"result": {"tools": [TOOL]}}
        elif request["method"] == "tools/call":
            total += given["arguments"]["amount"] * given["arguments"].get("times", 1)
            value = {"total": total}
            content = [{"type": "text", "text": json.dumps(value)}]
            answer = {"result": {"content": content, "structuredContent": value}}
        else:
            answer = {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    serve()
