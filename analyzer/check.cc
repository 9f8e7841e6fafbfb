#include "analyzer/check.h"

#include <algorithm>
#include <array>
#include <variant>

#include "analyzer/check_with.h"
#include "analyzer/facts.h"
#include "analyzer/judge/judge.h"
#include "analyzer/source/source_text.h"
#include "analyzer/suppression/suppressor.h"

namespace importgate {
namespace {

using Cause = SourceError::Cause;

struct Fault {
  Rule rule;
  std::string_view help;
};

Fault describe(Cause cause) {
  switch (cause) {
    case Cause::too_large:
      return {Rule::too_large, "make the script smaller, and pass data as input files"};
    case Cause::too_deep:
      return {Rule::too_complex, "simplify the script, or split it into modules"};
    case Cause::binary:
    case Cause::encoding:
      return {Rule::encoding, "give the script as UTF-8 text"};
    case Cause::syntax:
      break;
  }
  return {Rule::syntax, "correct the syntax"};
}

// For text that was decoded, but cannot be scanned.
void report_unscanned(FileReport& report, const SourceError& error, const Policy& policy) {
  report_fault(report, error);
  if (!refuses_nothing(policy, report.language) || error.cause == Cause::too_large) return;
  report.verdict = Verdict::allowed;
  report.findings.front().decision = Decision::skipped;
  report.findings.front().help.clear();
}

void check_text(FileReport& report, const SourceText& source, const Policy& policy,
                const CheckContext& context, const FactFinder& find_facts) {
  report.text = source.text();
  try {
    const auto found = find_facts(source);
    if (const auto* error = std::get_if<SourceError>(&found)) {
      report_unscanned(report, *error, policy);
    } else {
      judge(std::get<Facts>(found), source, policy, context, report);
    }
  } catch (const TooComplex& error) {
    report_unscanned(report,
                     {Cause::too_deep, source.position_of(error.span.begin),
                      source.position_of(error.span.end), error.what()},
                     policy);
  }
}

}  // namespace

void report_fault(FileReport& report, const SourceError& error) {
  const Fault fault = describe(error.cause);
  report.verdict = Verdict::invalid;
  report.imports.clear();
  report.findings = {{.line = error.start.line,
                      .column = error.start.column,
                      .end_line = error.end.line,
                      .end_column = error.end.column,
                      .kind = FindingKind::syntax,
                      .decision = Decision::refused,
                      .rule = fault.rule,
                      .message = error.message,
                      .help = std::string(fault.help)}};
}

bool was_scanned(const FileReport& report) {
  return report.findings.empty() || report.findings.front().kind != FindingKind::syntax;
}

bool refuses_nothing(const Policy& policy, Language language) {
  constexpr std::array kEffects{Effect::file_read, Effect::file_write, Effect::file_inspect,
                                Effect::process,   Effect::network,    Effect::environment,
                                Effect::native,    Effect::deserialize};
  return !policy.restricts(language) &&
         std::ranges::none_of(kEffects, [&](Effect effect) { return policy.denies(effect); });
}

FileReport check_source(const std::string& path, std::string_view bytes, Language language,
                        const Policy& policy, const CheckContext& context) {
  const std::string& named = context.dialect.empty() ? path : context.dialect;
  const FrontEnd& front_end = front_end_for(language, named);
  FileReport report =
      check_with(path, bytes, front_end, policy, context, [&](const SourceText& source) {
        CheckContext with_requests = context;
        with_requests.finds_requests = policy.network() != nullptr;
        FoundFacts found = front_end.find_facts(source, named, with_requests);
        auto* facts = std::get_if<Facts>(&found);
        if (facts != nullptr && only_declares_types(path)) facts->mark_all({.type_checking = true});
        return found;
      });
  if (context.purpose == Purpose::lint && may_have_suppressions(report.text) &&
      was_scanned(report)) {
    Suppressor suppressor(report);
    suppressor.read(0, SourceText(report.text), front_end.find_layout(report.text));
    suppressor.apply();
  }
  return report;
}

FileReport check_with(std::string path, std::string_view bytes, const FrontEnd& front_end,
                      const Policy& policy, const CheckContext& context,
                      const FactFinder& find_facts) {
  FileReport report{.path = std::move(path), .language = front_end.language};
  const Decoded decoded =
      context.is_text ? front_end.decode_text(bytes) : front_end.decode_file(bytes);
  if (const auto* error = std::get_if<SourceError>(&decoded)) {
    report_fault(report, *error);
  } else {
    check_text(report, std::get<SourceText>(decoded), policy, context, find_facts);
  }
  return report;
}

}  // namespace importgate
