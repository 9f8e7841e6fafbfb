#!/bin/sh
# enter.sh BUILD_FOLDER COMMAND...: the first process in the cluster's namespaces. It makes them
# look like a machine with no uplink, and runs the command.
set -eu
[ $$ = 1 ] || { echo "Only isolate.py may start this" >&2 && exit 1; }
. "$(dirname "$0")/private_folders.sh"

# kubelet wants these values, which are the whole machine's. Here it reads them from files.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
# A pod may mount /proc only while some mount of it has no part hidden.
mkdir /run/proc && mount -t proc proc /run/proc

# Mounted again, each hierarchy starts at this namespace's own cgroup.
hierarchies=$(awk '$3 ~ /^cgroup/ { print $2, $3, $4 }' /proc/mounts)
umount -l /sys
mount -t sysfs sysfs /sys
mount -t tmpfs cgroups /sys/fs/cgroup
echo "$hierarchies" | while read -r folder kind options; do
  mkdir -p "$folder"
  mount -t "$kind" -o "$options" "$kind" "$folder"
done
mount --make-rshared /

hostname node
ip link set lo up
ip link add uplink type bridge
ip address add 192.0.2.1/24 dev uplink
ip link set uplink up
ip route add default dev uplink

export PATH="$1/cluster/tools/bin:$1/deploy-tools/bin:/usr/sbin:$PATH" KUBECONFIG=/run/kubeconfig
export HOME=/run IMPORTGATE_TEST_CLUSTER="$1/cluster"
shift
# This shell stays, and reaps the orphans.
"$@"
