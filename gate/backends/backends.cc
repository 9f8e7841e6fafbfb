#include "gate/backends/backends.h"

#include "gate/backends/container/container.h"
#include "gate/backends/gvisor/gvisor.h"
#include "gate/backends/local/cgroup_home.h"

namespace importgate {

Backends make_backends(const std::string& container_cgroup) {
  keeper::CgroupHome cgroups = find_cgroup_home();
  cgroups.container = container_cgroup;
  Backends backends;
  backends.push_back(std::make_unique<ContainerBackend>(cgroups));
  backends.push_back(std::make_unique<GvisorBackend>(cgroups));
  return backends;
}

}  // namespace importgate
