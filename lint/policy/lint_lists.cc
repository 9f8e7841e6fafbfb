#include <algorithm>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/spelling.h"
#include "lint/policy/problem.h"

namespace importgate::lint {
namespace {

using Contender = Matcher::Contender;

bool is_group(const Entry& entry) {
  return entry.kind == Entry::Kind::everything || entry.kind == Entry::Kind::standard_library;
}

// The entries of one language, each judged among the layers up to its own.
class ListLinter {
 public:
  ListLinter(const ChosenPolicy& chosen, Language language, Problems& problems)
      : settings_(chosen.settings),
        policy_(chosen.policy),
        language_(language),
        mode_(chosen.policy.mode(language)),
        problems_(problems) {}

  void lint() {
    const LanguageLists& lists = settings_.lists(language_);
    std::vector<Layer> layers;
    for (const Layer& layer : lists.layers) {
      layers.push_back(layer);
      lint_last_layer(layers);
    }
    for (std::size_t i = 0; i < settings_.overrides.size(); ++i) {
      mode_ = make_policy("", with_overrides(settings_, {i})).mode(language_);
      layers.push_back(settings_.overrides[i].entries(language_));
      lint_last_layer(layers);
      layers.pop_back();
    }
    mode_ = policy_.mode(language_);
    layers.push_back(lists.flags);
    lint_last_layer(layers);
  }

 private:
  void report(bool is_error, std::string rule, const Entry& entry, const std::string& what) {
    problems_.push_back(
        {.is_error = is_error,
         .rule = std::move(rule),
         .place = entry.place,
         .message = std::string(name_of(entry.list)) + " " + backticked(entry.written) + " " + what,
         .language = language_});
  }

  void lint_last_layer(const std::vector<Layer>& layers) {
    const Matcher matcher(language_, layers);
    std::map<std::pair<List, std::string>, const Entry*> firsts;
    for (const Entry& entry : layers.back())
      firsts.emplace(std::pair(entry.list, entry.canonical), &entry);
    for (const Entry& entry : layers.back()) {
      const Entry* first = firsts.at({entry.list, entry.canonical});
      const auto denial = firsts.find({List::deny, entry.canonical});
      if (first != &entry) {
        report(false, "duplicate", entry, "repeats " + describe(*first));
      } else if (entry.list == List::allow && denial != firsts.end()) {
        report(true, "contradiction", entry,
               "never applies, since " + describe(*denial->second) + " wins the tie");
      } else if (const Match match = policy_.match(language_, entry.canonical);
                 entry.list == List::allow && entry.kind == Entry::Kind::name && match.is_locked) {
        report(true, "contradiction", entry,
               "never applies, since " + backticked(match.entry.value_or("")) + " is locked");
      } else if (mode_ == Mode::none) {
        if (entry.kind != Entry::Kind::everything || entry.list == List::deny) {
          report(entry.list == List::deny, "dead", entry,
                 "has no effect, since the mode is `none`");
        }
      } else if (entry.kind == Entry::Kind::name) {
        lint_name(entry, matcher, layers);
      } else {
        lint_wildcard(entry, layers);
      }
    }
  }

  void lint_wildcard(const Entry& entry, const std::vector<Layer>& layers) {
    if (!entry.pattern || entry.canonical.starts_with('@')) return;
    // A pattern is tried on whole components, and a dotted name has no `/`.
    const std::vector<std::string> examples = entry.pattern->examples();
    const bool foreign = separator_of(language_) == '.' && !examples.empty() &&
                         std::ranges::all_of(examples, [](const std::string& example) {
                           return example.find_first_of("-/ ") != std::string::npos;
                         });
    if (foreign && entry.canonical.find('|') == std::string::npos &&
        entry.canonical.find('[') == std::string::npos) {
      report(false, "dead", entry,
             "matches text such as " + backticked(examples.front()) +
                 ", which is not a module's name");
    }
    const Entry* earlier = nullptr;
    for (std::size_t i = 0; i + 1 < layers.size(); ++i) {
      for (const Entry& other : layers[i]) {
        if (other.list != entry.list) earlier = nullptr;
        if (other.list == entry.list && other.canonical == entry.canonical) earlier = &other;
      }
    }
    if (earlier != nullptr && settings_.overrides.empty())
      report(false, "duplicate", entry, "repeats " + describe(*earlier));
  }

