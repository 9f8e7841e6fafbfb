#include "cli/policy_options.h"

#include "analyzer/policy/load.h"
#include "cli/output.h"
#include "cli/read_file.h"

namespace importgate::cli {
namespace {

// A comma inside a pattern's brackets, as in `re:a{1,3}`, does not end the entry.
std::size_t entry_length(std::string_view list) {
  if (!list.starts_with("re:")) return std::min(list.find(','), list.size());
  char closer = '\0';
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i] == '\\') {
      ++i;
    } else if (closer != '\0') {
      if (list[i] == closer) closer = '\0';
    } else if (list[i] == '{' || list[i] == '[') {
      closer = list[i] == '{' ? '}' : ']';
    } else if (list[i] == ',') {
      return i;
    }
  }
  return list.size();
}

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  constexpr std::string_view kBetween = ", \t";
  std::vector<std::string> entries;
  for (std::string_view list : lists) {
    // An unset shell variable must not pass for a list: the loader rejects an empty entry.
    if (list.find_first_not_of(kBetween) == std::string_view::npos) entries.emplace_back();
    while (list.find_first_not_of(kBetween) != std::string_view::npos) {
      list.remove_prefix(list.find_first_not_of(kBetween));
      entries.emplace_back(list.substr(0, entry_length(list)));
      list.remove_prefix(entries.back().size());
    }
  }
  return entries;
}

std::string read_policy_file(const std::string& path) {
  try {
    return read_file(path, kMaxPolicyBytes);
  } catch (const ReadError& error) {
    throw PolicyError(error.what());
  }
}

}  // namespace

Policy load_chosen_policy(const PolicyOptions& options, Language language) {
  Policy policy = load_policy(options.policy.value_or("standard"), read_policy_file,
                              {split_lists(options.allow), split_lists(options.deny), language});
  if (!options.deny.empty() && policy.mode(language) == Mode::none) {
    print_error("warning: --deny has no effect, since the policy's mode is `none`");
  }
  return policy;
}

}  // namespace importgate::cli
