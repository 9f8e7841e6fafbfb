#include "lint/policy/survey.h"

#include <set>

#include "analyzer/policy/module_name.h"
#include "analyzer/python/module_table.h"
#include "analyzer/words.h"
#include "lint/policy/chosen.h"
#include "lint/project/scan.h"

namespace importgate::lint {
namespace {

// Lets a module be imported, so that the next scan names each use of it.
constexpr std::string_view kHarmlessMember = ".__name__";

// Unrelated distributions share each of these names.
constexpr std::string_view kNamespaces =
    "airflow.providers azure azure.ai azure.mgmt azure.storage backports google google.ai "
    "google.cloud jaraco opentelemetry.exporter opentelemetry.instrumentation ruamel sphinxcontrib "
    "zope";

// A package is allowed whole, and so is a module of the standard library. Only `os` holds so much
// that just the members in use are allowed.
class Allowlist {
 public:
  // Whether the list grew.
  bool learn(Language language, const Finding& finding) {
    const bool escapes = finding.rule == Rule::module_escape;
    if (!finding.name || (finding.rule != Rule::not_allowlisted && !escapes)) return false;
    const std::string& name = *finding.name;
    const std::string entry = entry_for(language, name, escapes);
    if (!is_plain_name(language, entry)) return false;
    if (name.starts_with(entry) && entry.ends_with(kHarmlessMember) && used_.insert(entry).second) {
      names_[language].insert(entry);
      return true;
    }
    if (names_[language].insert(entry).second) return true;
    // The member did not do: an earlier scan had it, and the module is still refused.
    return entry == name + std::string(kHarmlessMember) && scanned_with_.contains(entry) &&
           names_[language].insert(name).second;
  }

  Settings settings_to_scan_with() {
    scanned_with_ = names_[Language::python];
    Settings settings = load_settings("lint");
    settings.mode = Mode::allowlist;
    for (const auto& [language, names] : names_) {
      Layer& layer = settings.lists(language).layers.emplace_back();
      for (const std::string& name : names) {
        if (is_needed(language, name)) layer.push_back(parse_entry(language, List::allow, name));
      }
    }
    return settings;
  }

 private:
  std::string entry_for(Language language, std::string_view name, bool escapes) const {
    const std::string_view root = first_component(language, name);
    switch (language) {
      case Language::python:
        return root == "os" ? os_entry_for(name, escapes) : python_entry_for(name);
      case Language::javascript:
        break;
    }
    return std::string(root);
  }

  static std::string python_entry_for(std::string_view name) {
    const bool is_standard =
        is_standard_module(Language::python, first_component(Language::python, name));
    std::string_view entry;
    for (Prefixes prefixes(Language::python, name); prefixes.next();) {
      const bool goes_deeper = is_standard ? python::is_inspected_module(prefixes.prefix())
                                           : is_one_of(entry, kNamespaces);
      if (!entry.empty() && !goes_deeper) break;
      entry = prefixes.prefix();
    }
    return std::string(entry);
  }

  std::string os_entry_for(std::string_view name, bool escapes) const {
    const Language language = Language::python;
    for (Prefixes prefixes(language, name); prefixes.next();) {
      const std::string_view prefix = prefixes.prefix();
      const bool harmless =
          standard_.match(language, prefix).allowed && !standard_.denies_part_of(language, prefix);
      const bool member = prefixes.depth() > 1 && !python::is_inspected_module(prefix);
      if (harmless || member) return std::string(prefix);
    }
    return std::string(name).append(escapes ? "" : kHarmlessMember);
  }

  bool is_needed(Language language, const std::string& name) const {
    const std::set<std::string>& names = names_.at(language);
    for (auto above = parent_of(language, name); !above.empty();
         above = parent_of(language, above)) {
      if (names.contains(std::string(above))) return false;
    }
    if (!name.ends_with(kHarmlessMember) || used_.contains(name)) return true;
    const std::string stem = std::string(parent_of(language, name)) + '.';
    auto sibling = names.lower_bound(stem);
    if (*sibling == name) ++sibling;
    return sibling == names.end() || !sibling->starts_with(stem);
  }

  Policy standard_ = load_policy("standard");
  std::map<Language, std::set<std::string>> names_;
  std::set<std::string> scanned_with_;
  // Harmless members that the code itself uses.
  std::set<std::string> used_;
};

}  // namespace

// A refused name hides its uses, so it scans until nothing new shows.
Survey survey_code(const std::vector<std::string>& paths) {
  Survey survey;
  for (Allowlist allowlist;;) {
    survey.settings = allowlist.settings_to_scan_with();
    ProjectPolicy policy(make_policy("new", survey.settings));
    survey.report = scan_paths(paths, std::nullopt, policy, {.earlier = &survey.report});
    bool grew = false;
    for (const FileReport& file : survey.report.files) {
      for (const Finding& finding : file.findings) {
        if (finding.decision == Decision::refused) grew |= allowlist.learn(file.language, finding);
      }
    }
    if (!grew) return survey;
  }
}

}  // namespace importgate::lint
