#include "cli/project/scan.h"

#include "analyzer/check.h"
#include "cli/project/local_modules.h"
#include "cli/project/source_files.h"
#include "cli/read_file.h"

namespace importgate::cli {
namespace {

FileReport unreadable(const SourceFile& file, const std::string& cause) {
  const Finding finding{.kind = FindingKind::syntax,
                        .decision = Decision::refused,
                        .rule = "unreadable",
                        .message = cause,
                        .help = "make it readable, or list it under `exclude` in the policy"};
  return {.path = file.path,
          .language = file.language,
          .verdict = Verdict::invalid,
          .findings = {finding}};
}

FileReport scan_file(const SourceFile& file, const ProjectPolicy& policy, LocalModules& modules) {
  if (!file.error.empty()) return unreadable(file, file.error);
  if (file.location.empty()) {
    return check_source("<stdin>", read_script("-"), file.language,
                        policy.for_file({}, file.language));
  }
  try {
    return check_source(file.path, read_script(file.path), file.language,
                        policy.for_file(file.location, file.language), modules.context_for(file));
  } catch (const ReadError& error) {
    return unreadable(file, error.what());
  }
}

}  // namespace

Report scan_paths(const std::vector<std::string>& paths, std::optional<Language> language,
                  ProjectPolicy policy) {
  const std::vector<SourceFile> files = find_source_files(paths, language, policy);
  std::set<Language> languages;
  for (const SourceFile& file : files) languages.insert(file.language);
  policy.apply_flags(languages);
  LocalModules modules(files);
  Report report{.policy_name = policy.name()};
  for (const SourceFile& file : files) {
    FileReport& scanned = report.files.emplace_back(scan_file(file, policy, modules));
    // Only a refusal is shown with its line, so a large tree need not stay in memory.
    if (scanned.verdict == Verdict::allowed) std::string().swap(scanned.text);
  }
  return report;
}

}  // namespace importgate::cli
