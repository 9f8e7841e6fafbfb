#!/bin/sh
# fetch_tools.sh FOLDER: unpacks Kubernetes and containerd there. Nothing is installed.
set -eu
mkdir -p "$(dirname "$1")"
folder=$(realpath "$1")
KUBERNETES=1.34.3

[ -x "$folder/bin/kubelet" ] ||
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    kubernetes-server=$KUBERNETES kubernetes-node=$KUBERNETES kubernetes-client=$KUBERNETES \
    runc cni-plugins

# Pods in user namespaces need containerd 2, which only Debian's unstable suite has.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | head -n 1)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >sources.list
set -- -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)"
apt-get "$@" update
apt-get "$@" download containerd
dpkg-deb --extract containerd_*.deb .
# The last is what the Makefile looks for.
cp usr/bin/ctr usr/bin/containerd-shim-runc-v2 usr/bin/containerd "$folder/bin"
