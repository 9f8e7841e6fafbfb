#include "analyzer/policy/policy_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/policy/load.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

constexpr auto kTopKeys = std::to_array<std::string_view>(
    {"version", "extends", "mode", "allow", "deny", "computed", "exec", "deny_effects",
     "type_checking", "guard", "shell", "exclude", "reasons", "javascript", "overrides", "network",
     "nested", "locked", "$schema"});
constexpr auto kJavascriptKeys =
    std::to_array<std::string_view>({"mode", "allow", "deny", "locked"});
constexpr auto kOverrideKeys = std::to_array<std::string_view>(
    {"paths", "allow", "deny", "mode", "computed", "exec", "reasons", "javascript", "indirect"});
constexpr auto kTypeCheckingNames = std::to_array<std::string_view>({"check", "ignore"});

std::string_view describe(Value::Type type) {
  constexpr std::array kNames{"a table",       "a list",         "a string",
                              "true or false", "a whole number", "a number with a point",
                              "null",          "a date or time"};
  return kNames.at(static_cast<std::size_t>(type));
}

// In TOML, a key written below a table's heading lands in that table.
std::string misplaced(std::string_view key) {
  return fmt::format("{} belongs at the top level, above the first [table]", backticked(key));
}

bool is_policy_key(std::string_view key) {
  return std::find(kTopKeys.begin(), kTopKeys.end(), key) != kTopKeys.end();
}

}  // namespace

// A reason for a module of one of these names is older than the key.
bool is_misplaced_in_reasons(std::string_view key) {
  return is_policy_key(key) && !is_one_of(key, "network nested locked");
}

PolicyFile::PolicyFile(std::string name, Value root)
    : name_(std::move(name)), root_(std::move(root)) {
  expect(root_, Value::Type::table, "a policy");
  // First, since a later version's keys would only be called unknown.
  if (const Value* version = member(root_, "version")) {
    expect(*version, Value::Type::integer, "`version`");
    if (version->text != "1") {
      fail_at(
          name_, version->line,
          fmt::format("`version` is {}, but this importgate reads only version 1", version->text));
    }
  }
  if (const Value* tool = member(root_, "tool")) {
    fail_at(name_, tool->line,
            "[tool.importgate] is for pyproject.toml; here, write the keys at the top level");
  }
  expect_keys(root_, kTopKeys);
  if (const Value* schema = member(root_, "$schema")) {
    expect(*schema, Value::Type::string, "`$schema`");
  }
  if (const Value* base = extends()) expect(*base, Value::Type::string, "`extends`");
}

const Value* PolicyFile::extends() const {
  return member(root_, "extends");
}

void PolicyFile::expect(const Value& value, Value::Type type, std::string_view subject) const {
  if (value.type == type) return;
  fail_at(name_, value.line,
          fmt::format("{} must be {}, not {}", subject, describe(type), describe(value.type)));
}

void PolicyFile::expect_keys(const Value& table, std::span<const std::string_view> keys) const {
  for (const Value& item : table.items) {
    if (std::find(keys.begin(), keys.end(), item.key) != keys.end()) continue;
    if (is_policy_key(item.key)) fail_at(name_, item.line, misplaced(item.key));
    if (item.key == "indirect") {
      fail_at(name_, item.line, "`indirect` belongs in an override, directly below [[overrides]]");
    }
    fail_at(name_, item.line,
            fmt::format("unknown key {}; {}", backticked(item.key), suggest(item.key, keys)));
  }
}

const std::vector<Value>& PolicyFile::strings(const Value& list) const {
  expect(list, Value::Type::list, backticked(list.key));
  const std::string subject = "each item of " + backticked(list.key);
  for (const Value& item : list.items) expect(item, Value::Type::string, subject);
  return list.items;
}

