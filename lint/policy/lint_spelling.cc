#include <algorithm>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/packages.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/policy/standard_modules.h"
#include "lint/policy/problem.h"

namespace importgate::lint {
namespace {

// Shorter names are one slip from too many real ones.
constexpr std::size_t kShortestTypo = 4;

struct Slip {
  enum class Kind { letter_case, typo };
  Kind kind;
  std::string meant;
};

std::optional<Slip> find_slip(std::string_view word, const std::vector<std::string_view>& known) {
  if (std::ranges::count(known, word) != 0) return std::nullopt;
  const std::string lower = folded(word);
  for (const std::string_view name : known) {
    if (name.size() == word.size() && folded(name) == lower)
      return Slip{Slip::Kind::letter_case, std::string(name)};
  }
  if (word.size() < kShortestTypo || word.starts_with('_')) return std::nullopt;
  for (const std::string_view name : known) {
    // `httplib2`, `ujson` and `asgiref` are named after other modules on purpose.
    const bool namesake = word.substr(1) == name || word == "asgiref" ||
                          (word.starts_with(name) && word.back() >= '0' && word.back() <= '9');
    if (name.size() >= kShortestTypo && !name.starts_with('_') && !namesake &&
        is_one_slip_from(word, name))
      return Slip{Slip::Kind::typo, std::string(name)};
  }
  return std::nullopt;
}

// In the first component, or in a member of a module whose members are known.
std::optional<Slip> find_slip(Language language, const std::string& name,
                              const std::vector<std::string_view>& modules) {
  for (Prefixes prefixes(language, name); prefixes.next();) {
    const std::string_view owner = parent_of(language, prefixes.prefix());
    const std::vector<std::string_view> known =
        owner.empty() ? modules : sibling_members(language, prefixes.prefix());
    if (std::optional<Slip> slip = find_slip(prefixes.component(), known)) {
      slip->meant = name.substr(0, prefixes.prefix().size() - prefixes.component().size()) +
                    slip->meant + name.substr(prefixes.prefix().size());
      return slip;
    }
  }
  return std::nullopt;
}

bool is_standard_elsewhere(Language language, std::string_view name) {
  return std::ranges::any_of(kLanguages, [&](Language other) {
    return other != language && is_standard_module(other, name);
  });
}

class SpellingLinter {
 public:
  SpellingLinter(Language language, Problems& problems) : language_(language), problems_(problems) {
    std::ranges::copy(standard_modules(language), std::back_inserter(modules_));
    if (ecosystem_of(language).has_distribution_names)
      std::ranges::copy(well_known_modules(), std::back_inserter(modules_));
  }

  void lint(const Layer& layer) {
    for (const Entry& entry : layer) lint(entry, std::string(name_of(entry.list)) + " ", true);
  }

  void lint(const Entry& entry, const std::string& subject, bool decides) {
    // A framework's alias, such as SvelteKit's `$lib`, is no slip.
    if (entry.kind != Entry::Kind::name || entry.canonical.starts_with('$')) return;
    const std::string& name = entry.canonical;
    const auto report = [&](bool is_error, std::string_view rule, const std::string& what) {
      problems_.push_back({.is_error = is_error && decides,
                           .rule = std::string(rule),
                           .place = entry.place,
                           .message = subject + backticked(entry.written) + what,
                           .language = language_});
    };
    const std::string_view root = first_component(language_, name);
    const std::string_view package = module_of_package(name) ? std::string_view(name) : root;
    if (ecosystem_of(language_).has_distribution_names &&
        (module_of_package(package) || (decides && name.find('-') != std::string::npos))) {
      report(true, "package-name",
             " covers nothing that the package installs; " + advice_for_package(package));
    } else if (const std::optional<Slip> slip = find_slip(language_, name, modules_)) {
      // An allowed `Queue` may be meant, for Python 2. A denied one protects nothing.
      const bool is_case = slip->kind == Slip::Kind::letter_case;
      report(is_case && entry.list == List::deny, is_case ? "letter-case" : "typo",
             " does not cover " + backticked(slip->meant) + "; did you mean that?");
    }
  }

 private:
  Language language_;
  Problems& problems_;
  std::vector<std::string_view> modules_;
};

}  // namespace

void lint_spelling(const ChosenPolicy& chosen, Problems& problems) {
  for (const Language language : kLanguages) {
    SpellingLinter linter(language, problems);
    for (const Layer& layer : all_layers(chosen.settings.lists(language))) linter.lint(layer);
    linter.lint(chosen.settings.lists(language).locked);
    for (const Override& item : chosen.settings.overrides) linter.lint(item.entries(language));
    if (!ecosystem_of(language).policy_table.empty()) continue;
    for (const Reason& reason : chosen.settings.written_reasons) {
      std::optional<Entry> key = try_entry(language, List::allow, reason.key);
      if (!key || is_standard_elsewhere(language, key->canonical)) continue;
      key->place = reason.place;
      linter.lint(*key, "the reason for ", false);
    }
  }
}

}  // namespace importgate::lint
