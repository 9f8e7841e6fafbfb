#include "analyzer/policy/settings.h"

#include <algorithm>

#include "analyzer/policy/load.h"
#include "analyzer/policy/module_name.h"

namespace importgate {
namespace {

auto& lists_in(auto& settings, Language language) {
  switch (language) {
    case Language::python:
      return settings.python;
    case Language::javascript:
      return settings.javascript;
  }
  unknown_enumerator();
}

}  // namespace

bool any_covers(const std::vector<PathPattern>& patterns, std::string_view path) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const PathPattern& pattern) { return pattern.covers(path); });
}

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

void Settings::add_reason(const Reason& reason) {
  // The table serves all languages, so a key need be an entry in only one of them.
  std::vector<std::string> faults;
  for (const Language language : kLanguages) {
    try {
      lists(language).reasons[parse_entry(language, List::allow, reason.key).canonical] =
          reason.text;
    } catch (const PolicyError& error) {
      faults.emplace_back(error.what());
    }
  }
  if (faults.size() == kLanguages.size()) throw PolicyError(faults.front());
  written_reasons.push_back(reason);
}

Layer& Override::entries(Language language) {
  return lists_in(*this, language);
}

const Layer& Override::entries(Language language) const {
  return lists_in(*this, language);
}

bool Override::has_settings() const {
  return mode || javascript_mode || computed || exec || indirect || !reasons.empty();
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
  bool is_exempt = false;
  for (const std::size_t i : indices) {
    Override& item = settings.overrides.at(i);
    for (const Language language : kLanguages) {
      settings.lists(language).layers.push_back(std::move(item.entries(language)));
    }
    if (item.mode) {
      settings.mode = *item.mode;
      settings.places["mode"] = item.place;
      is_exempt = item.mode == Mode::none;
      if (is_exempt) settings.javascript_mode.reset();
    }
    if (item.javascript_mode) {
      settings.javascript_mode = item.javascript_mode;
      settings.places["javascript.mode"] = item.place;
    }
    if (item.computed) settings.places["computed"] = item.place;
    if (item.exec) settings.places["exec"] = item.place;
    settings.computed = item.computed.value_or(settings.computed);
    settings.exec = item.exec.value_or(settings.exec);
    settings.indirect = item.indirect.value_or(settings.indirect);
    for (const Reason& reason : item.reasons) settings.add_reason(reason);
  }
  if (is_exempt) {
    settings.denied_effects.clear();
    settings.shell = true;
  }
  settings.overrides.clear();
  return settings;
}

}  // namespace importgate