std::size_t PolicyFile::choice(const Value& value, std::string_view key,
                               std::span<const std::string_view> choices) const {
  expect(value, Value::Type::string, backticked(key));
  const auto found = std::find(choices.begin(), choices.end(), value.text);
  if (found == choices.end()) {
    fail_at(name_, value.line,
            fmt::format("unknown value {} for {}; {}", backticked(value.text), backticked(key),
                        suggest(value.text, choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

bool PolicyFile::flag(const Value& value) const {
  expect(value, Value::Type::boolean, backticked(value.key));
  return value.text == "true";
}

std::size_t PolicyFile::count_patterns() const {
  std::size_t count = 0;
  for (std::vector<const Value*> left{&root_}; !left.empty();) {
    const Value& value = *left.back();
    left.pop_back();
    count += (value.key + " " + value.text).find("re:") != std::string::npos ? 1 : 0;
    for (const Value& item : value.items) left.push_back(&item);
  }
  return count;
}

void PolicyFile::add_entries(const Value& list, Language language, Layer& layer) const {
  for (const Value& item : strings(list)) {
    try {
      Entry& entry = layer.emplace_back(
          parse_entry(language, list.key == "allow" ? List::allow : List::deny, item.text));
      entry.place = {name_, item.line};
      if (is_own_path(entry.canonical)) entry.canonical.insert(2, folder_);
    } catch (const PolicyError& error) {
      fail_at(name_, item.line,
              fmt::format("{} in `{}`: {}", backticked(item.text), list.key, error.what()));
    }
  }
}

Layer PolicyFile::entries(const Value& table, Language language) const {
  Layer layer;
  for (const Value& list : table.items) {
    if (list.key == "allow" || list.key == "deny") add_entries(list, language, layer);
  }
  return layer;
}

std::vector<PathPattern> PolicyFile::paths(const Value& list) const {
  std::vector<PathPattern> patterns;
  for (const Value& item : strings(list)) {
    try {
      patterns.emplace_back(item.text, folder_);
    } catch (const PolicyError& error) {
      fail_at(name_, item.line,
              fmt::format("{} in `{}`: {}", backticked(item.text), list.key, error.what()));
    }
  }
  return patterns;
}

void PolicyFile::apply_to(Settings& settings) const {
  settings.files.push_back(name_);
  settings.python.layers.push_back(entries(root_, Language::python));
  for (const Value& value : root_.items) apply_key(value, settings);
}

void PolicyFile::apply_key(const Value& value, Settings& settings) const {
  const std::string& key = value.key;
  settings.places[key] = {name_, value.line};
  if (key == "mode") {
    settings.mode = static_cast<Mode>(choice(value, key, kModeNames));
  } else if (key == "computed") {
    settings.computed = static_cast<Handling>(choice(value, key, kHandlingNames));
  } else if (key == "exec") {
    settings.exec = static_cast<Handling>(choice(value, key, kHandlingNames));
  } else if (key == "type_checking") {
    settings.ignores_type_checking_blocks =
        kTypeCheckingNames.at(choice(value, key, kTypeCheckingNames)) == "ignore";
  } else if (key == "guard") {
    settings.guard = flag(value);
  } else if (key == "shell") {
    settings.shell = flag(value);
  } else if (key == "nested") {
    settings.nested = flag(value);
  } else if (key == "locked") {
    add_entries(value, Language::python, settings.python.locked);
  } else if (key == "exclude") {
    for (PathPattern& pattern : paths(value)) settings.exclude.push_back(std::move(pattern));
  } else if (key == "deny_effects") {
    apply_effects(value, settings);
  } else if (key == "reasons") {
    apply_reasons(value, settings);
  } else if (key == "javascript") {
    apply_javascript(value, settings);
  } else if (key == "overrides") {
    apply_overrides(value, settings);
  } else if (key == "network") {
    apply_network(value, settings);
  }
}

void PolicyFile::apply_effects(const Value& list, Settings& settings) const {
  std::array<std::string_view, static_cast<std::size_t>(Effect::deserialize) + 1> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = name_of(static_cast<Effect>(i));
  for (const Value& item : strings(list)) {
    settings.denied_effects.insert(static_cast<Effect>(choice(item, list.key, names)));
  }
}

void PolicyFile::apply_reasons(const Value& table, Settings& settings) const {
  expect(table, Value::Type::table, "`reasons`");
  // Without quotes, TOML reads `os.system = "..."` as a table within a table.
  std::vector<std::pair<std::string, const Value*>> pending{{"", &table}};
  while (!pending.empty()) {
    const auto [prefix, parent] = std::move(pending.back());
    pending.pop_back();
    for (const Value& item : parent->items) {
      if (prefix.empty() && is_misplaced_in_reasons(item.key))
        fail_at(name_, item.line, misplaced(item.key));
      if (item.type == Value::Type::table) {
        pending.emplace_back(prefix + item.key + ".", &item);
      } else {
        apply_reason(prefix + item.key, item, settings);
      }
    }
  }
}

void PolicyFile::apply_reason(const std::string& key, const Value& reason,
                              Settings& settings) const {
  expect(reason, Value::Type::string, "the reason for " + backticked(key));
  // A reason is repeated in every finding that it explains.
  if (constexpr std::size_t kLongest = 1024; reason.text.size() > kLongest) {
    fail_at(name_, reason.line,
            fmt::format("the reason for {} is longer than {} bytes", backticked(key), kLongest));
  }
  try {
    settings.add_reason({key, reason.text, {name_, reason.line}});
  } catch (const PolicyError& error) {
    fail_at(name_, reason.line, fmt::format("{} in `reasons`: {}", backticked(key), error.what()));
  }
}

static_assert(kLanguages.size() == 2, "read the new language's table, and add it to the schema");

void PolicyFile::apply_javascript(const Value& table, Settings& settings) const {
  expect(table, Value::Type::table, "`javascript`");
  expect_keys(table, kJavascriptKeys);
  if (const Value* mode = member(table, "mode")) {
    settings.javascript_mode = static_cast<Mode>(choice(*mode, "mode", kModeNames));
    settings.places["javascript.mode"] = {name_, mode->line};
  }
  if (const Value* locked = member(table, "locked")) {
    add_entries(*locked, Language::javascript, settings.javascript.locked);
  }
  settings.javascript.layers.push_back(entries(table, Language::javascript));
}

void PolicyFile::apply_overrides(const Value& list, Settings& settings) const {
  expect(list, Value::Type::list, "`overrides` (in TOML, [[overrides]])");
  for (const Value& table : list.items) {
    expect(table, Value::Type::table, "each item of `overrides`");
    expect_keys(table, kOverrideKeys);
    const Value* globs = member(table, "paths");
    if (globs == nullptr || strings(*globs).empty()) {
      fail_at(name_, table.line, "an override needs `paths`, with at least one path");
    }
    settings.overrides.push_back(override_of(table));
    settings.overrides.back().paths = paths(*globs);
  }
}

Override PolicyFile::override_of(const Value& table) const {
  Override result{.python = entries(table, Language::python), .place = Place{name_, table.line}};
  // The keys mean what they do at the top level.
  Settings own;
  for (const Value& value : table.items) apply_key(value, own);
  if (!own.javascript.locked.empty()) {
    const Place& place = own.javascript.locked.front().place;
    fail_at(name_, place.line, "`locked` holds for every path, so it cannot be in an override");
  }
  if (own.places.contains("mode")) result.mode = own.mode;
  if (own.places.contains("computed")) result.computed = own.computed;
  if (own.places.contains("exec")) result.exec = own.exec;
  if (const Value* indirect = member(table, "indirect")) result.indirect = flag(*indirect);
  result.javascript_mode = own.javascript_mode;
  if (!own.javascript.layers.empty()) result.javascript = std::move(own.javascript.layers.front());
  result.reasons = std::move(own.written_reasons);
  return result;
}

}  // namespace importgate
