#include "lint/project/scan.h"

#include <algorithm>
#include <iterator>

#include "lint/platform.h"
#include "lint/project/import_graph.h"
#include "lint/project/progress.h"
#include "lint/project/scan_cache.h"
#include "lint/project/stale_paths.h"
#include "lint/project/workers.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

// A scan takes about a hundred times its source's size.
constexpr std::size_t kMostBytesInScans = std::size_t{1} << 20;
constexpr std::size_t kScansBeforeHugePages = 3;

FileReport unreadable(const SourceFile& file, const std::string& cause) {
  const Finding finding{.kind = FindingKind::syntax,
                        .decision = Decision::refused,
                        .rule = Rule::unreadable,
                        .message = cause,
                        .help = "make it readable, or list it under `exclude` in the policy"};
  return {.path = file.path,
          .language = file.language,
          .verdict = Verdict::invalid,
          .findings = {finding}};
}

FileReport report_on(const SourceFile& file, ScanCache& cache, const ScanCache::Scan& scan) {
  if (!file.error.empty()) return unreadable(file, file.error);
  try {
    return cache.report_for(file, scan);
  } catch (const ReadError& error) {
    if (file.location.empty()) throw;
    return unreadable(file, error.what());
  }
}

const FileReport* settled_in(const Report* earlier, std::size_t index, const SourceFile& file) {
  if (earlier == nullptr || index >= earlier->files.size()) return nullptr;
  const FileReport& report = earlier->files[index];
  return report.path == file.path && report.verdict == Verdict::allowed ? &report : nullptr;
}

class ProjectScan {
 public:
  ProjectScan(const ProjectPolicy& policy, Project project, const ScanOptions& options)
      : policy_(policy), project_(project), options_(options) {}

  std::vector<FileReport> run(const std::vector<SourceFile>& files) {
    // By the policy's identity, in the order of their first files.
    std::map<const Settings*, std::size_t> numbers;
    std::vector<std::pair<Policy, std::vector<std::size_t>>> layers;
    for (std::size_t index = 0; index < files.size() && policy_.may_have_indirect(); ++index) {
      const Policy policy = policy_of(files[index]);
      if (!policy.settings().indirect) continue;
      const auto [number, is_new] = numbers.emplace(&policy.settings(), layers.size());
      if (is_new) layers.emplace_back(policy, std::vector<std::size_t>());
      layers[number->second].second.push_back(index);
    }
    Dependencies dependencies(layers.empty() ? 0 : files.size());
    std::vector<FileReport> reports = scan_all(files, options_.earlier, dependencies);
    if (layers.empty()) return reports;

    ImportGraph graph(files, std::move(dependencies), project_, [this](const auto& further) {
      Dependencies found(further.size());
      scan_all(further, nullptr, found);
      return found;
    });
    for (const auto& [policy, indices] : layers) {
      const auto chains = graph.chains_from(indices, policy);
      const std::vector<std::pair<std::size_t, ImportChains>> hits(chains.begin(), chains.end());
      // Scanned again, so that the findings get their lines and meet the suppression comments.
      for_each_on_all_cores(hits.size(), [&](std::size_t hit) {
        const SourceFile& file = files[hits[hit].first];
        reports[hits[hit].first] = trimmed(scan(file, read_source(file), hits[hit].second).report);
      });
    }
    return reports;
  }

 private:
  // For each file, or empty if nothing needs them.
  using Dependencies = std::vector<std::vector<Dependency>>;

  Policy policy_of(const SourceFile& file) const {
    return policy_.for_file(file.location, file.language);
  }

  FileScan scan(const SourceFile& file, std::string_view bytes, const ImportChains& chains = {}) {
    // Clearing a huge page takes longer than a small check does.
    thread_local std::size_t scans = 0;
    if (++scans == kScansBeforeHugePages) platform::prefer_huge_pages();
    const SizeBudget::Share share(budget_, bytes.size());
    return scan_source(file, bytes, policy_of(file), project_, chains);
  }

  FileReport trimmed(FileReport report) const {
    if (options_.needs_allowed_findings) return report;
    std::erase_if(report.findings,
                  [](const Finding& finding) { return finding.decision == Decision::allowed; });
    report.findings.shrink_to_fit();
    return report;
  }

  std::vector<FileReport> scan_all(const std::vector<SourceFile>& files, const Report* earlier,
                                   Dependencies& dependencies) {
    const bool needs_all = options_.needs_allowed_findings || !dependencies.empty();
    ScanCache cache(options_.use_cache, files, policy_, project_,
                    needs_all ? Findings::all : Findings::not_allowed);
    Progress progress(files.size());
    std::vector<FileReport> reports(files.size());
    for_each_on_all_cores(files.size(), [&](std::size_t index) {
      const SourceFile& file = files[index];
      if (file.language == Language::javascript && !file.location.empty()) {
        project_.resolver.read_manifests_for(file);
      }
      const FileReport* settled = settled_in(earlier, index, file);
      FileReport report =
          settled != nullptr
              ? *settled
              : report_on(file, cache, [&](std::string_view bytes) { return scan(file, bytes); });
      if (!dependencies.empty()) dependencies[index] = dependencies_in(report);
      reports[index] = trimmed(std::move(report));
      progress.advance();
    });
    cache.finish();
    return reports;
  }

  const ProjectPolicy& policy_;
  Project project_;
  const ScanOptions& options_;
  SizeBudget budget_{kMostBytesInScans};
};

}  // namespace

Report scan_paths(const std::vector<std::string>& paths, std::optional<NamedLanguage> language,
                  ProjectPolicy& policy, const ScanOptions& options) {
  policy.reach(paths);
  FilterSettings settings{policy, options.use_gitignore, options.force_exclude, options.use_cache};
  SourceFiles found = find_source_files(paths, language, settings);
  const std::vector<SourceFile>& files = found.files;
  std::set<Language> languages;
  for (const SourceFile& file : files) languages.insert(file.language);
  policy.apply_flags(languages);

  LocalModules modules(paths, files, settings);
  if (!options.files_are_modules) modules.disown(files);
  NodeResolver resolver(modules, policy);
  Report report{policy.name(), ProjectScan(policy, {modules, resolver}, options).run(files),
                std::move(found.notices), found.unscanned_sources};
  report.nested_policies = policy.policies_in_use().size() - 1;
  if (options.files_are_modules) resolver.report_on_manifests(report);
  std::ranges::move(find_stale_paths(policy, paths, files), std::back_inserter(report.notices));
  return report;
}

}  // namespace importgate::lint
