// The signals that stop a run.
#pragma once

#include "gate/base/posix.h"

namespace importgate::cli {

// Make it before any thread, which then inherits the blocked signals.
class StopSignals {
 public:
  StopSignals();

  // Readable once one has come.
  int fd() const { return signals_.get(); }
  // For when only printing is left, which a stalled reader could hold up for ever. From here on a
  // signal kills at once, and one that has already come does so after a second.
  void release();
  // Dies of a signal that has come, so that a calling shell stops too.
  void obey();

 private:
  void take_pending();

  Fd signals_;
  int caught_ = 0;
};

}  // namespace importgate::cli