  void lint_name(const Entry& entry, const Matcher& matcher, const std::vector<Layer>& layers) {
    const std::string& name = entry.canonical;
    const bool allows = entry.list == List::allow;
    if (is_always_allowed(language_, name)) {
      if (!allows)
        report(true, "dead", entry,
               "has no effect, since " + backticked(first_component(language_, name)) +
                   " is always allowed");
      return;
    }
    std::vector<Contender> others = matcher.contenders(name);
    std::erase_if(others, [&](const Contender& other) {
      return other.layer + 1 == layers.size() && other.entry->canonical == name &&
             other.twin.empty();
    });
    if (!allows && report_surviving_parts(entry, matcher, layers)) return;
    if (is_opposed_elsewhere(entry)) return;
    if (others.empty()) {
      if (allows && mode_ == Mode::denylist)
        report(false, "dead", entry,
               "has no effect: the mode is `denylist`, and " + who_denies(name));
      return;
    }
    // A denial by name also stops a local module, a built-in function and a star import's member.
    const Entry& next = *others.front().entry;
    if (next.list != entry.list || (!allows && (is_group(next) || name.starts_with("builtins."))))
      return;
    if (next.canonical == name) {
      report(false, "duplicate", entry, "repeats " + describe(next));
    } else {
      report(false, "dead", entry, "adds nothing to " + describe(next));
    }
  }

  std::string who_denies(const std::string& name) const {
    for (const Language other : kLanguages) {
      if (other == language_ || !policy_.denies_by_name(other, name)) continue;
      const std::string table(ecosystem_of(other).policy_table);
      return "only the list for " + std::string(ecosystem_of(other).title) +
             " denies it; write it under `" + table + (table.empty() ? "" : ".") + "allow`";
    }
    return "nothing denies it";
  }

  // Whether an override could make it matter after all.
  bool is_opposed_elsewhere(const Entry& entry) {
    if (std::ranges::any_of(settings_.overrides, [&](const Override& item) {
          return entry.list == List::allow &&
                 (item.mode == Mode::allowlist || item.javascript_mode == Mode::allowlist);
        })) {
      return true;
    }
    if (!in_overrides_) {
      std::vector<Layer> layers;
      layers.reserve(settings_.overrides.size());
      for (const Override& item : settings_.overrides) layers.push_back(item.entries(language_));
      in_overrides_.emplace(language_, layers);
    }
    return std::ranges::any_of(
        in_overrides_->contenders(entry.canonical),
        [&](const Contender& other) { return other.entry->list != entry.list; });
  }

  // The longest match wins, so a denial leaves the parts that earlier layers allow.
  bool report_surviving_parts(const Entry& denial, const Matcher& matcher,
                              const std::vector<Layer>& layers) {
    if (!matcher.reaches_below(List::allow, denial.canonical)) return false;
    const std::string stem = denial.canonical + separator_of(language_);
    std::vector<const Entry*> parts;
    for (std::size_t i = 0; i + 1 < layers.size(); ++i) {
      for (const Entry& part : layers[i]) {
        if (part.list == List::allow && part.canonical.starts_with(stem) &&
            matcher.decide(part.canonical)->list == List::allow)
          parts.push_back(&part);
      }
    }
    if (parts.empty()) return false;
    report(false, "partial-denial", denial,
           "loses to the longer " + describe(*parts.front()) +
               (parts.size() == 1 ? "" : " and " + std::to_string(parts.size() - 1) + " more") +
               "; deny each by name to be rid of it");
    return true;
  }

