#include "gate/result_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cctype>
#include <filesystem>

#include "analyzer/report/json_format.h"
#include "analyzer/report/safe_text.h"
#include "gate/digest.h"
#include "gate/sandbox/display_file.h"
#include "gate/units.h"

namespace importgate {
namespace {

namespace json = boost::json;

constexpr std::size_t kMaxCopiedBytes = 1024;

std::string_view mime_type(const std::string& path) {
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".csv", "text/csv"},
      {".gif", "image/gif"},
      {".gz", "application/gzip"},
      {".html", "text/html"},
      {".jpeg", "image/jpeg"},
      {".jpg", "image/jpeg"},
      {".js", "text/javascript"},
      {".json", "application/json"},
      {".log", "text/plain"},
      {".md", "text/markdown"},
      {".parquet", "application/vnd.apache.parquet"},
      {".pdf", "application/pdf"},
      {".png", "image/png"},
      {".py", "text/x-python"},
      {".svg", "image/svg+xml"},
      {".tsv", "text/tab-separated-values"},
      {".txt", "text/plain"},
      {".webp", "image/webp"},
      {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
      {".xml", "application/xml"},
      {".zip", "application/zip"},
  });
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  for (const auto& [known, type] : kTypes) {
    if (known == extension) return type;
  }
  return "application/octet-stream";
}

template <typename Value>
json::value or_null(const std::optional<Value>& value) {
  return value ? json::value(*value) : json::value();
}

void add_stream(AnswerJson& answer, const std::string& name, const Stream& stream) {
  answer.set_string("", name, stream.bytes, StringEncoding::text);
  if (!is_valid_utf8(stream.bytes)) {
    answer.set_string("", name + "_base64", stream.bytes, StringEncoding::base64);
  }
  answer.fields.get_object()[name + "_truncated"] = stream.truncated;
}

void add_artifacts(AnswerJson& answer, const Outcome& outcome) {
  json::object& result = answer.fields.get_object();
  result["artifacts"] = json::array(outcome.artifacts.size());
  for (std::size_t i = 0; i < outcome.artifacts.size(); ++i) {
    answer.set_artifact("/artifacts/" + std::to_string(i), outcome.artifacts[i]);
  }
  json::array missing;
  for (const guest::Missing& file : outcome.missing_artifacts) {
    missing.push_back(json::object{{"path", file.path}, {"reason", name_of(file.absence)}});
  }
  result["missing_artifacts"] = std::move(missing);
}

// Counts as `stdout` is decoded: each byte that is not UTF-8 is one character.
std::size_t count_characters(std::string_view bytes) {
  return std::ranges::count_if(to_valid_utf8(bytes),
                               [](char byte) { return (byte & 0xC0) != 0x80; });
}

void add_displays(AnswerJson& answer, const Outcome& outcome) {
  answer.fields.get_object()["displays"] = json::array(outcome.displays.size(), json::object());
  json::array offsets;
  std::size_t bytes = 0;
  std::size_t characters = 0;
  for (const Display& display : outcome.displays) {
    for (const auto& [type, own_bytes, artifact] : display.forms) {
      answer.set_string(fmt::format("/displays/{}", offsets.size()), type,
                        artifact ? outcome.artifacts.at(*artifact).bytes : own_bytes,
                        is_binary_type(type) ? StringEncoding::base64 : StringEncoding::text);
    }
    const auto since =
        std::string_view(outcome.out.bytes).substr(bytes, display.stdout_offset - bytes);
    const std::size_t whole = whole_characters(since);
    bytes += whole;
    offsets.emplace_back(characters += count_characters(since.substr(0, whole)));
  }
  answer.fields.get_object()["display_offsets"] = std::move(offsets);
  answer.fields.get_object()["displays_truncated"] = outcome.displays_truncated;
}

void add_changed_files(json::object& result, const guest::Listing& changed) {
  json::array files;
  for (const guest::Entry& entry : changed.entries) {
    files.push_back(json::object{{"path", entry.path}, {"size_bytes", entry.size}});
  }
  result["changed_files"] = std::move(files);
  result["changed_files_truncated"] = changed.is_truncated;
}

json::value imports_json(const std::optional<SeenImports>& seen) {
  if (!seen) return nullptr;
  json::array imports;
  for (const SeenImport& import : seen->imports) {
    imports.push_back(
        json::object{{"name", import.name},
                     {"decision", name_of(import.allowed ? Decision::allowed : Decision::refused)},
                     {"predicted", import.predicted}});
  }
  return json::object{
      {"reported_by", "guest"}, {"seen", std::move(imports)}, {"truncated", seen->truncated}};
}

