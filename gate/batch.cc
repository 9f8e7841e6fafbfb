#include "gate/batch.h"

#include "gate/digest.h"

namespace importgate {
namespace {

// A batch that has so much starts no further input.
constexpr std::uint64_t kMostBatchPayload = 16 * kMebibyte;

// Of what a result lists, which is held besides its payload.
std::uint64_t listed_bytes(const Result& result) {
  constexpr std::uint64_t kEntryBytes = 256;
  const Outcome& outcome = result.outcome;
  std::uint64_t bytes = kEntryBytes * (outcome.displays.size() + result.record.network.uses.size());
  const auto add = [&](const auto& entries, auto name) {
    for (const auto& entry : entries) bytes += kEntryBytes + (entry.*name).size();
  };
  add(outcome.artifacts, &File::path);
  add(outcome.missing_artifacts, &guest::Missing::path);
  add(outcome.changed_files.entries, &guest::Entry::path);
  if (result.record.seen) add(result.record.seen->imports, &SeenImport::name);
  return bytes;
}

}  // namespace

void run_batch(ScriptRunner& runner, const Request& request, const RunControl& control,
               Result& whole) {
  const auto closes_at = Clock::now() + control.batch_time;
  Invocation invocation = request.invocation;
  std::uint64_t payload = 0;
  // What kept one input from starting would keep the rest from it too.
  std::optional<NotStarted> stop;
  for (const std::string& input : request.batch_inputs) {
    Result result{.record = whole.record};
    result.record.id = random_id();
    result.record.batch = {whole.record.id, whole.batch.size()};
    result.record.started_at = std::chrono::system_clock::now();
    if (!stop && is_readable(control.cancel_fd)) stop.emplace();
    if (!stop && !whole.batch.empty() &&
        (payload > kMostBatchPayload || Clock::now() > closes_at)) {
      stop = {Refusal(Refusal::Reason::capacity,
                      "the batch has used up its time or its room for output: send this input in "
                      "another")};
    }
    invocation.standard_input = input;
    auto ran = stop ? *stop : runner.run(invocation, result.record);
    if (const auto* not_started = std::get_if<NotStarted>(&ran)) stop = *not_started;
    if (stop && whole.batch.empty()) return conclude(std::move(ran), whole);
    conclude(std::move(ran), result);
    payload += payload_bytes(result.outcome) + listed_bytes(result);
    whole.batch.push_back(std::move(result));
  }
  for (const Result& each : whole.batch) {
    whole.record.start_up_time += each.record.start_up_time;
    whole.record.run_time += each.record.run_time;
  }
  whole.record.placement = whole.batch.front().record.placement;
  conclude(Outcome{.ran = Ran::yes, .status = Status::completed}, whole);
}

}  // namespace importgate