  const Settings& settings_;
  const Policy& policy_;
  Language language_;
  Mode mode_;
  Problems& problems_;
  std::optional<Matcher> in_overrides_;
};

bool has_entry(const std::vector<Layer>& layers, const Entry& wanted) {
  return std::ranges::any_of(layers, [&](const Layer& layer) {
    return std::ranges::any_of(layer, [&](const Entry& entry) {
      return entry.list == wanted.list && entry.canonical == wanted.canonical;
    });
  });
}

// Whether some refusal could show it. `policies` has the policy alone and with each override.
bool can_be_shown(const Reason& reason, const Settings& settings,
                  const std::vector<Policy>& policies) {
  for (const Language language : kLanguages) {
    std::optional<Entry> key = try_entry(language, List::allow, reason.key);
    if (!key) continue;
    key->list = List::deny;
    std::vector<Layer> layers = all_layers(settings.lists(language));
    layers.push_back(settings.lists(language).locked);
    for (const Override& item : settings.overrides) layers.push_back(item.entries(language));
    if (has_entry(layers, *key)) return true;
    // An allowlist refuses any Python name in another language, where nobody would write it.
    const bool foreign = !ecosystem_of(language).policy_table.empty() &&
                         is_plain_name(Language::python, key->canonical) &&
                         !is_standard_module(language, key->canonical);
    if (key->kind != Entry::Kind::name || foreign) continue;
    if (std::ranges::any_of(policies, [&](const Policy& policy) {
          return !policy.match(language, key->canonical).allowed ||
                 policy.denies_part_of(language, key->canonical);
        })) {
      return true;
    }
  }
  return false;
}

void lint_reasons(const ChosenPolicy& chosen, Problems& problems) {
  const Settings& settings = chosen.settings;
  std::vector<Policy> policies{chosen.policy};
  for (std::size_t i = 0; i < settings.overrides.size(); ++i)
    policies.push_back(make_policy("", with_overrides(settings, {i})));
  std::map<std::pair<std::string, std::string>, const Reason*> seen;
  for (const Reason& reason : settings.written_reasons) {
    std::optional<Entry> key = try_entry(Language::javascript, List::allow, reason.key);
    const auto [first, is_new] =
        seen.emplace(std::pair(reason.place.file, key ? key->canonical : reason.key), &reason);
    const std::string subject = "the reason for " + backticked(reason.key);
    if (!is_new) {
      problems.push_back({false, "duplicate", reason.place,
                          subject + " replaces that for " + backticked(first->second->key)});
    } else if (reason.place.file == chosen.name && !can_be_shown(reason, settings, policies)) {
      problems.push_back(
          {false, "dead", reason.place,
           subject +
               " is never shown, since nothing refuses it; a reason denies nothing by itself"});
    }
  }
}

void lint_paths(const std::vector<PathPattern>& paths, const Place& place, Problems& problems) {
  std::set<std::string> seen;
  for (const PathPattern& path : paths) {
    if (!seen.insert(path.written()).second)
      problems.push_back({false, "duplicate", place,
                          "the path " + backticked(path.written()) + " is listed twice"});
  }
}

}  // namespace

void lint_lists(const ChosenPolicy& chosen, Problems& problems) {
  const Settings& settings = chosen.settings;
  for (const Language language : kLanguages) ListLinter(chosen, language, problems).lint();
  lint_reasons(chosen, problems);
  if (!settings.exclude.empty())
    lint_paths(settings.exclude, settings.places.at("exclude"), problems);
  for (std::size_t i = 0; i < settings.overrides.size(); ++i) {
    const Override& item = settings.overrides[i];
    lint_paths(item.paths, item.place, problems);
    if (item.python.empty() && item.javascript.empty() && !item.has_settings())
      problems.push_back({false, "dead", item.place, "this override has no entries"});
    if (item.indirect != true) continue;
    const Policy policy = make_policy("", with_overrides(settings, {i}));
    if (std::ranges::all_of(kLanguages,
                            [&](Language each) { return policy.denied_entries(each).empty(); })) {
      problems.push_back({false, "dead", item.place,
                          "`indirect` has no effect, since no entry denies a name here"});
    }
  }
}

}  // namespace importgate::lint
