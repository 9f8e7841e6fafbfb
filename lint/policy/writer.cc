#include "lint/policy/writer.h"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "analyzer/policy/load_settings.h"
#include "analyzer/policy/policy_file.h"
#include "analyzer/report/safe_text.h"
#include "lint/policy/chosen.h"

namespace importgate::lint {
namespace {

using Members = std::vector<std::pair<std::string, Value>>;

std::string scalar(const Value& value) {
  if (value.type == Value::Type::null) return "null";
  return value.type == Value::Type::string ? string_literal(value.text) : value.text;
}

// The recursion is only as deep as this program's own documents go.
void append_json(const Value& value, const std::string& indent, std::string& text) {
  const bool table = value.type == Value::Type::table;
  if (!table && value.type != Value::Type::list) {
    text += scalar(value);
    return;
  }
  text += table ? '{' : '[';
  for (const Value& item : value.items) {
    text.append(&item == value.items.data() ? "\n  " : ",\n  ").append(indent);
    if (table) text.append(string_literal(item.key)).append(": ");
    append_json(item, indent + "  ", text);
  }
  if (!value.items.empty()) text.append("\n").append(indent);
  text += table ? '}' : ']';
}

bool is_table_list(const Value& value) {
  return value.type == Value::Type::list && !value.items.empty() &&
         value.items.front().type == Value::Type::table;
}

// An item to a line, so that a change to the list is easy to review.
std::string toml_list(const Value& list) {
  if (list.items.size() == 1) return "[" + scalar(list.items.front()) + "]";
  std::string text = "[";
  for (const Value& item : list.items) text.append("\n  ").append(scalar(item)).append(",");
  return text + (list.items.empty() ? "]" : "\n]");
}

std::string toml_key(const std::string& key) {
  const bool bare = key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  return bare ? key : string_literal(key);
}

std::string toml_keys(const Value& table) {
  std::string text;
  for (const Value& item : table.items) {
    if (item.type == Value::Type::table || is_table_list(item)) continue;
    text.append(toml_key(item.key)).append(" = ");
    text.append(item.type == Value::Type::list ? toml_list(item) : scalar(item)).append("\n");
  }
  return text;
}

// The recursion is only as deep as a route's headers.
std::string toml_table(const std::string& path, const Value& table) {
  const std::string keys = toml_keys(table);
  // The tables inside it imply its heading.
  std::string text = keys.empty() && !table.items.empty() ? "" : "\n[" + path + "]\n" + keys;
  for (const Value& item : table.items) {
    if (item.type == Value::Type::table) text += toml_table(path + "." + toml_key(item.key), item);
  }
  return text;
}

Value entries_value(const std::vector<Layer>& layers, List list) {
  std::vector<std::string> entries;
  for (const Layer& layer : layers) {
    for (const Entry& entry : layer) {
      if (entry.list == list) entries.push_back(entry.written);
    }
  }
  return texts_value(entries);
}

Value paths_value(const std::vector<PathPattern>& patterns) {
  Value list = list_value({});
  for (const PathPattern& pattern : patterns) list.items.push_back(text_value(pattern.written()));
  return list;
}

// The reasons that no later file replaced.
Value reasons_value(const Settings& settings) {
  std::map<std::string, std::string> reasons;
  for (const Reason& reason : settings.written_reasons) {
    for (const Language language : kLanguages) {
      const std::optional<Entry> key = try_entry(language, List::allow, reason.key);
      if (!key || settings.lists(language).reasons.at(key->canonical) != reason.text) continue;
      // The loader would take a bare `shell` for a misplaced key.
      reasons[is_misplaced_in_reasons(reason.key) ? reason.key + ".*" : reason.key] = reason.text;
    }
  }
  Members members;
  for (const auto& [key, text] : reasons) members.emplace_back(key, text_value(text));
  return table_value(std::move(members));
}

Value without_empty_members(Value table) {
  std::erase_if(table.items, [](const Value& item) {
    return item.items.empty() &&
           (item.type == Value::Type::list || item.type == Value::Type::table);
  });
  return table;
}

template <typename Entries>
Value sorted_value(const Entries& entries) {
  std::set<std::string> texts;
  for (const auto& entry : entries) texts.insert(entry.text());
  return texts_value({texts.begin(), texts.end()});
}

Value network_value(const NetworkGrants& grants) {
  Members routes;
  for (const auto& [name, route] : grants.routes) {
    Members headers;
    for (const RouteHeader& header : route.headers)
      headers.emplace_back(header.name, text_value(header.value));
    routes.emplace_back(name,
                        without_empty_members(table_value(
                            {{"url", text_value(route.url())},
                             {"methods", texts_value({route.methods.begin(), route.methods.end()})},
                             {"headers", table_value(std::move(headers))}})));
  }
  return without_empty_members(table_value({{"allow", sorted_value(grants.hosts)},
                                            {"private", sorted_value(grants.private_ranges)},
                                            {"routes", table_value(std::move(routes))}}));
}

// An empty list, which is left out, if the key is not set.
template <typename Choice>
Value choice_value(const std::optional<Choice>& choice) {
  return choice ? text_value(name_of(*choice)) : list_value({});
}

Value override_value(const Override& item) {
  Settings own;
  for (const Reason& reason : item.reasons) own.add_reason(reason);
  return without_empty_members(table_value(
      {{"paths", paths_value(item.paths)},
       {"mode", choice_value(item.mode)},
       {"computed", choice_value(item.computed)},
       {"exec", choice_value(item.exec)},
       {"indirect", item.indirect ? flag_value(*item.indirect) : list_value({})},
       {"allow", entries_value({item.python}, List::allow)},
       {"deny", entries_value({item.python}, List::deny)},
       {"reasons", reasons_value(own)},
       {"javascript", without_empty_members(table_value(
                          {{"mode", choice_value(item.javascript_mode)},
                           {"allow", entries_value({item.javascript}, List::allow)},
                           {"deny", entries_value({item.javascript}, List::deny)}}))}}));
}

Value whole_document(const Settings& settings) {
  Value effects = list_value({});
  for (const Effect effect : settings.denied_effects)
    effects.items.push_back(text_value(name_of(effect)));
  Value overrides = list_value({});
  for (const Override& item : settings.overrides) overrides.items.push_back(override_value(item));
  static_assert(kLanguages.size() == 2, "write the new language's table");
  Members javascript{{"mode", choice_value(settings.javascript_mode)},
                     {"allow", entries_value(all_layers(settings.javascript), List::allow)},
                     {"deny", entries_value(all_layers(settings.javascript), List::deny)},
                     {"locked", entries_value({settings.javascript.locked}, List::deny)}};
  return table_value({
      {"version", number_value(1)},
      {"mode", text_value(name_of(settings.mode))},
      {"computed", text_value(name_of(settings.computed))},
      {"exec", text_value(name_of(settings.exec))},
      {"deny_effects", std::move(effects)},
      {"type_checking", text_value(settings.ignores_type_checking_blocks ? "ignore" : "check")},
      {"guard", flag_value(settings.guard)},
      {"shell", flag_value(settings.shell)},
      {"nested", settings.nested ? flag_value(true) : list_value({})},
      {"exclude", paths_value(settings.exclude)},
      {"allow", entries_value(all_layers(settings.python), List::allow)},
      {"deny", entries_value(all_layers(settings.python), List::deny)},
      {"locked", entries_value({settings.python.locked}, List::deny)},
      {"reasons", reasons_value(settings)},
      {"javascript", without_empty_members(table_value(std::move(javascript)))},
      {"overrides", std::move(overrides)},
  });
}

}  // namespace

Value text_value(std::string_view text) {
  return {.type = Value::Type::string, .text = std::string(text)};
}

Value text_or_null(std::string_view text) {
  return text.empty() ? Value() : text_value(text);
}

Value flag_value(bool flag) {
  return {.type = Value::Type::boolean, .text = flag ? "true" : "false"};
}

Value number_value(std::size_t number) {
  return {.type = Value::Type::integer, .text = std::to_string(number)};
}

Value list_value(std::vector<Value> items) {
  return {.type = Value::Type::list, .items = std::move(items)};
}

Value texts_value(const std::vector<std::string>& texts) {
  Value list = list_value({});
  for (const std::string& text : texts) list.items.push_back(text_value(text));
  return list;
}

Value table_value(Members members) {
  Value table{.type = Value::Type::table};
  for (auto& [key, value] : members)
    table.items.emplace_back(std::move(value)).key = std::move(key);
  return table;
}

std::string string_literal(std::string_view text) {
  const std::string valid = to_valid_utf8(text);
  return escape_controls_in_json(boost::json::serialize(boost::json::string_view(valid)));
}

std::string write_json(const Value& root) {
  std::string text;
  append_json(root, "", text);
  return text + '\n';
}

std::string write_toml(const Value& root) {
  std::string text = toml_keys(root);
  for (const Value& item : root.items) {
    if (is_table_list(item)) {
      for (const Value& table : item.items) {
        text += "\n[[" + item.key + "]]\n" + toml_keys(table);
        for (const Value& inner : table.items) {
          if (inner.type == Value::Type::table)
            text += toml_table(item.key + "." + inner.key, inner);
        }
      }
    } else if (item.type == Value::Type::table) {
      text += toml_table(item.key, item);
    }
  }
  return text;
}

Value document_of(const Settings& settings, Defaults defaults) {
  Value document = without_empty_members(whole_document(settings));
  if (defaults == Defaults::taken_from_lint) {
    const Value blank = whole_document(load_settings("lint"));
    std::erase_if(document.items, [&](const Value& item) {
      return item.items.empty() && item.text == member(blank, item.key)->text;
    });
    document.items.insert(document.items.begin(), text_value("lint"))->key = "extends";
  }
  // Even an empty table counts: it makes the scan refuse every URL.
  if (settings.network)
    document.items.emplace_back(network_value(*settings.network)).key = "network";
  return document;
}

}  // namespace importgate::lint
