// SARIF 2.1.0. Section numbers are those of the OASIS standard.
#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <iterator>
#include <map>

#include "analyzer/report/places.h"
#include "analyzer/report/safe_text.h"
#include "lint/digest.h"
#include "lint/formats/formats.h"
#include "lint/formats/percent.h"
#include "lint/formats/reported_path.h"
#include "lint/output.h"

namespace importgate::lint {
namespace {

namespace json = boost::json;

constexpr std::string_view kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr std::string_view kRootId = "%SRCROOT%";
constexpr std::string_view kPlainInUri =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";

// Braces would make a placeholder (3.11.5), and brackets a link (3.11.6).
json::object message(std::string_view text) {
  std::string plain;
  for (const char byte : escape_controls(text)) {
    if (byte == '{' || byte == '}') plain += byte;
    if (byte == '[' || byte == ']' || byte == '\\') plain += '\\';
    plain += byte;
  }
  json::object object;
  object["text"] = plain;
  return object;
}

json::object artifact_location(const std::string& path) {
  const std::string drive = std::filesystem::path(path).root_name().generic_string();
  const bool is_absolute = path.starts_with('/') || !drive.empty();
  std::string uri = !is_absolute            ? ""
                    : path.starts_with('/') ? "file://" + drive
                                            : "file:///" + drive;
  for (const char byte : std::string_view(path).substr(drive.size())) {
    if (kPlainInUri.find(byte) == std::string_view::npos) {
      uri += percent_encoded({&byte, 1});
    } else {
      uri += byte;
    }
  }
  json::object object;
  object["uri"] = uri;
  if (!is_absolute && !is_standard_input(path)) object["uriBaseId"] = kRootId;
  return object;
}

json::object region_of(const Finding& finding) {
  return {{"startLine", finding.line},
          {"startColumn", finding.column},
          {"endLine", finding.end_line},
          {"endColumn", finding.end_column}};
}

json::object line_region(std::uint32_t line) {
  json::object region;
  region["startLine"] = std::max(line, 1U);
  return region;
}

json::object suppression_json(const Suppression& suppression) {
  json::object object;
  object["kind"] = suppression.source == Suppression::Source::comment ? "inSource" : "external";
  if (!suppression.reason.empty()) object["justification"] = escape_controls(suppression.reason);
  return object;
}

json::object rule_json(Rule rule) {
  const RuleInfo info = info_of(rule);
  json::object object;
  object["id"] = info.name;
  object["shortDescription"] = message(info.summary);
  object["fullDescription"] = message(fmt::format("{} {}", info.summary, info.help));
  object["help"] = message(info.help);
  return object;
}

// A finding or a notice.
struct Result {
  std::string path;  // in the repository
  std::uint32_t cell = 0;
  json::object region;
  Rule rule;
  std::string subject;  // what tells it from others of its rule in the file
  std::string_view level;
  std::string text;
  std::optional<Suppression> suppression;
};

class Run {
 public:
  void add(Result result) {
    const auto [rule, is_new] = rule_indexes_.try_emplace(result.rule, rules_.size());
    if (is_new) rules_.emplace_back(rule_json(result.rule));
    json::object object;
    object["ruleId"] = name_of(result.rule);
    object["ruleIndex"] = rule->second;
    object["level"] = result.level;
    if (result.cell > 0) {
      // A place in a cell is not a place in the notebook's file.
      result.text = fmt::format("cell {}, line {}: {}", result.cell,
                                result.region.at("startLine").as_uint64(), result.text);
      json::object& properties = object["properties"].emplace_object();
      properties["cell"] = result.cell;
      properties["cellRegion"] = std::exchange(result.region, line_region(1));
    }
    object["message"] = message(result.text);
    json::object location;
    json::object& physical = location["physicalLocation"].emplace_object();
    physical["artifactLocation"] = artifact_location(result.path);
    physical["region"] = std::move(result.region);
    object["locations"].emplace_array().emplace_back(std::move(location));
    object["partialFingerprints"].emplace_object()["importgate/v1"] = fingerprint(result);
    // Either every result has this array, or none has (3.27.23).
    json::array& suppressions = object["suppressions"].emplace_array();
    if (result.suppression) suppressions.emplace_back(suppression_json(*result.suppression));
    results_.emplace_back(std::move(object));
  }

