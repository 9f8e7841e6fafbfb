#include "gate/api/request_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <utility>

#include "analyzer/policy/load.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/language_name.h"
#include "gate/api/json_fields.h"
#include "gate/api/json_parser.h"
#include "gate/digest.h"
#include "gate/refusal.h"
#include "gate/session/session.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

namespace json = boost::json;
using Reason = Refusal::Reason;

constexpr std::size_t kMaxRequestPolicyBytes = 64 << 10;

template <typename Enum, std::size_t Count>
std::optional<Enum> choice(const Fields& fields, std::string_view key,
                           const std::array<Enum, Count>& choices, Reason reason) {
  const auto name = fields.text(key);
  if (!name) return std::nullopt;
  std::vector<std::string_view> names;
  for (const Enum candidate : choices) {
    if (name_of(candidate) == *name) return candidate;
    names.push_back(name_of(candidate));
  }
  throw Refusal(
      reason, fmt::format("`{}` cannot be {}; {}", key, backticked(*name), suggest(*name, names)));
}

std::chrono::milliseconds read_time(const Fields& fields, std::string_view key,
                                    std::chrono::milliseconds usual,
                                    std::chrono::milliseconds most) {
  const auto seconds = fields.positive_number(key);
  if (!seconds) return std::min(usual, most);
  const double milliseconds = std::max(1.0, std::round(*seconds * 1000));
  if (milliseconds > static_cast<double>(most.count())) {
    fields.reject(key, "is above this daemon's most, " + format_seconds(most));
  }
  return std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds));
}

std::uint64_t read_size(const Fields& fields, std::string_view key, std::uint64_t usual,
                        std::uint64_t most) {
  const std::uint64_t bytes = fields.count(key).value_or(usual);
  if (bytes > most) fields.reject(key, "is above this daemon's most, " + format_size(most));
  return bytes;
}

Limits read_limits(const Fields& fields, const LimitRange& range) {
  Limits limits = range.usual;
  limits.timeout = read_time(fields, "timeout_seconds", limits.timeout, range.max_timeout);
  if (fields.find("cpu_seconds") != nullptr)
    limits.cpu = read_time(fields, "cpu_seconds", {}, range.max_cpu());
  limits.memory_bytes =
      read_size(fields, "memory_bytes", limits.memory_bytes, range.max_memory_bytes);
  limits.disk_bytes = read_size(fields, "disk_bytes", limits.disk_bytes, range.max_disk_bytes);
  return limits;
}

Invocation read_invocation(const Fields& fields, ParsedBody& parsed) {
  Invocation invocation{.arguments = fields.strings("args"),
                        .working_folder = std::string(fields.text("cwd").value_or("")),
                        .functions = fields.strings("functions")};
  const bool has_text = fields.text("stdin").has_value();
  const bool has_bytes = fields.text("stdin_base64").has_value();
  if (has_text && has_bytes) fields.reject("stdin", "cannot come with `stdin_base64`");
  if (has_bytes && !parsed.standard_input) fields.reject("stdin_base64", "is not base64");
  invocation.standard_input = std::move(parsed.standard_input).value_or("");
  const json::value* variables = fields.find("env");
  if (variables == nullptr) return invocation;
  if (!variables->is_object()) fields.reject("env", "must be an object of strings");
  for (const auto& variable : variables->get_object()) {
    if (!variable.value().is_string()) {
      fields.reject("env",
                    "must hold only strings, and " + backticked(variable.key()) + " is not one");
    }
    invocation.variables.emplace(variable.key(), variable.value().get_string());
  }
  return invocation;
}

std::vector<File> read_files(const Fields& fields, ParsedBody& parsed) {
  constexpr std::array kKinds{guest::EntryKind::file, guest::EntryKind::folder};
  std::vector<File> files;
  std::size_t contents = 0;
  for (const json::value& item : fields.list("files")) {
    const Fields entry(item, fmt::format("files[{}]", files.size()),
                       {"path", "content_base64", "executable", "kind"});
    File& file = files.emplace_back(File{std::string(entry.required_text("path"))});
    file.is_executable = entry.flag("executable");
    file.is_folder = choice(entry, "kind", kKinds, Reason::request) == guest::EntryKind::folder;
    if (file.is_folder) {
      if (entry.find("content_base64") != nullptr)
        entry.reject("content_base64", "is not for a folder");
      continue;
    }
    entry.required_text("content_base64");
    // Every earlier file had exactly one content, so the positions agree.
    auto& content = parsed.file_contents.at(contents++);
    if (!content) entry.reject("content_base64", "is not base64");
    file.bytes = std::move(*content);
  }
  return files;
}

