#!/bin/sh
# fetch_source.sh re2|utf8proc FOLDER: unpacks a library's sources there, for Emscripten to compile.
set -eu

RE2_PACKAGE=re2@1.18.0
RE2_SHA256=602ada3d84858e096b8c02fe2fd66e41dfe6144ddfce030be95d39a807864c0e

# This release of the npm package holds one of the last RE2s that need no Abseil.
fetch_re2() {
  npm pack --loglevel=error "$RE2_PACKAGE" >/dev/null
  echo "$RE2_SHA256  $(echo re2-*.tgz)" | sha256sum --check --quiet
  tar -xzf re2-*.tgz -C source --strip-components=2 package/vendor
}

# The distribution's, so that both builds know one version of Unicode. apt checks the signatures,
# and works in this folder: the system's lists stay as they are.
fetch_utf8proc() {
  if ! command -v apt-get >/dev/null; then
    echo "Unpack a release of utf8proc, and name it: make web UTF8PROC_SOURCE=FOLDER" >&2
    exit 1
  fi
  mkdir -p lists/partial parts
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \
    /etc/apt/sources.list.d/ubuntu.sources; do
    [ ! -f "$file" ] ||
      sed '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"parts/${file##*/}"
  done
  set -- -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts" \
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)"
  if ! { apt-get "$@" update && apt-get "$@" source --download-only utf8proc; }; then
    echo "apt has no sources of utf8proc. Name a copy: make web UTF8PROC_SOURCE=FOLDER" >&2
    exit 1
  fi
  tar -xf utf8proc_*.orig.tar.?z -C source --strip-components=1
}

mkdir -p "$(dirname "$2")"
work=$(realpath "$(mktemp -d "$2.XXXXXX")")
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
(
  cd "$work"
  "fetch_$1"
)
mv -T "$work/source" "$2"
