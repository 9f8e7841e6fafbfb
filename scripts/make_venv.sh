#!/bin/sh
# make_venv.sh FOLDER REQUIREMENTS CONSTRAINTS: makes or updates a venv. uv does the installing, as
# pip takes minutes over the agent frameworks.
set -eu
cd "$(dirname "$0")/.."
# The tests also run the interpreter as another user. So it is the system's, and all can read it.
umask 022
python=/usr/bin/python3
[ -x "$python" ] || python=python3

[ -x .venv/bin/pip ] || "$python" -m venv .venv
[ -x .venv/bin/uv ] || .venv/bin/pip install --quiet --constraint scripts/constraints.txt uv
[ -x "$1/bin/python" ] || "$python" -m venv --without-pip "$1"

# uv reads none of pip's settings. Of those that pip lists, the environment's come first.
settings=$(.venv/bin/pip config list)
adopt() {
  value=$(printf '%s\n' "$settings" | sed -n "s/^[^.]*\.$2='\(.*\)'\$/\1/p" | head -n 1)
  printenv "$1" >/dev/null || [ -z "$value" ] || export "$1=$value"
}
adopt UV_DEFAULT_INDEX index-url
adopt UV_INDEX extra-index-url
adopt UV_HTTP_TIMEOUT default-timeout
adopt SSL_CERT_FILE cert

# Copies, since links would have the modes of the files in uv's cache.
.venv/bin/uv pip install --quiet --link-mode copy --python "$1/bin/python" \
  --requirement "$2" --constraint "$3"
