#include "gate/api/recorder.h"

#include <memory>
#include <utility>

#include "gate/gate.h"

namespace importgate::server {
namespace {

using Reason = Refusal::Reason;

// What may have run never gets a status that a proxy would retry.
int status_of(const Result& result) {
  if (!result.refusal) return 200;
  switch (result.refusal->reason()) {
    case Reason::request:
      return 400;
    case Reason::permission:
      return 401;
    case Reason::policy:
    case Reason::invalid:
    case Reason::isolation:
    case Reason::unsupported:
      return 422;
    case Reason::environment:
    case Reason::capacity:
      break;
  }
  return 503;
}

Auditor::Weight weight_of(const Call& call, const Result& result) {
  if (!call.caller) return Auditor::Weight::unauthenticated;
  const bool has_acted =
      result.outcome.ran != Ran::no || (result.record.session_id && !result.refusal);
  return has_acted ? Auditor::Weight::may_have_run : Auditor::Weight::nothing_ran;
}

// What an answer holds until its client has read it.
struct UnsentAnswer {
  Lease memory;
  // The owners of the bytes that `text` refers to. Moving a long string leaves its bytes in place.
  Stream out;
  Stream err;
  std::optional<Stream> value;
  std::vector<File> artifacts;
  std::vector<Display> displays;
  std::vector<Result> batch;
  JsonText text;
};

// Whether the answer is sure to be short, before its JSON has been built.
bool is_small(const Call& call, const Recorded& reply) {
  constexpr std::size_t kFewFindings = 200;
  std::size_t findings = reply.result.outcome.changed_files.entries.size();
  if (const auto& report = reply.result.report) {
    for (const FileReport& file : report->files) findings += 1 + file.findings.size();
  }
  const bool may_list_files = call.session && reply.fields;
  return payload_bytes(reply.result.outcome) <= kConnectionBytes && findings <= kFewFindings &&
         !may_list_files && reply.result.batch.empty();
}

void end_turns(Call& call) {
  call.turn = {};
  call.session_turn = {};
}

}  // namespace

Record Recorder::begin_record(const Call& call, const Limits& limits) const {
  Record record = new_record((call.caller ? call.caller->terms : options_.terms).policy, limits);
  record.script_sha256 = call.script_sha256;
  if (call.session) record.session_id = call.session_id;
  return record;
}

Result Recorder::blank_result(const Call& call) const {
  Record record = begin_record(call, options_.limits.usual);
  record.finished_at = record.started_at;
  return {.record = std::move(record)};
}

void Recorder::enter(const Call& call, Result& result, AnswerJson& json) {
  result.record.request = call.origin;
  if (call.caller) result.record.token_name = call.caller->token_name;
  json.add_record(result);
  auditor_.enter(json.fields.at("record").as_object(), weight_of(call, result));
}

HttpResponse Recorder::seal(Call& call, Recorded& reply) {
  Result& result = reply.result;
  Outcome& outcome = result.outcome;
  // Events that are still to be sent hold a copy of the output.
  std::uint64_t payload = payload_bytes(outcome) +
                          (call.events ? outcome.out.bytes.size() + outcome.err.bytes.size() : 0);
  // A small result needs no turn to bound its memory, and the next request need not wait for the
  // audit log's disk.
  if (is_small(call, reply)) end_turns(call);

  AnswerJson json = reply.fields ? reply.fields(result) : answer_json(result);
  for (Result& each : result.batch) {
    AnswerJson part = answer_json(each);
    enter(call, each, part);
    json.append("results", std::move(part));
    payload += payload_bytes(each.outcome);
  }
  enter(call, result, json);

  const auto answer = std::make_shared<UnsentAnswer>(
      UnsentAnswer{Lease(), std::move(outcome.out), std::move(outcome.err),
                   std::move(outcome.value), std::move(outcome.artifacts),
                   std::move(outcome.displays), std::move(result.batch), json.text()});
  if (call.caller) {
    answer->memory = admission_.hold_answer(*call.caller, payload + answer->text.memory_bytes());
  }
  end_turns(call);

  HttpResponse response{
      reply.status.value_or(status_of(result)),
      HttpBody{answer->text.size(), [answer](const ByteSink& sink) { answer->text.write(sink); }}};
  if (!result.refusal) return response;
  metrics_.count_refusal(result.refusal->reason(), call.caller.get());
  if (result.refusal->reason() == Reason::capacity) {
    response.headers.emplace_back("Retry-After", "1");
  }
  return response;
}

}  // namespace importgate::server
