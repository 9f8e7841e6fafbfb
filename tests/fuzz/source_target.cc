#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/check.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/notebook.h"
#include "analyzer/policy/load.h"
#include "analyzer/report/json_format.h"
#include "analyzer/report/safe_text.h"
#include "analyzer/report/text_format.h"
#include "tests/fuzz/invariant.h"
#include "tests/fuzz/parser_agreement.h"
#include "tests/fuzz/targets.h"

namespace importgate::fuzz {
namespace {

const Policy& policy_of(std::size_t variant) {
  static const std::array<Policy, kSourceVariants> policies{
      load_policy("standard"),
      load_policy("denylist"),
      load_policy("none"),
      parse_policy(R"({"extends": "data-science", "computed": "reject", "exec": "reject",
                       "deny_effects": ["file-write", "network", "process"]})"),
      parse_policy(R"({"extends": "calculator", "computed": "ignore", "exec": "ignore",
                       "type_checking": "ignore"})"),
      parse_policy(R"({"allow": ["@stdlib", "re:a\\w*"], "deny": ["ssl", "os.system", "re:.*\\.b"],
                       "reasons": {"ssl": "no network"},
                       "network": {"allow": ["example.org", "10.1.2.3:80"], "routes":
                                   {"crm": {"url": "https://example.com", "methods": ["GET"]}}},
                       "javascript": {"allow": ["*"], "deny": ["net", "fs/promises"]}})")};
  return policies.at(variant);
}

CheckContext context_of(std::size_t variant) {
  if (variant % 2 == 1) return {.purpose = Purpose::run};
  return {.package = "shop",
          .is_local = [](std::string_view name) { return name.size() % 2 == 0; },
          .exists = [](std::string_view path) { return path.size() % 3 != 1; }};
}

// In characters. The text after the last line end is a line too, even if it is empty.
std::vector<std::size_t> line_lengths(std::string_view text) {
  std::vector<std::size_t> lengths{0};
  for (const char byte : text) {
    if (byte == '\n') {
      lengths.push_back(0);
    } else if ((byte & 0xC0) != 0x80) {
      ++lengths.back();
    }
  }
  return lengths;
}

void check_positions(const FileReport& file) {
  const std::vector<std::size_t> lengths = line_lengths(file.text);
  // Bytes that could not be decoded leave no text to compare with.
  const bool undecoded = file.verdict == Verdict::invalid && file.text.empty();
  const auto in_text = [&](std::size_t line, std::size_t column) {
    return line >= 1 && column >= 1 &&
           (undecoded || (line <= lengths.size() && column <= lengths[line - 1] + 1));
  };
  std::pair previous_start(1U, 1U);
  for (const Finding& finding : file.findings) {
    const std::pair start(finding.line, finding.column);
    require(in_text(finding.line, finding.column), "a finding starts within the text");
    require(in_text(finding.end_line, finding.end_column), "a finding ends within the text");
    require(start <= std::pair(finding.end_line, finding.end_column), "a start precedes its end");
    require(std::exchange(previous_start, start) <= start, "findings are in source order");
  }
  for (const EffectSite& site : file.effects) {
    require(in_text(site.line, 1), "an effect is within the text");
  }
  require(std::ranges::adjacent_find(file.effects, std::greater_equal()) == file.effects.end(),
          "effects are sorted, each once");
}

void check_verdict(const FileReport& file) {
  bool any_refused = false;
  for (const Finding& finding : file.findings) {
    const bool refused = finding.decision == Decision::refused;
    any_refused = any_refused || refused;
    require(!name_of(finding.rule).empty() && !finding.message.empty(),
            "a finding explains itself");
    require(refused == !finding.help.empty(), "a refusal has help, and nothing else does");
    require(finding.kind != FindingKind::syntax || file.findings.size() == 1,
            "a script is never scanned in part");
  }
  require(any_refused == (file.verdict != Verdict::allowed), "the verdict follows the findings");
}

// The bytes as both cells of a notebook.
FileReport try_cells(std::string_view bytes, std::size_t variant) {
  const boost::json::object cell{{"cell_type", "code"}, {"source", bytes}};
  const boost::json::object notebook{{"cells", boost::json::array{cell, cell}}};
  FileReport file = check_notebook("cells", boost::json::serialize(notebook), policy_of(variant),
                                   context_of(variant));
  for (std::uint32_t number = 1; number <= file.cells.size(); ++number) {
    FileReport part{.findings = file.findings, .text = file.cells[number - 1]};
    std::erase_if(part.findings, [&](const Finding& finding) { return finding.cell != number; });
    check_positions(part);
  }
  return file;
}

void check_renderings(const Report& report) {
  const boost::json::value document = to_json(report);
  const std::string json = escape_controls_in_json(boost::json::serialize(document));
  require(is_safe_for_a_terminal(json), "the JSON is UTF-8, with no raw controls");
  require(boost::json::parse(json) == document, "the JSON reads back as it was written");
  require(is_safe_for_a_terminal(render_text(report, Colour::off)),
          "the text is UTF-8, with no raw controls");
}

}  // namespace

void try_source(std::string_view bytes, std::size_t variant) {
  const Policy& policy = policy_of(variant);
  Report report{.policy_name = policy.name()};
  for (const std::string path : {"a.py", "a.js", "a.jsx", "a.ts", "a.tsx"}) {
    const FileReport& file = report.files.emplace_back(
        check_source(path, bytes, language_of(path).value(), policy, context_of(variant)));
    require(is_utf8(file.text), "the decoded text is UTF-8");
    check_positions(file);
    check_verdict(file);
  }
  const std::string& typescript = report.files.at(3).text;
  require(std::ranges::count(
              front_end_for(Language::javascript, "a.ts").encode_file(SourceText(typescript)),
              '\n') == std::ranges::count(typescript, '\n'),
          "TypeScript keeps its lines when its types are taken out");
  require(compare_parsers(report.files.front().text) != Agreement::different,
          "the two Python parsers agree");
  report.files.push_back(check_notebook("notebook", bytes, policy, context_of(variant)));
  report.files.push_back(try_cells(bytes, variant));
  report.files.push_back(
      check_databricks_source("databricks", "# Databricks notebook source\n" + std::string(bytes),
                              policy, context_of(variant)));
  check_renderings(report);
}

}  // namespace importgate::fuzz
