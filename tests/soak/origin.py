"""The one host that the load's scripts are granted, on loopback."""

import json

from support.origins import Origin

SECRET = "the-soaks-secret"


class _Pages(dict):
    def get(self, path):
        _, number, size = path.split("/")
        return lambda page: page.reply(bytes(int(size)), Run=number, Authority=page.headers["Host"])


def start_origin():
    origin = Origin()
    origin.pages = _Pages()
    return origin


def write_policy(path, origin):
    authority = f"127.0.0.1:{origin.port}"
    route = {"url": f"http://{authority}/", "headers": {"X-Key": "${SOAK_SECRET}"}}
    network = {"allow": [authority], "private": ["127.0.0.1"], "routes": {"own": route}}
    allow = ["os.fork", "os._exit", "urllib", "concurrent.futures"]
    path.write_text(json.dumps({"extends": "data-science", "allow": allow, "network": network}))
    return path