json::array calls_json(const std::vector<FunctionCall>& calls) {
  json::array array;
  for (const FunctionCall& call : calls) {
    const char* outcome = call.has_raised ? "raised" : "returned";
    array.push_back(json::object{{"name", call.name},
                                 {"outcome", call.answer_sha256 ? outcome : "unanswered"},
                                 {"arguments_sha256", call.arguments_sha256},
                                 {"answer_sha256", or_null(call.answer_sha256)}});
  }
  return array;
}

json::array network_json(const std::vector<NetworkUse>& uses) {
  json::array array;
  for (const NetworkUse& use : uses) {
    const bool is_named = !use.endpoint.host.empty();
    array.push_back(json::object{{"host", is_named ? json::value(use.endpoint.host) : nullptr},
                                 {"port", is_named ? json::value(use.endpoint.port) : nullptr},
                                 {"decision", name_of(use.decision)},
                                 {"reason", use.cause.empty() ? nullptr : json::value(use.cause)},
                                 {"requests", use.requests},
                                 {"bytes_sent", use.bytes_sent},
                                 {"bytes_received", use.bytes_received}});
  }
  return array;
}

json::value http_json(const HttpOrigin& http) {
  json::object object{{"method", or_null(http.method)},
                      {"path", or_null(http.path)},
                      {"nonce", or_null(http.nonce)},
                      {"body_sha256", or_null(http.body_sha256)}};
  if (http.traceparent) object["traceparent"] = *http.traceparent;
  return object;
}

json::object record_json(const Result& result, const std::string& result_sha256) {
  const Record& record = result.record;
  const Usage& usage = result.outcome.usage;
  const auto* origin = std::get_if<HttpOrigin>(&record.request);
  const json::value http = origin != nullptr ? http_json(*origin) : json::value();
  const std::string request_sha256 =
      origin != nullptr ? json_digest(http) : std::get<std::string>(record.request);
  json::object object{
      {"version", 1},
      {"id", record.id},
      {"request_sha256", request_sha256},
      {"policy_sha256", record.policy_sha256},
      {"result_sha256", result_sha256},
      {"script_sha256", or_null(record.script_sha256)},
      {"http", http},
      {"token", or_null(record.token_name)},
      {"session", or_null(record.session_id)},
      {"unscanned", record.is_unscanned},
      {"status_reported_by", result.outcome.is_interpreters_word ? "guest" : "supervisor"},
      {"isolation", nullptr},
      {"backend", nullptr},
      {"runtime", nullptr},
      {"pool", nullptr},
      {"mounts", json::array()},
      {"limits", to_json(record.limits)},
      {"limits_enforced_by", nullptr},
      {"limit_reached", nullptr},
      {"fault", nullptr},
      {"started_at", format_timestamp(record.started_at)},
      {"finished_at", format_timestamp(record.finished_at)}};
  object["times"] = json::object{{"scan_us", record.scan_time.count()},
                                 {"start_up_us", record.start_up_time.count()},
                                 {"run_us", record.run_time.count()}};
  object["usage"] =
      json::object{{"cpu_ms", usage.cpu_ms}, {"peak_memory_bytes", usage.peak_memory_bytes}};
  object["imports"] = imports_json(record.seen);
  object["calls"] = calls_json(record.calls);
  object["network"] = network_json(record.network.uses);
  object["network_truncated"] = record.network.truncated;
  object["audit"] = nullptr;
  if (const auto& placement = record.placement) {
    object["isolation"] = name_of(placement->isolation);
    object["backend"] = placement->backend;
    object["mounts"] = json::array(placement->mounts.begin(), placement->mounts.end());
    object["runtime"] =
        json::object{{"name", placement->runtime_name}, {"version", placement->runtime_version}};
    object["limits_enforced_by"] = name_of(placement->mechanism);
    if (const auto& pool = placement->pool) {
      object["pool"] =
          json::object{{"kind", pool->kind},
                       {"preloaded", json::array(pool->preloaded.begin(), pool->preloaded.end())}};
    }
  }
  if (const auto& batch = record.batch) {
    object["batch"] = json::object{{"id", batch->id}, {"index", batch->index}};
  }
  if (usage.breach != Breach::none) object["limit_reached"] = name_of(usage.breach);
  if (!result.outcome.fault.empty()) object["fault"] = to_valid_utf8(result.outcome.fault);
  return object;
}

json::object file_json(const File& file) {
  json::object object{{"path", to_valid_utf8(file.path)},
                      {"sha256", sha256_of_pieces(std::bind_front(&File::write, &file))}};
  if (file.is_executable) object["executable"] = true;
  if (file.is_folder) object["kind"] = "folder";
  return object;
}

