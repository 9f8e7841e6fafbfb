// The sandbox's processes, of which the supervisor is the ancestor.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/base/posix.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

// An interpreter or a shell that the supervisor started.
struct Child {
  pid_t pid = -1;
  // Set once the process has been reaped.
  std::optional<int> wait_status;
  // Standard output and error. They do not block.
  std::array<Fd, 2> pipes;
  // The other end is an interpreter's kHandshakeFd.
  Fd control;
};

class Processes {
 public:
  explicit Processes(const Setup& setup);

  // Starts or adopts it, as the setup says.
  std::shared_ptr<Child> first_interpreter();
  std::shared_ptr<Child> start_interpreter();
  // Nothing if the batch's server has gone, or could not fork.
  std::shared_ptr<Child> fork_from(const Child& server);
  std::shared_ptr<Child> start_shell(const Start& command);

  // Readable when `reap` may have something to do.
  int fd() const { return child_signals_.get(); }
  // Gives whether any had ended.
  bool reap();

  std::set<pid_t> list() const;
  // Each returns once it has taken effect.
  void kill_all();
  void kill(Child& child);
  // Leaves the spared processes frozen.
  void kill_all_but(const std::set<pid_t>& spared);
  // A stopped process can arrange to be resumed, so the keeper's limits still apply.
  void freeze();

  static void thaw();

 private:
  std::shared_ptr<Child> start(const std::vector<std::string>& argv,
                               const std::vector<std::string>& environment, bool has_control,
                               const std::string& folder = kWorkspace, Fd input = {});
  std::shared_ptr<Child> add(Child child);
  // False if no child had ended.
  bool reap_one(pid_t which, int options);
  char state_of(pid_t pid) const;

  const Setup& setup_;
  Fd child_signals_;
  Fd proc_;
  std::map<pid_t, std::shared_ptr<Child>> children_;
};

}  // namespace importgate::guest
