#include "gate/api/daemon.h"

#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cerrno>
#include <csignal>
#include <list>
#include <thread>
#include <vector>

#include "analyzer/report/safe_text.h"
#include "gate/api/dispatcher.h"
#include "gate/api/file_budget.h"
#include "gate/api/routes.h"
#include "gate/api/services.h"
#include "gate/base/exec.h"
#include "gate/base/file_stamp.h"
#include "gate/chunked_bytes.h"
#include "gate/http/connections.h"

namespace importgate::server {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kTick{200};
constexpr milliseconds kShortTick{10};
constexpr milliseconds kTrimInterval = std::chrono::seconds(2);
constexpr milliseconds kTlsInterval = std::chrono::seconds(2);
// For cancelled runs to end, and their clients to be told.
constexpr milliseconds kCancelTime = std::chrono::seconds(5);

std::list<Listener> listen_on(const DaemonOptions& options) {
  const ListenerAccess access =
      options.api.tokens
          ? ListenerAccess{.unix_socket_mode = 0660}
          : ListenerAccess{.why_only_loopback =
                               "any address but loopback needs --tokens FILE (make one with "
                               "`importgate token create NAME --tokens FILE`)"};
  std::list<Listener> listeners;
  for (const std::string& address : options.addresses) listeners.emplace_back(address, access);
  return listeners;
}

// By default glibc raises these thresholds to the largest block that was freed, and then keeps the
// freed blocks of large transfers, in an arena for each thread.
void return_large_blocks_at_once() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, ChunkedBytes::kChunkBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * ChunkedBytes::kChunkBytes);
#endif
}

class Daemon {
 public:
  explicit Daemon(const DaemonOptions& options)
      : options_(options),
        signals_(watch_signals({SIGTERM, SIGINT, SIGHUP})),
        log_(options.private_to.has_value()),
        tls_stamp_(stamp_of_tls()),
        tls_(options.tls ? load_tls(*options.tls) : nullptr),
        listeners_(listen_on(options)),
        // A private daemon's caller would sooner wait in the backlog than be refused.
        budget_(budget_open_files(options.api, options.private_to.has_value())),
        // Nothing reads this second descriptor, so a signal stays pending for the first.
        services_(budget_.api, log_, watch_signals({SIGTERM, SIGINT}).get()),
        dispatcher_(services_, all_routes(services_)),
        connections_(std::bind_front(&Dispatcher::answer, &dispatcher_), options.timeouts,
                     budget_.connections, log_) {
    if (options.tls) services_.replicas.expect_certificate(options.tls->certificate);
  }

  void run() {
    if (is_readable(watch_signals({SIGTERM, SIGINT}).get()))
      return log_.info("stopped", {{"cancelled", 0}});
    announce();
    while (stops_ == 0) tick(kTick);

    if (options_.drain_delay > milliseconds(0)) leave_load_balancers();
    services_.admission.drain();
    connections_.drain();
    log_.info("draining", {{"requests", connections_.busy()}});
    const auto deadline = Clock::now() + options_.drain_time;
    while (!options_.private_to && stops_ == 1 && has_unanswered_client() &&
           Clock::now() < deadline) {
      tick(kShortTick);
    }

    listeners_.clear();
    const std::size_t cancelled = connections_.busy();
    connections_.cancel_requests();
    const auto end = Clock::now() + kCancelTime;
    while (connections_.busy() > 0 && Clock::now() < end) tick(kShortTick);
    log_.info("stopped", {{"cancelled", cancelled}});
  }

 private:
  // Requests still arrive for a while, and other replicas pass on those for this one's sessions.
  void leave_load_balancers() {
    services_.is_leaving = true;
    connections_.drain();
    log_.info("leaving", {{"sessions", services_.sessions.count()}});
    const auto earliest = Clock::now() + options_.drain_delay;
    const auto is_needed = [&] {
      return services_.sessions.count() > 0 || services_.admission.load().waiting > 0;
    };
    while (stops_ == 1 && Clock::now() < earliest + options_.drain_time &&
           (Clock::now() < earliest || is_needed())) {
      tick(kTick);
    }
  }

  bool has_unanswered_client() {
    return connections_.busy() > 0 || std::ranges::any_of(listeners_, [](const Listener& listener) {
             return is_readable(listener.fd());
           });
  }

