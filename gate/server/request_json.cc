#include "gate/server/request_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "analyzer/policy/load.h"
#include "analyzer/policy/spelling.h"
#include "gate/refusal.h"
#include "gate/scan.h"
#include "gate/server/json_body.h"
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

Limits read_limits(const Fields& fields, const LimitRange& range) {
  Limits limits = range.usual;
  if (const auto seconds = fields.positive_number("timeout_seconds")) {
    const double milliseconds = std::max(1.0, std::round(*seconds * 1000));
    if (milliseconds > static_cast<double>(range.max_timeout.count())) {
      fields.reject("timeout_seconds",
                    "is above this daemon's most, " + format_seconds(range.max_timeout));
    }
    limits.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds));
  }
  limits.memory_bytes = fields.count("memory_bytes").value_or(limits.memory_bytes);
  if (limits.memory_bytes > range.max_memory_bytes) {
    fields.reject("memory_bytes",
                  "is above this daemon's most, " + format_size(range.max_memory_bytes));
  }
  return limits;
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
  return is_name ? load_policy(text) : parse_policy(text, "request");
} catch (const PolicyError& error) {
  fields.reject("policy", std::string("cannot be used: ") + error.what());
}

}  // namespace

Request parse_request(std::string_view body, const LimitRange& range) {
  const json::value value = parse_body(body);
  const Fields fields(value, "",
                      {"code", "language", "files", "artifact_paths", "timeout_seconds",
                       "memory_bytes", "minimum_isolation", "policy"});
  const Language language =
      choice(fields, "language", kLanguages, Reason::unsupported).value_or(Language::python);
  Request request{
      .script = {language == Language::python ? "main.py" : "main.js",
                 std::string(fields.required_text("code"))},
      .language = language,
      .limits = read_limits(fields, range),
      .minimum_isolation = choice(fields, "minimum_isolation", kIsolations, Reason::request),
      .policy = read_policy(fields),
      .script_is_text = true};
  for (const json::value& item : fields.list("files")) {
    const Fields file(item, fmt::format("files[{}]", request.inputs.size()),
                      {"path", "content_base64"});
    request.inputs.push_back(
        {std::string(file.required_text("path")), file.required_base64("content_base64")});
  }
  for (const json::value& item : fields.list("artifact_paths")) {
    if (!item.is_string()) fields.reject("artifact_paths", "must be a list of strings");
    request.artifact_paths.emplace_back(item.get_string());
  }
  return request;
}

}  // namespace importgate::server
