// A saved gVisor with an interpreter's modules loaded. Each restore is a gVisor of its own.
#pragma once

#include <string>
#include <vector>

#include "gate/backends/gvisor/launch.h"

namespace importgate {

// The image is in memory, has no name on the host, and goes with this object's descriptor.
class Checkpoint final : public Template {
 public:
  // Throws as Backend::start does.
  Checkpoint(GvisorLaunch launch, int cancel_fd);

  std::unique_ptr<Instance> spawn(int cancel_fd) override;
  bool is_alive() const override { return stamp() == stamp_; }
  std::uint64_t memory_in_use() const override { return image_bytes_; }
  std::string_view kind() const override { return "restored"; }

 private:
  std::string stamp() const;

  const GvisorLaunch launch_;
  Fd image_;
  std::uint64_t image_bytes_ = 0;
  // A restore opens these again by their paths, and would not notice that one is another file.
  std::vector<std::string> files_in_use_;
  std::string stamp_;
};

}  // namespace importgate
