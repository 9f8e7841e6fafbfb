// Starts and ends the tree of processes that is a sandbox.
#pragma once

#include "gate/keeper/cgroup.h"
#include "gate/keeper/protocol.h"

namespace importgate::keeper {

class ProcessTree {
 public:
  // Starts bubblewrap inside `cgroup`, if there is one, and never as root.
  ProcessTree(const Plan& plan, const Cgroup* cgroup);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { end(); }

  // Whether bubblewrap has exited.
  bool has_ended();
  // Kills every process, and waits until the last is gone.
  void end();

 private:
  pid_t root_;
};

}  // namespace importgate::keeper
