#include "analyzer/policy/policy.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/settings.h"

namespace importgate {
namespace {

namespace json = boost::json;

auto& lists_in(auto& settings, Language language) {
  switch (language) {
    case Language::python:
      return settings.python;
    case Language::javascript:
      return settings.javascript;
  }
  unknown_enumerator();
}

bool any_covers(const std::vector<PathPattern>& patterns, std::string_view path) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const PathPattern& pattern) { return pattern.covers(path); });
}

// The reason for the name's longest prefix, or else for the entry that refused the name.
std::string reason_for(const LanguageLists& lists, Language language, std::string_view name,
                       const Entry* entry) {
  auto best = entry != nullptr ? lists.reasons.find(entry->canonical) : lists.reasons.end();
  for (Prefixes prefixes(language, name); prefixes.next();) {
    const auto found = lists.reasons.lower_bound(prefixes.prefix());
    if (found == lists.reasons.end() || !found->first.starts_with(prefixes.prefix())) break;
    if (found->first == prefixes.prefix()) best = found;
  }
  return best == lists.reasons.end() ? std::string() : best->second;
}

json::array strings_json(const std::set<std::string_view>& strings) {
  json::array array;
  for (const std::string_view text : strings) array.emplace_back(text);
  return array;
}

json::array paths_json(const std::vector<PathPattern>& patterns) {
  std::set<std::string_view> globs;
  for (const PathPattern& pattern : patterns) globs.insert(pattern.written());
  return strings_json(globs);
}

json::object layer_json(const Layer& layer) {
  std::set<std::string_view> allow;
  std::set<std::string_view> deny;
  for (const Entry& entry : layer)
    (entry.list == List::allow ? allow : deny).insert(entry.canonical);
  json::object object;
  object["allow"] = strings_json(allow);
  object["deny"] = strings_json(deny);
  return object;
}

json::object language_json(Mode mode, const LanguageLists& lists) {
  json::array layers;
  for (const Layer& layer : all_layers(lists)) {
    if (!layer.empty()) layers.emplace_back(layer_json(layer));
  }
  json::object object;
  object["mode"] = name_of(mode);
  object["layers"] = std::move(layers);
  return object;
}

}  // namespace

LanguageLists& Settings::lists(Language language) {
  return lists_in(*this, language);
}

const LanguageLists& Settings::lists(Language language) const {
  return lists_in(*this, language);
}

std::optional<Mode> Settings::own_mode(Language language) const {
  switch (language) {
    case Language::python:
      return mode;
    case Language::javascript:
      return javascript_mode;
  }
  unknown_enumerator();
}

bool takes_overrides(Language language) {
  return ecosystem_of(language).policy_table.empty();
}

std::string mode_key(Language language) {
  const std::string table(ecosystem_of(language).policy_table);
  return table.empty() ? "mode" : table + ".mode";
}

std::string mode_key_in_force(const Settings& settings, Language language) {
  return settings.own_mode(language) ? mode_key(language) : "mode";
}

std::vector<Layer> all_layers(const LanguageLists& lists) {
  std::vector<Layer> layers = lists.layers;
  layers.push_back(lists.flags);
  return layers;
}

std::vector<std::size_t> overrides_for(const Settings& settings, std::string_view path) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < settings.overrides.size(); ++i) {
    if (any_covers(settings.overrides[i].paths, path)) indices.push_back(i);
  }
  return indices;
}

Settings with_overrides(Settings settings, const std::vector<std::size_t>& indices) {
  for (const std::size_t i : indices) {
    settings.python.layers.push_back(std::move(settings.overrides.at(i).entries));
  }
  settings.overrides.clear();
  return settings;
}

struct Policy::Data {
  Data(std::string policy_name, Settings merged)
      : name(std::move(policy_name)), settings(std::move(merged)) {
    matchers.reserve(kLanguages.size());
    for (const Language language : kLanguages) {
      matchers.emplace_back(language, all_layers(settings.lists(language)));
    }
  }

  const Matcher& matcher(Language language) const {
    return matchers[static_cast<std::size_t>(language)];
  }

  std::string name;
  Settings settings;
  std::vector<Matcher> matchers;  // by language
};

