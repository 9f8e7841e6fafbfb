#include "gate/api/waiting_calls.h"

#include <fmt/format.h>

#include <chrono>

#include "gate/api/http_refusal.h"
#include "gate/base/text.h"

namespace importgate::server {
namespace {

// A quick function is not worth letting another request in for.
constexpr std::chrono::milliseconds kLendAfter{20};
// How often a run that found no place to wait in asks again.
constexpr std::chrono::milliseconds kLendRetry{250};

}  // namespace

void ClientFunctions::send(std::size_t number, std::string_view name, std::string_view arguments) {
  {
    const std::lock_guard lock(mutex_);
    if (has_given_up_) return;
    waiting_[number];
  }
  call_.events->send_call(fmt::format("{}-{}", key_, number), name, arguments);
}

std::optional<FunctionAnswer> ClientFunctions::await_answer(std::size_t number) {
  std::unique_lock lock(mutex_);
  const auto is_settled = [&] { return has_given_up_ || waiting_.at(number); };
  for (auto patience = kLendAfter; !changed_.wait_for(lock, patience, is_settled);) {
    lend_turn();
    patience = lent_turn_ ? std::chrono::milliseconds(std::chrono::minutes(1)) : kLendRetry;
  }
  auto entry = waiting_.extract(number);
  if (waiting_.empty()) take_turn_back();
  return entry ? std::move(entry.mapped()) : std::nullopt;
}

void ClientFunctions::give_up() {
  const std::lock_guard lock(mutex_);
  has_given_up_ = true;
  changed_.notify_all();
}

bool ClientFunctions::deliver(std::size_t number, FunctionAnswer answer) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = waiting_.find(number);
    if (has_given_up_ || found == waiting_.end() || found->second) return false;
    found->second = std::move(answer);
  }
  changed_.notify_all();
  return true;
}

void ClientFunctions::lend_turn() {
  if (lent_turn_) return;
  // A session's sandbox is counted already.
  lent_turn_ = call_.session ? Lease() : admission_.hold_waiting_run(*call_.caller);
  if (lent_turn_) call_.turn = {};
}

void ClientFunctions::take_turn_back() {
  if (!lent_turn_) return;
  call_.turn = admission_.resume_turn(*call_.caller);
  lent_turn_.reset();
}

void WaitingCalls::expect(Call& call, Admission& admission) {
  if (!call.events) {
    throw Refusal(Refusal::Reason::request,
                  "`functions` needs the header Accept: application/x-ndjson, since calls come as "
                  "events");
  }
  const std::string key = prefix_ + replicas_.new_id();
  auto client = std::make_shared<ClientFunctions>(key, call, admission);
  call.events->name_calls(key);
  call.functions = client.get();
  call.functions_entry = Lease([this, key] {
    const std::lock_guard later(mutex_);
    clients_.erase(key);
  });
  const std::lock_guard lock(mutex_);
  clients_.emplace(key, std::move(client));
}

void WaitingCalls::deliver(const std::string& id, const Caller& caller, FunctionAnswer answer) {
  if (!id.starts_with(prefix_)) {
    throw HttpRefusal(421, Refusal::Reason::request, "another daemon made this call");
  }
  const auto parts = split_fields(id, '-');
  std::shared_ptr<ClientFunctions> client;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = clients_.find(std::string(parts.at(0))); found != clients_.end())
      client = found->second;
  }
  if (!client || client->owner() != caller.token_sha256 ||
      !client->deliver(leading_number(parts.at(1)).value_or(0), std::move(answer))) {
    throw HttpRefusal(410, Refusal::Reason::request,
                      "no such call waits: it was answered, or its script has ended");
  }
}

}  // namespace importgate::server
