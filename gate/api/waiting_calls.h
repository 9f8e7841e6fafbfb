// Matches a script's calls of host functions, which go out as events, with the answers that the
// client posts.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "gate/api/admission.h"
#include "gate/api/call.h"
#include "gate/api/replicas.h"
#include "gate/digest.h"
#include "gate/services/function_caller.h"

namespace importgate::server {

// The client of one run or cell. While the script waits for that client, the request gives up its
// turn, so that a function can itself use the daemon.
class ClientFunctions : public FunctionCaller {
 public:
  ClientFunctions(std::string key, Call& call, Admission& admission)
      : key_(std::move(key)),
        call_(call),
        admission_(admission),
        owner_(call.caller->token_sha256) {}

  void send(std::size_t number, std::string_view name, std::string_view arguments) override;
  std::optional<FunctionAnswer> await_answer(std::size_t number) override;
  void give_up() override;

  const std::string& owner() const { return owner_; }
  // False if no such call waits.
  bool deliver(std::size_t number, FunctionAnswer answer);

 private:
  // Both need the mutex.
  void lend_turn();
  void take_turn_back();

  const std::string key_;
  // Only the run's own threads use these, so they last long enough.
  Call& call_;
  Admission& admission_;
  const std::string owner_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, std::optional<FunctionAnswer>> waiting_;
  std::optional<Lease> lent_turn_;
  bool has_given_up_ = false;
};

// Safe to share between threads.
class WaitingCalls {
 public:
  explicit WaitingCalls(Replicas& replicas) : replicas_(replicas) {}

  // The part of a call's id that came from Replicas::new_id.
  static std::string_view run_of(std::string_view id) {
    return id.substr(0, id.find('-')).substr(kPrefixSize);
  }

  // For a request that names functions. The script's calls can be answered for as long as the
  // request lasts. Throws a Refusal unless the client takes events.
  void expect(Call& call, Admission& admission);
  // `id` is that of a `call` event. Throws an HttpRefusal if no such call of this caller's waits.
  void deliver(const std::string& id, const Caller& caller, FunctionAnswer answer);

 private:
  static constexpr std::size_t kPrefixSize = 8;

  Replicas& replicas_;
  // Each key starts with this, which tells a late answer from one that another daemon awaits.
  const std::string prefix_ = random_id().substr(0, kPrefixSize);
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ClientFunctions>> clients_;
};

}  // namespace importgate::server
