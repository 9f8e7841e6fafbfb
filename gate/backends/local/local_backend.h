// What the backends that start a sandbox on this machine, with bubblewrap and a keeper, share.
#pragma once

#include <string>
#include <string_view>

#include "gate/backends/local/keeper/protocol.h"
#include "gate/sandbox/backend.h"

namespace importgate {

class LocalBackend : public Backend {
 public:
  explicit LocalBackend(keeper::CgroupHome cgroups) : cgroups_(std::move(cgroups)) {}

  LimitMechanism limit_mechanism() const final { return cgroups_.mechanism; }
  std::string host_stamp() const override;
  std::string remedy_for(std::string_view diagnostics) const final;

 protected:
  const keeper::CgroupHome& cgroups() const { return cgroups_; }

 private:
  keeper::CgroupHome cgroups_;
};

}  // namespace importgate
