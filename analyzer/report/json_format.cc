#include "analyzer/report/json_format.h"

#include <boost/json/value.hpp>

#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

namespace json = boost::json;

json::object finding_json(const Finding& finding) {
  json::object object;
  object.reserve(10);
  object["line"] = finding.line;
  object["column"] = finding.column;
  object["end_line"] = finding.end_line;
  object["end_column"] = finding.end_column;
  object["kind"] = name_of(finding.kind);
  object["name"] = nullptr;
  if (finding.name) object["name"] = to_valid_utf8(*finding.name);
  object["decision"] = name_of(finding.decision);
  object["rule"] = finding.rule;
  object["message"] = to_valid_utf8(finding.message);
  if (finding.decision == Decision::refused) object["help"] = to_valid_utf8(finding.help);
  return object;
}

json::object file_json(const FileReport& file) {
  json::array findings;
  for (const Finding& finding : file.findings) findings.emplace_back(finding_json(finding));
  json::array effects;
  for (const EffectSite& site : file.effects) {
    effects.emplace_back(json::object{{"line", site.line}, {"effect", name_of(site.effect)}});
  }
  json::object object;
  object["path"] = to_valid_utf8(file.path);
  object["language"] = name_of(file.language);
  object["verdict"] = name_of(file.verdict);
  object["findings"] = std::move(findings);
  if (file.omitted_findings > 0) object["omitted_findings"] = file.omitted_findings;
  object["effects"] = std::move(effects);
  return object;
}

}  // namespace

json::object to_json(const Report& report) {
  json::array files;
  for (const FileReport& file : report.files) files.emplace_back(file_json(file));
  json::object object;
  object["version"] = 1;
  object["verdict"] = name_of(report.verdict());
  object["policy"].emplace_object()["name"] = to_valid_utf8(report.policy_name);
  object["files"] = std::move(files);
  return object;
}

}  // namespace importgate
