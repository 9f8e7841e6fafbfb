// The start of one gVisor, whether it boots or is restored.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gate/backends/gvisor/runsc.h"
#include "gate/backends/local/local_instance.h"

namespace importgate {

struct GvisorLaunch {
  struct Started {
    std::unique_ptr<LocalInstance> instance;
    // As LocalInstance::boot gives them.
    std::vector<std::string> files_in_use;
  };

  // `mode` and `fd` are as in launcher/protocol.h. Throws as Backend::start does.
  Started start(std::string_view mode, int fd, int cancel_fd) const;

  Runsc runsc;
  keeper::CgroupHome cgroups;
  SandboxSpec spec;
};

}  // namespace importgate
