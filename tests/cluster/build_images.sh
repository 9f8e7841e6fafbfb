#!/bin/sh
# build_images.sh BUILD_FOLDER: builds the Containerfile, and a user's image on top of it, with no
# registry. Run it in a mount namespace of its own.
set -eu
here=$(dirname "$0")
cluster=$1/cluster
[ -e "$cluster/pause.tar" ] &&
  [ -z "$(find "$cluster/dist" "$here/../../Containerfile" "$0" -newer "$cluster/pause.tar")" ] && exit
. "$here/private_folders.sh"
export BUILDAH_ISOLATION=chroot

base=$(buildah from scratch)
buildah add --quiet "$base" "$1/debian/amd64.tar" / >/dev/null
buildah config --env PATH=/usr/sbin:/usr/bin --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt "$base"
buildah commit --quiet "$base" localhost/debian >/dev/null

# The folder has dist/, as a checkout would.
buildah build --quiet --build-arg BASE=localhost/debian --tag localhost/importgate \
  --file "$here/../../Containerfile" "$cluster"
printf '%s\n' 'FROM localhost/importgate' 'USER root' 'RUN pip install --no-cache-dir tabulate' \
  'USER 1000:1000' | buildah build --quiet --tag localhost/gate:1 --file - "$cluster/dist"

pause=$(buildah from localhost/debian)
buildah config --entrypoint '["sleep", "infinity"]' --user 65535:65535 "$pause"
buildah commit --quiet "$pause" localhost/pause:1 >/dev/null
for name in gate pause; do
  rm -f "$cluster/$name.tar"
  buildah push --quiet localhost/$name:1 "docker-archive:$cluster/$name.tar:localhost/$name:1"
done
