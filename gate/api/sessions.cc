#include "gate/api/sessions.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "gate/api/http_refusal.h"
#include "gate/result_json.h"

namespace importgate::server {
namespace {

constexpr std::uint64_t kMostWaitingCalls = 16;
constexpr int kSweepMilliseconds = 250;
// A token file that is rewritten in place is empty for a moment, which must not end every session.
constexpr int kRevokedSweeps = 5;

[[noreturn]] void refuse(int status, const std::string& cause) {
  throw HttpRefusal(status, Refusal::Reason::capacity, cause + ": close one, or try again later");
}

}  // namespace

OpenSession::OpenSession(Lease taken_slot, const Caller& caller, const Capacity& capacity)
    : slot(std::move(taken_slot)),
      owner(caller.token_sha256),
      token_name(caller.token_name),
      turns({.concurrency = 1, .queue = kMostWaitingCalls, .wait = capacity.wait}, "the session") {}

Sessions::Sessions(Engine& engine, Callers& callers, Auditor& auditor, const Capacity& capacity)
    : engine_(engine),
      callers_(callers),
      auditor_(auditor),
      capacity_(capacity),
      slots_(capacity.sessions, 1),
      sweeper_([this] {
        while (!await_readable(stop_.fd(), kSweepMilliseconds)) {
          end_expired();
          end_revoked();
        }
      }) {}

Sessions::~Sessions() {
  stop_.set();
  sweeper_.join();
  for (const auto& entry : all()) end(*entry);
}

Lease Sessions::take_slot(const Caller& caller) {
  auto taken = slots_.take(caller, 1, caller.concurrency.value_or(UINT64_MAX));
  if (auto* lease = std::get_if<Lease>(&taken)) return std::move(*lease);
  switch (std::get<Quota::Shortage>(taken)) {
    case Quota::Shortage::own_limit:
      refuse(429,
             fmt::format("this token has all the sessions that it may ({})", *caller.concurrency));
    case Quota::Shortage::reserved:
      refuse(503,
             "this token has its share of the sessions, and the rest are kept for other tokens");
    case Quota::Shortage::exhausted:
      break;
  }
  refuse(503, fmt::format("the daemon has all the sessions that it may ({})", capacity_.sessions));
}

std::shared_ptr<OpenSession> Sessions::open(const Caller& caller, SessionPlan plan) {
  end_expired();
  auto entry = std::make_shared<OpenSession>(take_slot(caller), caller, capacity_);
  entry->session = engine_.open_session(caller.terms, std::move(plan));
  const std::lock_guard lock(mutex_);
  entries_.emplace(entry->session->id(), entry);
  return entry;
}

std::shared_ptr<OpenSession> Sessions::owned(const std::string& id, const Caller& caller) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  return found != entries_.end() && found->second->owner == caller.token_sha256 ? found->second
                                                                                : nullptr;
}

std::shared_ptr<OpenSession> Sessions::find(const std::string& id, const Caller& caller) {
  auto entry = owned(id, caller);
  if (!entry) return nullptr;
  const Session& session = *entry->session;
  if (!session.is_over() && session.isolation() >= caller.terms.floor &&
      session.policy_sha256() == caller.terms.policy.sha256() &&
      session.has_only(caller.terms.mounts)) {
    return entry;
  }
  end(*entry);
  return nullptr;
}

std::vector<std::shared_ptr<OpenSession>> Sessions::list(const Caller& caller) {
  auto entries = all();
  std::erase_if(entries, [&](const auto& entry) { return !find(entry->session->id(), caller); });
  return entries;
}

NetworkLog Sessions::close(const std::string& id, const Caller& caller) {
  const auto entry = owned(id, caller);
  return entry ? remove(*entry) : NetworkLog();
}

void Sessions::end(OpenSession& entry) {
  NetworkLog traffic = remove(entry);
  if (traffic.uses.empty()) return;
  Result result = entry.session->describe();
  result.record.request = HttpOrigin();
  result.record.token_name = entry.token_name;
  result.record.network = std::move(traffic);
  boost::json::object fields = to_json(result);
  auditor_.enter(fields.at("record").as_object(), Auditor::Weight::may_have_run);
}

// The caller holds a pointer to the entry, so that the entry is not destroyed under the lock.
NetworkLog Sessions::remove(OpenSession& entry) {
  NetworkLog traffic = entry.session->end();
  const std::lock_guard lock(mutex_);
  entry.slot = {};
  entries_.erase(entry.session->id());
  return traffic;
}

std::vector<std::shared_ptr<OpenSession>> Sessions::all() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<OpenSession>> entries;
  entries.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) entries.push_back(entry);
  return entries;
}

void Sessions::end_expired() {
  for (const auto& entry : all()) {
    if (entry->session->is_over()) end(*entry);
  }
}

void Sessions::end_revoked() {
  std::map<std::string, bool> is_revoked;
  for (const auto& entry : all()) {
    const auto [known, is_new] = is_revoked.try_emplace(entry->owner);
    if (is_new) known->second = callers_.is_revoked(entry->owner);
    entry->revoked_sweeps = known->second ? entry->revoked_sweeps + 1 : 0;
    if (entry->revoked_sweeps >= kRevokedSweeps) end(*entry);
  }
}

std::size_t Sessions::count() {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace importgate::server
