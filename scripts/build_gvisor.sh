#!/bin/sh
# build_gvisor.sh FOLDER: builds the pinned gVisor there, with the Go that it needs.
# The `go` on PATH only downloads that one, so it may be old. GOARCH and CC may name another
# processor, which takes qemu-user.
set -eu

GVISOR=v0.0.0-20261203234649-79e94b173005
# It covers the module's go.sum too, which pins every dependency.
GVISOR_SUM=h1:UB7BjhvxLhMJ5tJnSIZvt4OlcQriSEV1LICkQB7H2yE=
GO=1.27.3

umask 022
mkdir -p "$1.new/gvisor-bin"
target=$(cd "$1.new" && pwd)
export GOTOOLCHAIN=local CGO_ENABLED=0 GOWORK=off GOFLAGS=-buildvcs=false
unset GOROOT

# download MODULE@VERSION FIELD
download() {
  answer=$(cd / && go mod download -json "$1") || { echo "$answer" >&2 && exit 1; }
  echo "$answer" | sed -n "s/^[[:space:]]*\"$2\": \"\(.*\)\",\{0,1\}$/\1/p"
}

echo "Fetching Go $GO and gVisor $GVISOR"
toolchain=$(download "golang.org/toolchain@v0.0.1-go$GO.linux-$(go env GOHOSTARCH)" Dir)
# A module's archive keeps no file modes.
chmod -R a+x "$toolchain/bin" "$toolchain/pkg/tool"
PATH=$toolchain/bin:$PATH
source=$(download "gvisor.dev/gvisor@$GVISOR" Dir)
if [ "$(download "gvisor.dev/gvisor@$GVISOR" Sum)" != "$GVISOR_SUM" ]; then
  echo "gVisor $GVISOR does not have the checksum $GVISOR_SUM" >&2
  exit 1
fi

echo "Building gVisor, which takes about four CPU minutes"
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R --no-preserve=mode "$source/." "$copy"
source=$copy
mkdir "$source/precompile"
cp "$(dirname "$0")/gvisor/precompile_seccomp.go" "$source/precompile"
# Of some hundred settings, only these few are worth the time. gVisor compiles any other as it starts.
unused='o.Platform.ConfigKey() != "systrap" || o.HostNetwork || o.NVProxy || o.TPUProxy || o.RDMAProxy'
sed -i -e 's/^\t"fmt"$/&; "slices"/' \
  -e "s/^\tprograms := make(/\topts = slices.DeleteFunc(opts, func(o Options) bool { return $unused })\n&/" \
  "$source/runsc/boot/filter/config/config_precompiled.go"
emulator=""
[ "$(go env GOARCH)" = "$(go env GOHOSTARCH)" ] || emulator=qemu-$("$CC" -dumpmachine | cut -d- -f1)
(cd "$source" && go run -trimpath -exec "$emulator" ./precompile)
(cd "$source" && go build -trimpath -o "$target" \
  -ldflags "-s -w -X gvisor.dev/gvisor/runsc/version.version=$GVISOR" ./runsc ./runsc/cmd/sentry)
mv "$target/sentry" "$target/gvisor-bin/gvisor_sentry"
for helper in prewarmer:gvisor-sentry-prewarmer fdparking:runsc-fd-parking \
  procumounter:gvisor-proc-umounter; do
  name=${helper%:*}
  "${CC:-cc}" -O2 -static -no-pie -fno-pie -nostdlib -ffreestanding -fno-stack-protector -s \
    -o "$target/gvisor-bin/${helper#*:}" "$source/runsc/$name/$name.c"
done
# The licences of all that is compiled in.
modules=$(cd "$source" &&
  go list -deps -f '{{with .Module}}{{.Path}} {{.Dir}}{{end}}' ./runsc ./runsc/cmd/sentry)
echo "importgate's scripts/build_gvisor.sh changed which seccomp filters are precompiled." >"$target/LICENSE"
printf 'go %s\n%s\n' "$toolchain" "$modules" | sort -u | while read -r module folder; do
  [ -n "$module" ] || continue
  printf '\n==== %s\n\n' "$module"
  find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' \
    -o -iname 'notice*' \) -exec cat {} + | grep '' || { echo "$module has no licence" >&2 && exit 1; }
done >>"$target/LICENSE"

# All at once, so that no program finds half of it.
rm -rf "$1"
mv "$target" "$1"
