// The parts of the daemon that routes share.
#pragma once

#include <atomic>

#include "gate/api/admission.h"
#include "gate/api/auditor.h"
#include "gate/api/engine.h"
#include "gate/api/metrics.h"
#include "gate/api/options.h"
#include "gate/api/recorder.h"
#include "gate/api/replicas.h"
#include "gate/api/sessions.h"
#include "gate/api/waiting_calls.h"
#include "gate/auth/callers.h"
#include "gate/http/log.h"

namespace importgate::server {

// Each part is safe to share between threads, and uses only the parts above it.
struct Services {
  // Returns as Engine's constructor does. Throws if a file that the options name is unusable.
  Services(const ApiOptions& api_options, Log& daemon_log, int cancel_fd)
      : options(api_options), log(daemon_log), engine(options, log, cancel_fd) {}

  const ApiOptions& options;
  Log& log;
  Callers callers{options.terms, options.tokens, log};
  Auditor auditor{options.audit_log, options.audit_key, log};
  Replicas replicas{options.replica, log};
  Engine engine;
  Admission admission{options.capacity, options.limits.usual};
  Sessions sessions{engine, callers, auditor, options.capacity};
  WaitingCalls waiting_calls{replicas};
  Metrics metrics;
  Recorder recorder{options, auditor, admission, metrics};
  // The daemon asks load balancers to leave it out, and still takes every request.
  std::atomic<bool> is_leaving = false;
};

}  // namespace importgate::server
