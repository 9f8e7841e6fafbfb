// Loads the policy that --policy, --allow and --deny describe.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/policy/load_settings.h"
#include "analyzer/report/language_name.h"

namespace importgate::lint {

struct PolicyOptions {
  std::optional<std::string> policy;
  // Each item is a comma-separated list.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
};

// The entries in the values of --allow or --deny.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

// A PolicyReader.
std::string read_policy_file(const std::string& path);

// The language that --language names, or else that of the path's extension, or else Python.
Language choose_language(std::optional<NamedLanguage> option, std::string_view path);

// What CheckContext's `dialect` must be for --language to hold; empty if the path will do.
std::string choose_dialect(std::optional<NamedLanguage> option, std::string_view path);

// The named policy, or else `standard`, with the flags as its last layer. No policy file is
// searched for. Throws PolicyError.
Policy load_chosen_policy(const PolicyOptions& options, Language language = Language::python);

// The same for a check of several languages, which reads each policy file once.
class PolicyLoader {
 public:
  explicit PolicyLoader(PolicyOptions options) : options_(std::move(options)) {}
  // For a nested policy, which keeps the locks of the policy above it.
  PolicyLoader(PolicyOptions options, GovernedFolder folder_of, Policy above)
      : options_(std::move(options)), folder_of_(std::move(folder_of)), above_(std::move(above)) {}

  Policy without_flags() { return load({}); }
  // Leaves out a flag's entry that is valid only in another of the `checked` languages, as
  // `fs/promises` is for Python.
  Policy with_flags(Language language, const std::set<Language>& checked);

  const PolicyOptions& options() const { return options_; }
  // The bytes of each file that was read, by its path.
  const std::map<std::string, std::string>& files() const { return files_; }

 private:
  Policy load(const PolicyFlags& flags);

  PolicyOptions options_;
  GovernedFolder folder_of_;
  std::optional<Policy> above_;
  std::map<std::string, std::string> files_;
};

}  // namespace importgate::lint
