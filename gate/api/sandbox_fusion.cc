#include "gate/api/sandbox_fusion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <chrono>
#include <csignal>
#include <functional>

#include "gate/admit.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

namespace json = boost::json;
using Reason = Refusal::Reason;

// The only status on which verl tries again.
constexpr int kTryAgainStatus = 504;

// A trainer must score it as a wrong program, and not take it for an outage.
bool is_scripts_fault(const Refusal& refusal) {
  return refusal.reason() == Reason::policy || refusal.reason() == Reason::invalid;
}

bool is_sandbox_error(const Result& result) {
  if (result.refusal) return !is_scripts_fault(*result.refusal);
  return result.outcome.status == Status::lost || result.outcome.status == Status::cancelled;
}

json::value return_code_of(const Result& result) {
  const Outcome& outcome = result.outcome;
  if (outcome.status == Status::timed_out) return nullptr;
  if (result.refusal) return 1;
  if (outcome.status == Status::out_of_memory) return -SIGKILL;
  return outcome.exit_code.value_or(-outcome.signal.value_or(SIGKILL));
}

// What the other fields have no place for.
std::string message_of(const Result& result) {
  if (result.refusal) return result.refusal->what();
  const Outcome& outcome = result.outcome;
  const Limits& limits = result.record.limits;
  std::vector<std::string> notes;
  if (outcome.status == Status::cancelled) notes.emplace_back("the run was cancelled");
  if (outcome.status == Status::lost) notes.push_back("the sandbox was lost: " + outcome.fault);
  if (outcome.status == Status::out_of_memory) notes.emplace_back("the script ran out of memory");
  if (outcome.out.truncated || outcome.err.truncated) {
    notes.push_back("its output was cut at " + format_size(limits.output_bytes));
  }
  for (const guest::Missing& file : outcome.missing_artifacts) {
    notes.push_back(fmt::format("'{}' was not fetched: {}", file.path, name_of(file.absence)));
  }
  return fmt::format("{}", fmt::join(notes, "; "));
}

void add_run_result(AnswerJson& answer, const Result& result) {
  const Outcome& outcome = result.outcome;
  answer.fields.at("run_result") = json::object{
      {"status", outcome.status == Status::timed_out ? "TimeLimitExceeded" : "Finished"},
      {"execution_time", std::chrono::duration<double>(result.record.run_time).count()},
      {"cpu_time", static_cast<double>(outcome.usage.cpu_ms) / 1000},
      {"return_code", return_code_of(result)},
      {"stdout", ""},
      {"stderr", result.refusal ? result.refusal->what() : ""}};
  if (result.refusal) return;
  answer.set_string("/run_result", "stdout", outcome.out.bytes, StringEncoding::text);
  answer.set_string("/run_result", "stderr", outcome.err.bytes, StringEncoding::text);
}

AnswerJson fusion_fields(const std::vector<std::string>& fetch_files, const Result& result) {
  const Outcome& outcome = result.outcome;
  const char* status = outcome.status == Status::completed ? "Success" : "Failed";
  AnswerJson answer{json::object{{"status", is_sandbox_error(result) ? "SandboxError" : status},
                                 {"message", encode(message_of(result), StringEncoding::text)},
                                 {"compile_result", nullptr},
                                 {"run_result", nullptr},
                                 {"executor_pod_name", nullptr},
                                 {"files", json::object()},
                                 {"ran", to_json(outcome.ran)}}};
  if (!is_sandbox_error(result)) add_run_result(answer, result);
  for (const std::string& name : fetch_files) {
    const auto file =
        std::ranges::find(outcome.artifacts, workspace_path(name, "artifact"), &File::path);
    if (file == outcome.artifacts.end() || answer.fields.at("files").get_object().contains(name))
      continue;
    answer.set_string("/files", name, file->bytes, StringEncoding::base64);
  }
  return answer;
}

}  // namespace

void answer_as_sandbox_fusion(Recorded& reply, const std::vector<std::string>& fetch_files) {
  const std::optional<Refusal>& refusal = reply.result.refusal;
  if (refusal && refusal->reason() == Reason::capacity) reply.status = kTryAgainStatus;
  // verl shows the body of no other status than 200.
  if (refusal && !is_scripts_fault(*refusal) && refusal->reason() != Reason::unsupported) return;
  reply.status = 200;
  reply.fields = std::bind_front(fusion_fields, fetch_files);
  reply.is_imitation = true;
}

}  // namespace importgate::server