Policy make_policy(std::string name, Settings settings) {
  return Policy(std::make_shared<const Policy::Data>(std::move(name), std::move(settings)));
}

Policy::Policy(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

const std::string& Policy::name() const {
  return data_->name;
}

Mode Policy::mode(Language language) const {
  return data_->settings.own_mode(language).value_or(data_->settings.mode);
}

Handling Policy::computed() const {
  return data_->settings.computed;
}

Handling Policy::exec() const {
  return data_->settings.exec;
}

bool Policy::denies(Effect effect) const {
  return data_->settings.denied_effects.contains(effect);
}

bool Policy::ignores_type_checking_blocks() const {
  return data_->settings.ignores_type_checking_blocks;
}

bool Policy::guard() const {
  return data_->settings.guard && data_->settings.mode != Mode::none;
}

bool Policy::shell() const {
  return data_->settings.shell;
}

Match Policy::match(Language language, std::string_view name) const {
  name = without_scheme(language, name);
  if (mode(language) == Mode::none || is_always_allowed(language, name)) {
    return {.allowed = true};
  }
  const Entry* entry = data_->matcher(language).decide(name);
  Match result{.allowed = mode(language) == Mode::denylist};
  if (entry != nullptr) result = {.allowed = entry->list == List::allow, .entry = entry->written};
  if (!result.allowed) {
    result.reason = reason_for(data_->settings.lists(language), language, name, entry);
  }
  return result;
}

bool Policy::allows_part_of(Language language, std::string_view name) const {
  return mode(language) != Mode::none &&
         data_->matcher(language).reaches_below(List::allow, without_scheme(language, name));
}

bool Policy::denies_part_of(Language language, std::string_view name) const {
  return mode(language) != Mode::none &&
         data_->matcher(language).reaches_below(List::deny, without_scheme(language, name));
}

bool Policy::denies_by_name(Language language, std::string_view name) const {
  if (mode(language) == Mode::none) return false;
  const Entry* entry = data_->matcher(language).decide(without_scheme(language, name),
                                                       Matcher::GroupDenials::ignore);
  return entry != nullptr && entry->list == List::deny;
}

std::vector<std::string> Policy::allowed_entries(Language language) const {
  return data_->matcher(language).entries_in_force(List::allow);
}

std::vector<std::string> Policy::denied_entries(Language language) const {
  return data_->matcher(language).entries_in_force(List::deny);
}

std::string_view name_of(Mode mode) {
  return kModeNames.at(static_cast<std::size_t>(mode));
}

bool Policy::excludes(std::string_view path) const {
  return any_covers(data_->settings.exclude, path);
}

Policy Policy::for_path(std::string_view path) const {
  const std::vector<std::size_t> indices = overrides_for(data_->settings, path);
  return indices.empty() ? *this : make_policy(name(), with_overrides(data_->settings, indices));
}

const NetworkGrants* Policy::network() const {
  return data_->settings.network ? &*data_->settings.network : nullptr;
}

json::object Policy::to_json() const {
  const Settings& settings = data_->settings;
  std::set<std::string_view> effects;
  for (const Effect effect : settings.denied_effects) effects.insert(name_of(effect));
  json::array overrides;
  for (const Override& item : settings.overrides) {
    json::object object = layer_json(item.entries);
    object["paths"] = paths_json(item.paths);
    overrides.emplace_back(std::move(object));
  }

  json::object object;
  object["version"] = 1;
  static_assert(
      kLanguages.size() == 2,
      "add a language only for policies that set its keys, so that the others keep their digests");
  object["python"] = language_json(mode(Language::python), settings.python);
  object["javascript"] = language_json(mode(Language::javascript), settings.javascript);
  object["computed"] = kHandlingNames.at(static_cast<std::size_t>(computed()));
  object["exec"] = kHandlingNames.at(static_cast<std::size_t>(exec()));
  object["deny_effects"] = strings_json(effects);
  object["type_checking"] = ignores_type_checking_blocks() ? "ignore" : "check";
  object["guard"] = guard();
  object["shell"] = shell();
  object["exclude"] = paths_json(settings.exclude);
  object["overrides"] = std::move(overrides);
  // A policy without the table keeps the digest that it had in the first release.
  if (settings.network) object["network"] = settings.network->to_json();
  return object;
}

}  // namespace importgate