std::optional<Policy> read_policy(const Fields& fields) try {
  const json::value* value = fields.find("policy");
  if (value == nullptr) return std::nullopt;
  if (!value->is_object() && !value->is_string()) {
    fields.reject("policy", "must be an object, a built-in's name, or TOML or JSON text");
  }
  const std::string text =
      value->is_string() ? std::string(value->get_string()) : json::serialize(*value);
  if (text.size() > kMaxRequestPolicyBytes) {
    fields.reject("policy", "is larger than " + format_size(kMaxRequestPolicyBytes));
  }
  // With no reader, a name loads a built-in or nothing.
  const bool is_name = text.find_first_of("={\n") == std::string::npos;
  return is_name ? load_policy(text) : parse_request_policy(text);
} catch (const PolicyError& error) {
  fields.reject("policy", std::string("cannot be used: ") + error.what());
}

// All but the code and its language. A field that the route does not know is never present.
Request read_request(const Fields& fields, ParsedBody& parsed, const LimitRange& range) {
  return {.script = File(),
          .inputs = read_files(fields, parsed),
          .artifact_paths = fields.strings("artifact_paths"),
          .limits = read_limits(fields, range),
          .minimum_isolation = choice(fields, "minimum_isolation", kIsolations, Reason::request),
          .policy = read_policy(fields),
          .script_is_text = true,
          .invocation = read_invocation(fields, parsed)};
}

Request read_script_request(const Fields& fields, ParsedBody& parsed, const LimitRange& range) {
  Request request = read_request(fields, parsed, range);
  const NamedLanguage named = choice(fields, "language", kNamedLanguages, Reason::unsupported)
                                  .value_or(kNamedLanguages.front());
  request.language = named.language;
  request.script = {"main" + std::string(named.extension),
                    std::string(fields.required_text("code"))};
  return request;
}

NamedLanguage read_fusion_language(const Fields& fields) {
  const std::string_view name = fields.required_text("language");
  if (const auto named = language_named(name == "nodejs" ? "javascript" : name)) return *named;
  throw Refusal(
      Reason::unsupported,
      fmt::format("importgate cannot run {}: `language` must be python, nodejs or typescript",
                  backticked(name)));
}

std::vector<File> read_fusion_files(const Fields& fields, ParsedBody& parsed) {
  const json::value* given = fields.find("files");
  if (given == nullptr) return {};
  if (!given->is_object()) fields.reject("files", "must be an object from paths to base64");
  std::vector<File> files;
  for (const auto& entry : given->get_object()) {
    if (entry.value().is_null()) continue;
    if (!entry.value().is_string() || !parsed.file_contents.at(files.size())) {
      fields.reject("files", "must hold only base64, and " + backticked(entry.key()) + " is not");
    }
    files.push_back({entry.key(), std::move(parsed.file_contents[files.size()]).value_or("")});
  }
  return files;
}

Limits read_fusion_limits(const Fields& fields, const LimitRange& range) {
  constexpr std::chrono::seconds kUsualTimeout{10};
  Limits limits = range.usual;
  limits.timeout = read_time(fields, "run_timeout", kUsualTimeout, range.max_timeout);
  const json::value* memory = fields.find("memory_limit_MB");
  if (memory == nullptr || *memory == -1 || *memory == 0) return limits;
  const std::uint64_t mebibytes = fields.count("memory_limit_MB").value_or(0);
  if (mebibytes > range.max_memory_bytes / kMebibyte) {
    fields.reject("memory_limit_MB",
                  "is above this daemon's most, " + format_size(range.max_memory_bytes));
  }
  limits.memory_bytes = mebibytes * kMebibyte;
  return limits;
}

}  // namespace

void require_code_size(std::uint64_t bytes_to_scan, Reason reason) {
  if (bytes_to_scan <= kMaxCodeBytes) return;
  throw Refusal(reason,
                fmt::format("the code and its source files hold {}; the most is {}. Pass data as "
                            "input files",
                            format_size(bytes_to_scan), format_size(kMaxCodeBytes)));
}

