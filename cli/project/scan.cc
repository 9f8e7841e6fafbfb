#include "cli/project/scan.h"

#include "analyzer/check.h"
#include "cli/project/local_modules.h"
#include "cli/project/source_files.h"
#include "cli/read_file.h"

namespace importgate::cli {
namespace {

FileReport unreadable(const std::string& path, const std::string& cause) {
  const Finding finding{.kind = FindingKind::syntax,
                        .decision = Decision::refused,
                        .rule = "unreadable",
                        .message = cause,
                        .help = "make it readable, or list it under `exclude` in the policy"};
  return {.path = path, .verdict = Verdict::invalid, .findings = {finding}};
}

FileReport scan_file(const SourceFile& file, const ProjectPolicy& policy, LocalModules& modules) {
  if (!file.error.empty()) return unreadable(file.path, file.error);
  if (file.location.empty()) {
    return check_source("<stdin>", read_script("-"), Language::python, policy.base());
  }
  try {
    return check_source(file.path, read_script(file.path), Language::python,
                        policy.for_file(file.location), modules.context_for(file.location));
  } catch (const ReadError& error) {
    return unreadable(file.path, error.what());
  }
}

}  // namespace

Report scan_paths(const std::vector<std::string>& paths, const ProjectPolicy& policy) {
  const std::vector<SourceFile> files = find_source_files(paths, policy);
  LocalModules modules(files);
  Report report{.policy_name = policy.base().name()};
  for (const SourceFile& file : files) {
    FileReport& scanned = report.files.emplace_back(scan_file(file, policy, modules));
    // Only a refusal is shown with its line, so a large tree need not stay in memory.
    if (scanned.verdict == Verdict::allowed) std::string().swap(scanned.text);
  }
  return report;
}

}  // namespace importgate::cli
