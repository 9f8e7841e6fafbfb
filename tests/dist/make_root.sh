#!/bin/sh
# make_root.sh amd64|arm64 ARCHIVE: packs a Debian root that has Python, from this machine's mirror.
set -eu
mkdir -p "$(dirname "$2")"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | head -n 1)

if [ "$1" = amd64 ]; then
  # pip and apt must reach in there what they reach here.
  mmdebstrap --quiet --format=tar --variant=apt --include=python3-venv \
    --essential-hook='mkdir -p "$1/usr/local/share" && cp -a /usr/local/share/ca-certificates "$1/usr/local/share"' \
    --customize-hook='cat /etc/ssl/certs/ca-certificates.crt >"$1/etc/ssl/certs/ca-certificates.crt"' \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    trixie "$2.new" "deb $mirror trixie main"
else
  # Nothing of it can run here, so its packages are only unpacked. Its Python is this machine's
  # version, which can compile its modules.
  mmdebstrap --quiet --format=tar --variant=extract --architectures=arm64 \
    --include=busybox-static,libgcc-s1,python3 \
    --extract-hook='cd "$1" && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
      apt-get download -qq "$(apt-cache depends linux-image-cloud-arm64 | sed -n "s/^ *Depends: //p")" &&
      dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --wildcards "*/vmlinuz*" && rm ./*.deb' \
    bookworm "$2.new" "deb $mirror bookworm main"
fi
mv "$2.new" "$2"