  json::object finish(const std::string& policy_name) && {
    json::object run;
    json::object& driver = run["tool"].emplace_object()["driver"].emplace_object();
    driver["name"] = "importgate";
    driver["semanticVersion"] = IMPORTGATE_VERSION;
    driver["rules"] = std::move(rules_);
    run["originalUriBaseIds"].emplace_object()[kRootId].emplace_object()["description"] =
        message("The root of the repository, or else the working folder.");
    run["columnKind"] = "unicodeCodePoints";
    run["properties"].emplace_object()["policy"] = to_valid_utf8(policy_name);
    run["results"] = std::move(results_);
    return run;
  }

 private:
  // A fingerprint holds no position, so it lasts when lines move.
  std::string fingerprint(const Result& result) {
    const std::string digest =
        sha256(result.path + '\0' + std::string(name_of(result.rule)) + '\0' + result.subject);
    return fmt::format("{}:{}", digest.substr(0, 32), ++occurrences_[digest]);
  }

  json::array rules_;
  json::array results_;
  std::map<Rule, std::size_t> rule_indexes_;
  std::map<std::string, std::size_t> occurrences_;
};

// GitHub rejects a run with more results. The errors are kept first, and the last result says how
// many were left out.
std::vector<Result> within_limit(std::vector<Result> results) {
  constexpr std::size_t kMostResults = 25'000;
  if (results.size() <= kMostResults) return results;
  std::vector<Result> others;
  std::vector<Result> errors;
  for (Result& each : results) (each.level == "error" ? errors : others).push_back(std::move(each));
  results = std::move(errors);
  std::ranges::move(others, std::back_inserter(results));
  const std::string omission =
      fmt::format("{} more results are left out, as GitHub takes at most {}; --format json has all",
                  results.size() - kMostResults, kMostResults);
  print_error(omission);
  results.resize(kMostResults);
  results.back().text += ". " + omission;
  return results;
}

}  // namespace

std::string render_sarif(const Report& report, Stale stale) {
  const std::filesystem::path root = repository_root();
  std::vector<Result> results;
  for (const FileReport& file : report.files) {
    const std::string path = path_in_repository(file.path, root);
    for (const Finding& finding : file.findings) {
      if (finding.decision != Decision::refused && !finding.suppression) continue;
      // A reader that ignores suppressions must not fail a build on a suppressed finding.
      results.push_back(
          {.path = path,
           .cell = finding.cell,
           .region = region_of(finding),
           .rule = finding.rule,
           .subject = finding.name.value_or(""),
           .level = finding.suppression ? "note" : "error",
           .text = finding.message + (finding.help.empty() ? "" : ". Help: " + finding.help),
           .suppression = finding.suppression});
    }
  }
  for (const Notice& notice : all_notices(report)) {
    results.push_back({.path = path_in_repository(notice.path, root),
                       .cell = notice.cell,
                       .region = line_region(notice.line),
                       .rule = notice.rule,
                       .subject = notice.message,
                       .level = fails_check(notice, stale) ? "error" : "warning",
                       .text = notice.message});
  }
  Run run;
  for (Result& result : within_limit(std::move(results))) {
    run.add(std::move(result));
  }
  json::object log;
  log["$schema"] = kSchema;
  log["version"] = "2.1.0";
  log["runs"].emplace_array().emplace_back(std::move(run).finish(report.policy_name));
  return escape_controls_in_json(json::serialize(log)) + '\n';
}

}  // namespace importgate::lint
