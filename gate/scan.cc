#include "gate/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "analyzer/languages/ecosystem.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/modules/resolver.h"
#include "analyzer/report/text_format.h"
#include "gate/refusal.h"

namespace importgate {
namespace {

constexpr std::size_t kMostFindings = 1000;
// A model reads the message.
constexpr std::size_t kMostExplained = 20;

// Empty for a file outside the import root.
std::string_view import_path(const Request& request, std::string_view path) {
  const std::string_view root = import_root(request.language, request.script.path);
  return path.starts_with(root) ? path.substr(root.size()) : "";
}

std::vector<const File*> sources_of(const Request& request) {
  std::vector<const File*> sources{&request.script};
  for (const File& input : request.inputs) {
    if (language_of(input.path) != request.language) continue;
    // To a JavaScript program, a TypeScript file is data.
    const Delivery delivery = delivery_of(request.language, input.path);
    if (delivery == Delivery::as_it_is ||
        delivery == delivery_of(request.language, request.script.path)) {
      sources.push_back(&input);
    }
  }
  return sources;
}

FileList files_in(const Request& request) {
  const Ecosystem& ecosystem = ecosystem_of(request.language);
  FileList files;
  for (const File* source : sources_of(request)) {
    std::string path(import_path(request, source->path));
    if (path.empty()) continue;
    // A source with any of the language's extensions vouches for its name.
    if (ecosystem.local_imports == LocalImports::by_name) {
      path = path.substr(0, path.rfind('.')).append(ecosystem.script_extension);
    }
    files.add_source(std::move(path));
  }
  if (ecosystem.local_imports == LocalImports::by_path) {
    for (const File& input : request.inputs) files.add_other(input.path);
  }
  return files;
}

Report scan_under(const Policy& policy, const Request& request, CheckContext context) {
  Report report{.policy_name = policy.name()};
  for (const File* source : sources_of(request)) {
    context.package = package_of(request.language, import_path(request, source->path));
    context.is_text = source == &request.script && request.script_is_text;
    add_file(report, check_source(source->path, source->bytes, request.language, policy, context));
  }
  return report;
}

}  // namespace

CheckContext context_of(const Request& request,
                        std::function<bool(std::string_view name)> is_installed) {
  return run_context(request.language, std::make_shared<const FileList>(files_in(request)),
                     std::move(is_installed));
}

void add_file(Report& report, FileReport file) {
  std::size_t count = 0;
  for (const FileReport& earlier : report.files) count += earlier.findings.size();
  // The guard and the scan of a session's modules go by the allowed names.
  std::set<std::pair<std::string, Rule>> allowed;
  bool has_refusal = false;
  std::vector<Finding> kept;
  for (Finding& finding : file.findings) {
    const bool is_news = finding.decision == Decision::refused
                             ? !std::exchange(has_refusal, true)
                             : file.verdict == Verdict::allowed &&
                                   allowed.emplace(finding.name.value_or(""), finding.rule).second;
    if (count + kept.size() < kMostFindings || is_news) kept.push_back(std::move(finding));
  }
  file.omitted_findings = file.findings.size() - kept.size();
  file.findings = std::move(kept);
  report.files.push_back(std::move(file));
}

std::string explain_refusals(const Report& report) {
  Report shown;
  std::size_t count = 0;
  bool has_more = false;
  for (const FileReport& file : report.files) {
    if (file.verdict == Verdict::allowed) continue;
    FileReport& part = shown.files.emplace_back(FileReport{.path = file.path, .text = file.text});
    has_more |= file.omitted_findings > 0;
    for (const Finding& finding : file.findings) {
      if (finding.decision == Decision::refused && ++count <= kMostExplained)
        part.findings.push_back(finding);
    }
  }
  std::string text = render_refusals(shown, Colour::off);
  if (count > kMostExplained) {
    text += fmt::format("and {}{} more", has_more ? "over " : "", count - kMostExplained);
  }
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

Report first_refusal(const std::vector<Policy>& policies,
                     const std::function<Report(const Policy&)>& scan) {
  Report first = scan(policies.at(0));
  for (std::size_t i = 1; i < policies.size() && first.verdict() == Verdict::allowed; ++i) {
    Report next = scan(policies[i]);
    if (next.verdict() != Verdict::allowed) return next;
  }
  return first;
}

Report scan_request(const Request& request, const std::vector<Policy>& policies,
                    const CheckContext& context) {
  return first_refusal(policies,
                       [&](const Policy& policy) { return scan_under(policy, request, context); });
}

std::size_t source_bytes(const Request& request) {
  std::size_t total = 0;
  for (const File* source : sources_of(request)) total += source->bytes.size();
  return total;
}

void refuse_unless_allowed(const Report& report) {
  const Verdict verdict = report.verdict();
  if (verdict == Verdict::allowed) return;
  throw Refusal(verdict == Verdict::invalid ? Refusal::Reason::invalid : Refusal::Reason::policy,
                explain_refusals(report));
}

}  // namespace importgate
