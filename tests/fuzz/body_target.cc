#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <optional>
#include <set>
#include <string>

#include "gate/admit.h"
#include "gate/api/request_json.h"
#include "gate/digest.h"
#include "gate/session/session.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/invariant.h"
#include "tests/fuzz/targets.h"

namespace importgate::fuzz {
namespace {

namespace json = boost::json;
using server::LimitRange;
using std::chrono::seconds;

constexpr std::array<LimitRange, kBodyVariants> kRanges{
    LimitRange{}, LimitRange{.usual = {.timeout = seconds(1), .memory_bytes = 64 * kMebibyte},
                             .max_timeout = seconds(2),
                             .max_memory_bytes = 128 * kMebibyte,
                             .max_session_lifetime = seconds(10)}};
constexpr std::size_t kMaxMessageBytes = 16 << 10;

// Nothing if it is refused.
template <typename Work>
auto attempt(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Refusal& refusal) {
    const std::string_view message = refusal.what();
    require(refusal.reason() == Refusal::Reason::request ||
                refusal.reason() == Refusal::Reason::unsupported,
            "a bad body is the request's fault");
    require(!message.empty() && is_safe_for_a_terminal(message), "a refusal is fit to print");
    require(message.size() <= kMaxMessageBytes, "a refusal is short");
    return std::nullopt;
  }
}

json::object read_plainly(std::string_view body) {
  require(is_utf8(body), "an accepted body is UTF-8");
  return json::parse(body.substr(body.find('{'))).as_object();
}

void check_range(const Limits& limits, const LimitRange& range) {
  require(limits.timeout.count() > 0 && limits.timeout <= range.max_timeout &&
              limits.memory_bytes <= range.max_memory_bytes &&
              limits.disk_bytes <= range.max_disk_bytes && limits.cpu_time() <= range.max_cpu(),
          "no limit is above the operator's");
  require(
      limits.processes == range.usual.processes && limits.output_bytes == range.usual.output_bytes,
      "the other limits are the operator's");
}

void check_contents(const Request& request, const json::object& sent, const char* script_key) {
  require(
      script_key == nullptr || sent.at(script_key).as_string().subview() == request.script.bytes,
      "the script is what was sent");
  if (const json::value* text = sent.if_contains("stdin"); text != nullptr && !text->is_null()) {
    require(text->as_string().subview() == request.invocation.standard_input,
            "standard input is what was sent");
  }
  if (const json::value* texts = sent.if_contains("stdins");
      texts != nullptr && !texts->is_null()) {
    const auto text_of = [](const json::value& text) { return std::string(text.as_string()); };
    require(std::ranges::equal(texts->as_array(), request.batch_inputs, {}, text_of),
            "a batch's inputs are what was sent");
  }
  for (std::size_t i = 0; i < request.inputs.size(); ++i) {
    if (request.inputs[i].is_folder) continue;
    std::string letters(sent.at("files").at(i).at("content_base64").as_string());
    std::erase_if(letters, [](char c) { return c == '\n' || c == '\r'; });
    const std::string again = base64(request.inputs[i].bytes);
    // The last letter may hold bits that stand for nothing.
    const std::size_t whole = request.inputs[i].bytes.size() * 4 / 3;
    require(again.size() == letters.size() && again.compare(0, whole, letters, 0, whole) == 0,
            "a file is what was sent");
  }
}

void check_path(const std::string& path) {
  require(stays_in_the_workspace(path), "a path stays in the workspace");
  require(is_safe_for_a_terminal(path) && path.find_first_of("\t\n") == std::string::npos,
          "a path is fit to print");
  require(attempt([&] { return workspace_path(path, "file"); }) == path, "a plain path stays so");
}

void check_admission(Request request, void (*admit_it)(Request&)) {
  const auto admitted = attempt([&] {
    admit_it(request);
    return true;
  });
  if (!admitted) return;
  require(
      request.inputs.size() <= kMaxInputs && request.artifact_paths.size() <= guest::kMaxArtifacts,
      "the files are not too many");
  std::set<std::string> folders{request.script.path + "/"};
  for (const File& input : request.inputs) {
    check_path(input.path);
    require(input.is_folder || folders.insert(input.path + "/").second, "no file replaces another");
  }
  const auto holds = [](const std::string& a, const std::string& b) { return b.starts_with(a); };
  require(std::ranges::adjacent_find(folders, holds) == folders.end(), "no file holds another");
  for (const std::string& path : request.artifact_paths) check_path(path);
}

void admit_cell(Request& request) {
  admit_inputs(request, true);
}

void check_plan(const SessionPlan& plan, const LimitRange& range) {
  check_range(plan.settings.limits, range);
  for (const auto time : {plan.lifetime, plan.idle_time}) {
    require(time.count() > 0 && time <= range.max_session_lifetime,
            "a session's times are within the operator's");
  }
  require(plan.request_policy_sha256.has_value() == plan.settings.policy.has_value(),
          "a session's own policy has a digest");
}

}  // namespace

void try_body(std::string_view bytes, std::size_t variant) {
  const std::string body = expand_repeats(bytes);
  const LimitRange& range = kRanges.at(variant);
  const auto check = [&](auto parse, const char* script_key, void (*admit_it)(Request&)) {
    const std::optional<Request> request =
        attempt([&] { return parse(ChunkedBytes(body), range); });
    if (!request) return false;
    check_range(request->limits, range);
    check_contents(*request, read_plainly(body), script_key);
    check_admission(*request, admit_it);
    return true;
  };
  const bool is_run = check(server::parse_request, "code", admit);
  const bool is_cell = check(server::parse_cell, "code", admit_cell);
  require(is_run || !is_cell, "a cell's body would do for a run");
  check(server::parse_batch, "code", admit);
  check(server::parse_command, "command", admit_cell);
  if (const auto fusion =
          attempt([&] { return server::parse_run_code(ChunkedBytes(body), range); })) {
    check_range(fusion->limits, range);
    check_admission(*fusion, admit);
  }

  if (const auto files = attempt([&] { return server::parse_files(ChunkedBytes(body)); })) {
    check_contents(*files, read_plainly(body), nullptr);
    check_admission(*files, admit_cell);
  }
  if (const auto plan =
          attempt([&] { return server::parse_session_plan(ChunkedBytes(body), range); })) {
    check_plan(*plan, range);
  }
  if (const auto path =
          attempt([&] { return workspace_path(server::parse_path(ChunkedBytes(body)), "file"); })) {
    check_path(*path);
  }
}

}  // namespace importgate::fuzz
