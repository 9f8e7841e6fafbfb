#!/bin/sh
# link_package.sh BUILD_FOLDER: lets the venvs import this checkout's package, with that build's
# binding and program. Everything is a link, so an edit or a rebuild takes effect at once.
set -eu
build=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
umask 022

ln -sf "$build"/python/_core.*.so python/importgate/
ln -sfn "$build/bin" python/importgate/_bin
# Where `importgate mcp` finds the package.
ln -sfn "$PWD/.venv" "$build/bin/importgate-venv"
for venv in .venv .venv-crewai; do
  ln -sf "$build/bin/importgate" $venv/bin/importgate
  site=$($venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  printf '%s\n' "$PWD/python" >"$site/importgate.pth"
done