// A request that has none of these keeps the digest that it had in the first release.
void add_invocation(json::object& request, const Invocation& invocation) {
  const auto add_digests = [&](const char* key, const std::vector<std::string>& texts) {
    if (!texts.empty())
      request[key] = sha256(fmt::format("{}", fmt::join(texts, std::string_view("\0", 1))));
  };
  if (!invocation.standard_input.empty())
    request["stdin_sha256"] = sha256(invocation.standard_input);
  add_digests("args_sha256", invocation.arguments);
  add_digests("env_sha256", invocation.environment());
}

}  // namespace

void AnswerJson::set_string(const std::string& parent, std::string_view key, std::string_view bytes,
                            StringEncoding encoding) {
  json::value& field = fields.at_pointer(parent).as_object()[key];
  if (bytes.size() > kMaxCopiedBytes) {
    std::string pointer = parent + '/';
    for (const char byte : key)
      pointer += byte == '~' ? "~0" : byte == '/' ? "~1" : std::string{byte};
    long_strings.push_back({std::move(pointer), bytes, encoding});
  } else {
    field = encode(bytes, encoding);
  }
}

void AnswerJson::set_artifact(const std::string& pointer, const File& artifact) {
  fields.at_pointer(pointer) = json::object{{"path", artifact.path},
                                            {"mime_type", mime_type(artifact.path)},
                                            {"executable", artifact.is_executable}};
  set_string(pointer, "content_base64", artifact.bytes, StringEncoding::base64);
}

void AnswerJson::append(const std::string& key, AnswerJson part) {
  json::array& list = fields.as_object().emplace(key, json::array()).first->value().as_array();
  for (DeferredString& string : part.long_strings) {
    string.pointer.insert(0, fmt::format("/{}/{}", key, list.size()));
    long_strings.push_back(std::move(string));
  }
  list.push_back(std::move(part.fields));
}

void AnswerJson::add_record(const Result& result) {
  const JsonText canonical(fields, long_strings, JsonText::KeyOrder::sorted);
  const std::string digest = sha256_of_pieces([&](const ByteSink& sink) { canonical.write(sink); });
  fields.as_object()["record"] = record_json(result, digest);
}

json::value to_json(Ran ran) {
  return ran == Ran::unknown ? json::value("unknown") : ran == Ran::yes;
}

json::object to_json(const Limits& limits) {
  return {{"timeout_ms", limits.timeout.count()}, {"cpu_ms", limits.cpu_time().count()},
          {"memory_bytes", limits.memory_bytes},  {"processes", limits.processes},
          {"disk_bytes", limits.disk_bytes},      {"output_bytes", limits.output_bytes}};
}

AnswerJson answer_json(const Result& result) {
  const Outcome& outcome = result.outcome;
  AnswerJson answer;
  json::object& object = answer.fields.emplace_object();
  object = json::object{{"version", 1},
                        {"ran", to_json(outcome.ran)},
                        {"status", name_of(outcome.status)},
                        {"refusal", nullptr},
                        {"exit_code", or_null(outcome.exit_code)},
                        {"signal", or_null(outcome.signal)}};
  if (result.refusal) {
    object["refusal"] = json::object{{"reason", name_of(result.refusal->reason())},
                                     {"message", to_valid_utf8(result.refusal->what())}};
  }
  add_stream(answer, "stdout", outcome.out);
  add_stream(answer, "stderr", outcome.err);
  add_artifacts(answer, outcome);
  add_displays(answer, outcome);
  add_changed_files(object, outcome.changed_files);
  if (result.session) {
    object["value"] = nullptr;
    if (outcome.value) answer.set_string("", "value", outcome.value->bytes, StringEncoding::text);
    object["value_truncated"] = outcome.value && outcome.value->truncated;
    object["variables_lost"] = outcome.variables_lost;
    object["session_ended"] = result.session->has_ended;
  }
  object["report"] = nullptr;
  if (result.report) object["report"] = to_json(*result.report);
  return answer;
}

json::object to_json(const Result& result) {
  AnswerJson answer = answer_json(result);
  answer.add_record(result);
  for (const DeferredString& string : answer.long_strings) {
    answer.fields.at_pointer(string.pointer) = encode(string.bytes, string.encoding);
  }
  return std::move(answer.fields.get_object());
}

std::string request_digest(const Request& request, Isolation floor) {
  json::array files;
  for (const File& input : request.inputs) files.push_back(file_json(input));
  json::array artifact_paths;
  for (const std::string& path : request.artifact_paths) {
    artifact_paths.emplace_back(to_valid_utf8(path));
  }
  json::object parts{
      {"script", file_json(request.script)}, {"language", name_of(request.language)},
      {"files", std::move(files)},           {"artifact_paths", std::move(artifact_paths)},
      {"limits", to_json(request.limits)},   {"minimum_isolation", name_of(floor)}};
  add_invocation(parts, request.invocation);
  return json_digest(parts);
}

}  // namespace importgate