Request parse_request(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "",
                      {"code", "language", "files", "artifact_paths", "timeout_seconds",
                       "memory_bytes", "minimum_isolation", "policy", "stdin", "stdin_base64",
                       "args", "env", "cpu_seconds", "disk_bytes", "functions"});
  return read_script_request(fields, parsed, range);
}

Request parse_batch(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "",
                      {"code", "language", "files", "artifact_paths", "timeout_seconds",
                       "memory_bytes", "minimum_isolation", "policy", "stdins", "stdins_base64",
                       "args", "env", "cpu_seconds", "disk_bytes"});
  Request request = read_script_request(fields, parsed, range);
  const bool has_bytes = fields.find("stdins_base64") != nullptr;
  if (has_bytes && fields.find("stdins") != nullptr) {
    fields.reject("stdins", "cannot come with `stdins_base64`");
  }
  const std::string_view key = has_bytes ? "stdins_base64" : "stdins";
  if (const std::size_t count = fields.strings(key).size(); count == 0 || count > kMaxBatchInputs) {
    fields.reject(key, fmt::format("must hold 1 to {} inputs, not {}", kMaxBatchInputs, count));
  }
  for (auto& input : parsed.batch_inputs) {
    if (!input) {
      fields.reject(fmt::format("{}[{}]", key, request.batch_inputs.size()), "is not base64");
    }
    request.batch_inputs.push_back(std::move(*input));
  }
  return request;
}

Request parse_run_code(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  // No language here is compiled, so `compile_timeout` has nothing to bound.
  const Fields fields(parsed.value, "",
                      {"code", "language", "stdin", "files", "fetch_files", "run_timeout",
                       "compile_timeout", "memory_limit_MB"});
  const NamedLanguage named = read_fusion_language(fields);
  return {.script = File{"main" + std::string(named.extension),
                         std::string(fields.required_text("code"))},
          .language = named.language,
          .inputs = read_fusion_files(fields, parsed),
          .artifact_paths = fields.strings("fetch_files"),
          .limits = read_fusion_limits(fields, range),
          .script_is_text = true,
          .invocation = read_invocation(fields, parsed)};
}

SessionPlan parse_session_plan(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "",
                      {"lifetime_seconds", "idle_seconds", "memory_bytes", "disk_bytes",
                       "minimum_isolation", "policy"});
  SessionPlan plan{read_request(fields, parsed, range)};
  plan.lifetime = read_time(fields, "lifetime_seconds", plan.lifetime, range.max_session_lifetime);
  plan.idle_time = read_time(fields, "idle_seconds", plan.idle_time, range.max_session_lifetime);
  if (const json::value* policy = fields.find("policy")) {
    plan.request_policy_sha256 = json_digest(*policy);
  }
  return plan;
}

Request parse_cell(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "",
                      {"code", "files", "artifact_paths", "timeout_seconds", "stdin",
                       "stdin_base64", "args", "env", "cpu_seconds", "functions"});
  Request request = read_request(fields, parsed, range);
  request.script.bytes = fields.required_text("code");
  return request;
}

Request parse_command(ChunkedBytes body, const LimitRange& range) {
  ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "",
                      {"command", "artifact_paths", "timeout_seconds", "stdin", "stdin_base64",
                       "env", "cwd", "cpu_seconds"});
  Request request = read_request(fields, parsed, range);
  request.script.bytes = fields.required_text("command");
  return request;
}

std::chrono::milliseconds parse_lifetime(ChunkedBytes body, const LimitRange& range) {
  const ParsedBody parsed = parse_body(std::move(body));
  const Fields fields(parsed.value, "", {"lifetime_seconds"});
  if (fields.find("lifetime_seconds") == nullptr) fields.reject("lifetime_seconds", "is needed");
  return read_time(fields, "lifetime_seconds", {}, range.max_session_lifetime);
}

Request parse_files(ChunkedBytes body) {
  ParsedBody parsed = parse_body(std::move(body));
  return read_request(Fields(parsed.value, "", {"files"}), parsed, {});
}

std::string parse_path(ChunkedBytes body) {
  ParsedBody parsed = parse_body(std::move(body));
  return std::string(Fields(parsed.value, "", {"path"}).required_text("path"));
}

}  // namespace importgate::server
