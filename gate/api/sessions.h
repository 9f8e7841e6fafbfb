// The daemon's open sessions. Each belongs to the token that opened it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "gate/api/admission.h"
#include "gate/api/auditor.h"
#include "gate/api/engine.h"
#include "gate/api/quota.h"
#include "gate/api/turn_queue.h"
#include "gate/auth/callers.h"
#include "gate/base/event.h"
#include "gate/session/session.h"

namespace importgate::server {

struct OpenSession {
  OpenSession(Lease taken_slot, const Caller& caller, const Capacity& capacity);

  // Declared before the session, so that the slot is released only when the sandbox has gone.
  Lease slot;
  // The digest of the owner's token.
  std::string owner;
  const std::optional<std::string> token_name;
  // Calls wait here, where they are counted and can be cancelled.
  TurnQueue turns;
  std::unique_ptr<Session> session;
  // How many sweeps in a row have found the token revoked. Only the sweeper uses this.
  int revoked_sweeps = 0;
};

// A background thread ends each session whose time is up or whose token was revoked. Safe to share
// between threads.
class Sessions {
 public:
  Sessions(Engine& engine, Callers& callers, Auditor& auditor, const Capacity& capacity);
  Sessions(const Sessions&) = delete;
  Sessions& operator=(const Sessions&) = delete;
  ~Sessions();

  // Throws a Refusal.
  std::shared_ptr<OpenSession> open(const Caller& caller, SessionPlan plan);
  // Null if the session has ended, or is another token's. Ends a session that no longer meets its
  // caller's terms.
  std::shared_ptr<OpenSession> find(const std::string& id, const Caller& caller);
  // Those that `find` would give.
  std::vector<std::shared_ptr<OpenSession>> list(const Caller& caller);
  // Returns when nothing of the sandbox is left. Ignores another token's session.
  NetworkLog close(const std::string& id, const Caller& caller);

  std::size_t count();

 private:
  Lease take_slot(const Caller& caller);
  std::shared_ptr<OpenSession> owned(const std::string& id, const Caller& caller);
  NetworkLog remove(OpenSession& entry);
  // For a session that no request closes, whose last traffic then gets an audit entry of its own.
  void end(OpenSession& entry);
  std::vector<std::shared_ptr<OpenSession>> all();
  void end_expired();
  void end_revoked();

  Engine& engine_;
  Callers& callers_;
  Auditor& auditor_;
  Capacity capacity_;
  Quota slots_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<OpenSession>> entries_;
  Event stop_;
  std::thread sweeper_;
};

}  // namespace importgate::server