  void announce() {
    const HostSurvey host = *services_.engine.host();
    // The default interpreter may be absent, but not an interpreter that --python names.
    if (const auto& fault = host.interpreters.front().fault;
        fault && options_.api.python != kDefaultPython) {
      throw std::runtime_error(*fault);
    }
    for (const HostSurvey::Tier& tier : host.tiers) {
      if (!tier.fault) continue;
      log_.warn("tier_unavailable", fmt::format("{}: {}", name_of(tier.isolation), *tier.fault));
    }
    if (!host.can_meet(options_.api.terms.floor)) {
      log_.warn("no_sandbox", "no tier meets the floor, so runs are refused until one does");
    }
    for (const Mount& mount : options_.api.terms.mounts) {
      if (mount.warning) log_.warn("mount_partly_unreadable", *mount.warning);
    }
    if (options_.sizing) log_.info("sized", {{"message", *options_.sizing}});
    if (budget_.warning) log_.warn("capacity_lowered", *budget_.warning);
    boost::json::array urls;
    for (const Listener& listener : listeners_) {
      const std::string url = to_valid_utf8(listener.url(tls_ != nullptr));
      urls.emplace_back(url);
      if (listener.is_remote() && !tls_) {
        log_.warn("no_tls",
                  url + " carries tokens and code in clear text, unless a proxy adds TLS");
      }
    }
    log_.info("ready", {{"urls", urls}, {"version", IMPORTGATE_VERSION}, {"pid", getpid()}});
    if (options_.private_to) write_all(STDOUT_FILENO, "ready\n");
  }

  void tick(milliseconds time) {
    std::vector<pollfd> fds{{signals_.get(), POLLIN, 0}};
    if (connections_.is_full()) {
      // A listener with a backlog stays readable, so polling it would spin.
      time = kShortTick;
    } else {
      for (const Listener& listener : listeners_) fds.push_back({listener.fd(), POLLIN, 0});
    }
    if (poll(fds.data(), fds.size(), static_cast<int>(time.count())) == 0) trim_heap_if_idle();
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      signal.ssi_signo == SIGHUP ? reload() : void(++stops_);
    }
    // The parent-death signal would come when the thread that started us ends.
    if (options_.private_to && getppid() != *options_.private_to) ++stops_;
    renew_tls_if_changed();
    connections_.reap();
    // Overdue connections are replaced in batches, since a full table makes each tick sleep.
    constexpr int kMostBatches = 64;
    for (int i = 0; i < kMostBatches && accept_clients(); ++i) {
    }
  }

  // At most one client from each listener. False if there was none, or no room.
  bool accept_clients() {
    bool has_accepted = false;
    for (const Listener& listener : listeners_) {
      if (!is_readable(listener.fd()) || !connections_.make_room()) continue;
      if (auto client = listener.accept()) {
        connections_.add(std::move(*client), tls_);
        has_accepted = true;
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        // The listener stays readable, and would have us spin.
        std::this_thread::sleep_for(kShortTick);
      }
    }
    return has_accepted;
  }

  // glibc would keep what a burst has freed, in an arena for each of its threads.
  void trim_heap_if_idle() {
    if (Clock::now() < next_trim_ || connections_.busy() > 0) return;
    next_trim_ = Clock::now() + kTrimInterval;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  }

  void reload() {
    services_.callers.reload();
    if (renew_tls()) log_.info("reloaded", {});
  }

  std::string stamp_of_tls() const {
    return options_.tls ? stamp_of({options_.tls->certificate, options_.tls->key}) : "";
  }

  // Kubernetes replaces a Secret's files, and sends no signal.
  void renew_tls_if_changed() {
    if (!options_.tls || Clock::now() < next_look_at_tls_) return;
    next_look_at_tls_ = Clock::now() + kTlsInterval;
    if (stamp_of_tls() != tls_stamp_ && renew_tls()) log_.info("tls_renewed", {});
  }

  bool renew_tls() try {
    if (!options_.tls) return true;
    tls_stamp_ = stamp_of_tls();
    tls_ = load_tls(*options_.tls);
    services_.replicas.expect_certificate(options_.tls->certificate);
    return true;
  } catch (const std::runtime_error& error) {
    log_.warn("tls_not_reloaded", error.what());
    return false;
  }

  const DaemonOptions& options_;
  // First, so that every thread inherits the mask.
  Fd signals_;
  Log log_;
  std::string tls_stamp_;
  TlsContext tls_;
  std::list<Listener> listeners_;
  FileBudget budget_;
  Services services_;
  Dispatcher dispatcher_;
  Connections connections_;
  int stops_ = 0;
  Clock::time_point next_trim_;
  Clock::time_point next_look_at_tls_;
};

}  // namespace

void serve(const DaemonOptions& options) {
  // A log that reaches its size limit is then a failed write, not the end of the daemon.
  std::signal(SIGXFSZ, [](int) {});
  return_large_blocks_at_once();
  Daemon(options).run();
}

}  // namespace importgate::server
