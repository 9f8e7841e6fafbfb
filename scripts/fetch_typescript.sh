#!/bin/sh
# fetch_typescript.sh FOLDER: unpacks the TypeScript of the packages that `make oracle-typescript`
# and `make bench` read. Nothing in them is run.
set -eu
list=$(cd "$(dirname "$0")/.." && pwd)/tests/oracle/typescript_packages.txt
rm -rf "$1" "$1.partial"
mkdir -p "$1.partial"
(
  cd "$1.partial"
  xargs npm pack --silent --ignore-scripts <"$list" | while read -r archive; do
    mkdir "${archive%.tgz}"
    tar --extract --file "$archive" --directory "${archive%.tgz}" --wildcards '*ts*'
    rm "$archive"
  done
  find . -type f ! -name '*.ts' ! -name '*.tsx' ! -name '*.mts' ! -name '*.cts' -delete
)
mv "$1.partial" "$1"
