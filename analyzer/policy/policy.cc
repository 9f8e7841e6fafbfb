#include "analyzer/policy/policy.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/settings.h"

namespace importgate {
namespace {

namespace json = boost::json;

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

// As Matcher::decide. Only a path decides a path, and an entry may leave out a file's extension.
const Entry* decide(const Matcher& matcher, std::string_view name,
                    Matcher::GroupDenials groups = Matcher::GroupDenials::count) {
  const Entry* entry = matcher.decide(name, groups);
  if (!is_own_path(name)) return entry;
  const std::string_view stem = name.substr(0, name.find('.', name.rfind('/') + 2));
  const Entry* by_stem = matcher.decide(stem, groups);
  if (by_stem != nullptr && by_stem->canonical == stem &&
      (entry == nullptr || entry->canonical != name)) {
    return by_stem;
  }
  return entry != nullptr && is_own_path(entry->canonical) ? entry : nullptr;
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
  if (!lists.locked.empty()) object["locked"] = layer_json(lists.locked)["deny"];
  return object;
}

// A key that the first release lacked appears only if it is set, so that digests stay the same.
json::object override_json(const Override& item) {
  json::object object = layer_json(item.python);
  object["paths"] = paths_json(item.paths);
  if (!item.javascript.empty()) object["javascript"] = layer_json(item.javascript);
  if (item.mode) object["mode"] = name_of(*item.mode);
  if (item.javascript_mode) object["javascript_mode"] = name_of(*item.javascript_mode);
  if (item.computed) object["computed"] = name_of(*item.computed);
  if (item.exec) object["exec"] = name_of(*item.exec);
  if (item.indirect) object["indirect"] = *item.indirect;
  return object;
}

}  // namespace

struct Policy::Data {
  Data(std::string policy_name, Settings merged)
      : name(std::move(policy_name)), settings(std::move(merged)) {
    matchers.reserve(kLanguages.size());
    for (const Language language : kLanguages) {
      matchers.emplace_back(language, all_layers(settings.lists(language)));
      locks.emplace_back(language, std::vector<Layer>{settings.lists(language).locked});
    }
  }

  const Matcher& lock(Language language) const { return locks[static_cast<std::size_t>(language)]; }

  const Matcher& matcher(Language language) const {
    return matchers[static_cast<std::size_t>(language)];
  }

  std::string name;
  Settings settings;
  // By language.
  std::vector<Matcher> matchers;
  std::vector<Matcher> locks;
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

bool Policy::restricts(Language language) const {
  return mode(language) != Mode::none || !data_->settings.lists(language).locked.empty();
}

const Settings& Policy::settings() const {
  return data_->settings;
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
  return data_->settings.guard && restricts(Language::python);
}

bool Policy::shell() const {
  return data_->settings.shell;
}

Match Policy::match(Language language, std::string_view name) const {
  name = without_scheme(language, name);
  if (!restricts(language) || is_always_allowed(language, name)) return {.allowed = true};
  const Entry* entry = decide(data_->lock(language), name);
  const bool is_locked = entry != nullptr;
  if (!is_locked && mode(language) != Mode::none) entry = decide(data_->matcher(language), name);
  Match result{.allowed = mode(language) != Mode::allowlist};
  if (entry != nullptr) {
    result = {
        .allowed = entry->list == List::allow, .entry = entry->written, .is_locked = is_locked};
  }
  if (!result.allowed) {
    result.reason = reason_for(data_->settings.lists(language), language, name, entry);
  }
  return result;
}

bool Policy::allows_part_of(Language language, std::string_view name) const {
  name = without_scheme(language, name);
  return mode(language) != Mode::none && data_->lock(language).decide(name) == nullptr &&
         data_->matcher(language).reaches_below(List::allow, name);
}

bool Policy::denies_part_of(Language language, std::string_view name) const {
  name = without_scheme(language, name);
  return data_->lock(language).reaches_below(List::deny, name) ||
         (mode(language) != Mode::none && data_->matcher(language).reaches_below(List::deny, name));
}

bool Policy::denies_by_name(Language language, std::string_view name) const {
  name = without_scheme(language, name);
  const auto denies = [&](const Matcher& matcher) {
    const Entry* entry = decide(matcher, name, Matcher::GroupDenials::ignore);
    return entry != nullptr && entry->list == List::deny;
  };
  return denies(data_->lock(language)) ||
         (mode(language) != Mode::none && denies(data_->matcher(language)));
}

std::vector<std::string> Policy::allowed_entries(Language language) const {
  std::vector<std::string> entries = data_->matcher(language).entries_in_force(List::allow);
  std::erase_if(entries, [&](const std::string& entry) {
    return data_->lock(language).decide(without_scheme(language, entry)) != nullptr;
  });
  return entries;
}

std::vector<std::string> Policy::denied_entries(Language language) const {
  if (mode(language) == Mode::none && restricts(language)) {
    return data_->lock(language).entries_in_force(List::deny);
  }
  std::vector<std::string> entries;
  std::ranges::set_union(data_->matcher(language).entries_in_force(List::deny),
                         data_->lock(language).entries_in_force(List::deny),
                         std::back_inserter(entries));
  return entries;
}

std::string_view name_of(Mode mode) {
  return kModeNames.at(static_cast<std::size_t>(mode));
}

std::string_view name_of(Handling handling) {
  return kHandlingNames.at(static_cast<std::size_t>(handling));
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
  for (const Override& item : settings.overrides) overrides.emplace_back(override_json(item));

  json::object object;
  object["version"] = 1;
  static_assert(
      kLanguages.size() == 2,
      "add a language only for policies that set its keys, so that the others keep their digests");
  object["python"] = language_json(mode(Language::python), settings.python);
  object["javascript"] = language_json(mode(Language::javascript), settings.javascript);
  object["computed"] = name_of(computed());
  object["exec"] = name_of(exec());
  object["deny_effects"] = strings_json(effects);
  object["type_checking"] = ignores_type_checking_blocks() ? "ignore" : "check";
  object["guard"] = guard();
  object["shell"] = shell();
  object["exclude"] = paths_json(settings.exclude);
  object["overrides"] = std::move(overrides);
  // A policy without the table keeps the digest that it had in the first release.
  if (settings.network) object["network"] = settings.network->to_json();
  if (settings.nested) object["nested"] = true;
  return object;
}

}  // namespace importgate
