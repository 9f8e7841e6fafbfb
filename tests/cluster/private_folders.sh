# For a shell in a mount namespace of its own: hides the folders that container tools write to.
for folder in /dev/shm /opt /run /var/cache /var/lib /var/log; do mount -t tmpfs private $folder; done
for folder in /etc /usr/libexec; do
  mkdir -p /run/layers$folder/changes /run/layers$folder/work
  mount -t overlay private $folder \
    -o lowerdir=$folder,upperdir=/run/layers$folder/changes,workdir=/run/layers$folder/work
done
