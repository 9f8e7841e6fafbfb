// The interfaces behind which the tiers differ.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/base/channel.h"
#include "gate/refusal.h"
#include "gate/request.h"
#include "gate/sandbox/budget.h"
#include "gate/sandbox/spec.h"

namespace importgate {

// One sandbox, with a supervisor at the other end of its channel. Nothing of it is left once its
// destructor returns, or once this process has gone.
class Instance {
 public:
  struct Ending {
    // Nothing if the last reading was lost.
    std::optional<Usage> usage;
    // What the backend's programs and the supervisor wrote: never the script's output.
    std::string diagnostics;
  };

  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  virtual ~Instance() = default;

  virtual Channel& channel() = 0;
  // Takes the place of the last budget, and holds even while this process is stopped.
  virtual void set_budget(const Budget& budget) = 0;
  // Nothing if the sandbox has ended, as it does at a breach.
  virtual std::optional<Usage> usage() = 0;
  // What destroying the sandbox would give back. Throws ChannelClosed if it has ended.
  virtual std::uint64_t memory_in_use() = 0;
  // A session's sandbox outlasts a breach of its memory or CPU limit by a moment, in which the
  // cause must be stopped. The descriptor is readable when there may be such an overrun to take.
  virtual int overrun_fd() const { return -1; }
  virtual Breach take_overrun() { return Breach::none; }
  // Only for a sandbox that owes no message.
  virtual bool has_died() const = 0;

  // Does not wait, so that several sandboxes can end at once.
  virtual void begin_destroying() = 0;
  // Returns when nothing of the sandbox is left. Later calls give the same answer.
  virtual const Ending& destroy() = 0;
};

// The spec's modules cannot be copied, so another try would be of no use.
struct UnfitForTemplate : Refusal {
  explicit UnfitForTemplate(const std::string& cause)
      : Refusal(Reason::environment, "no template can hold the modules, since " + cause) {}
};

// Makes sandboxes of one spec for less than a start. It never sees a script. Safe to share between
// threads; its sandboxes keep it alive for as long as they need it.
class Template {
 public:
  Template() = default;
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;
  virtual ~Template() = default;

  // As Backend::start.
  virtual std::unique_ptr<Instance> spawn(int cancel_fd) = 0;
  // False once it has died, or is out of date.
  virtual bool is_alive() const = 0;
  virtual std::uint64_t memory_in_use() const = 0;
  // What a record says of its sandboxes, such as "forked". The text is static.
  virtual std::string_view kind() const = 0;
};

// Safe to share between threads.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual Isolation isolation() const = 0;
  virtual std::string_view name() const = 0;
  virtual LimitMechanism limit_mechanism() const = 0;

  // Returns when the walls have been tried and the interpreter is up. The sandbox then waits, with
  // no deadline. Throws, leaving nothing behind: Interrupted once `cancel_fd` is readable, and a
  // Refusal if the cause is known.
  virtual std::unique_ptr<Instance> start(const SandboxSpec& spec, int cancel_fd) const = 0;

  virtual bool can_make_template(const SandboxSpec& /*spec*/) const { return false; }
  // Only for a spec that passes `can_make_template`. Throws as `start` does, or UnfitForTemplate.
  virtual std::shared_ptr<Template> make_template(const SandboxSpec& /*spec*/,
                                                  int /*cancel_fd*/) const {
    return nullptr;
  }

  // A cheap text that changes when a program or setting that the backend needs does.
  virtual std::string host_stamp() const = 0;
  // Advice for an operator whose sandbox did not start, with these diagnostics.
  virtual std::string remedy_for(std::string_view diagnostics) const = 0;

  struct Fact {
    std::string label;
    std::string text;
  };
  // For `doctor`.
  virtual std::vector<Fact> describe() const { return {}; }
};

}  // namespace importgate
