#include "lint/policy_loader.h"

#include <algorithm>

#include "analyzer/check.h"
#include "analyzer/languages/ecosystem.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/policy/entry.h"
#include "analyzer/words.h"
#include "lint/output.h"
#include "lint/read_file.h"

namespace importgate::lint {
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

bool is_entry(Language language, List list, const std::string& text) {
  try {
    parse_entry(language, list, text);
    return true;
  } catch (const PolicyError&) {
    return false;
  }
}

}  // namespace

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

Language choose_language(std::optional<NamedLanguage> option, std::string_view path) {
  return option ? option->language : language_of(path).value_or(Language::python);
}

std::string choose_dialect(std::optional<NamedLanguage> option, std::string_view path) {
  const bool is_dialect =
      option && option->extension != ecosystem_of(option->language).script_extension;
  return is_dialect && !is_one_of(extension_of(path), ".ts .mts .cts .tsx")
             ? std::string(option->extension)
             : "";
}

Policy load_chosen_policy(const PolicyOptions& options, Language language) {
  return PolicyLoader(options).with_flags(language, {language});
}

Policy PolicyLoader::with_flags(Language language, const std::set<Language>& checked) {
  const auto entries = [&](List list, const std::vector<std::string>& lists) {
    std::vector<std::string> kept = split_lists(lists);
    std::erase_if(kept, [&](const std::string& text) {
      const auto accepts = [&](Language each) { return is_entry(each, list, text); };
      return checked.size() > 1 && !accepts(language) && std::ranges::any_of(checked, accepts);
    });
    return kept;
  };
  Policy policy =
      load({entries(List::allow, options_.allow), entries(List::deny, options_.deny), language});
  if (!options_.deny.empty() && policy.mode(language) == Mode::none) {
    print_error("warning: --deny has no effect, since the policy's mode is `none`");
  }
  return policy;
}

Policy PolicyLoader::load(const PolicyFlags& flags) {
  // A pipe can be read only once.
  const auto read = [this](const std::string& path) {
    if (!files_.contains(path)) files_.emplace(path, read_policy_file(path));
    return files_.at(path);
  };
  const std::string name = options_.policy.value_or("standard");
  Settings settings = load_settings(name, read, flags, folder_of_);
  for (const Language language : kLanguages) {
    if (!above_) break;
    Layer& locked = settings.lists(language).locked;
    for (const Entry& lock : above_->settings().lists(language).locked) {
      if (std::ranges::count(locked, lock.canonical, &Entry::canonical) == 0)
        locked.push_back(lock);
    }
  }
  return make_policy(name, std::move(settings));
}

}  // namespace importgate::lint
