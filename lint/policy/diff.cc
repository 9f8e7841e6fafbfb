#include <algorithm>
#include <array>

#include "analyzer/policy/spelling.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/compare.h"
#include "lint/policy/writer.h"

namespace importgate::lint {
namespace {

constexpr auto kDirectionNames = std::to_array<std::string_view>({"looser", "tighter", "changed"});
// A change of mode or group moves hundreds of names at once.
constexpr std::size_t kMostAlike = 8;

std::string direction_of(const Change& change) {
  return std::string(kDirectionNames.at(static_cast<std::size_t>(change.direction)));
}

Value value_of(const Change& change) {
  return table_value({{"direction", text_value(direction_of(change))},
                      {"certain", flag_value(change.certain)},
                      {"key", text_value(change.key)},
                      {"language", text_or_null(change.language ? name_of(*change.language) : "")},
                      {"name", text_or_null(change.name)},
                      {"paths", texts_value(change.paths)},
                      {"message", text_value(change.message)}});
}

std::string heading_of(const Change& change) {
  std::string text = (change.certain ? "" : "perhaps ") + direction_of(change) + ": ";
  if (change.language) text += in_language(*change.language);
  for (const std::string& path : change.paths) {
    text += (&path == change.paths.data() ? "under " : "and also ") + backticked(path) + ", ";
  }
  return text;
}

// Many names that changed for one cause share a paragraph.
std::string render(const std::vector<Change>& changes) {
  std::vector<std::pair<std::string, std::vector<const Change*>>> groups;
  std::map<std::string, std::size_t> indices;
  for (const Change& change : changes) {
    const std::string cause =
        change.message.substr(change.name.empty() ? 0 : backticked(change.name).size());
    const auto [found, is_new] = indices.emplace(heading_of(change) + cause, groups.size());
    if (is_new) groups.emplace_back(cause, std::vector<const Change*>());
    groups[found->second].second.push_back(&change);
  }
  std::string text;
  for (auto& [cause, alike] : groups) {
    std::ranges::sort(alike, {}, [](const Change* change) {
      return std::pair(change->name.starts_with('_'), change);
    });
    const std::string heading = heading_of(*alike.front());
    if (alike.size() <= kMostAlike) {
      for (const Change* change : alike) text += heading + change->message + '\n';
      continue;
    }
    text.append(heading)
        .append("each of ")
        .append(counted(alike.size(), "name"))
        .append(cause)
        .append(":");
    std::size_t column = SIZE_MAX / 2;
    for (const Change* change : alike) {
      constexpr std::size_t kWidth = 96;
      if (column + change->name.size() > kWidth) {
        text += "\n   ";
        column = 0;
      }
      text.append(" ").append(change->name);
      column += change->name.size() + 1;
    }
    text += '\n';
  }
  return text;
}

}  // namespace

int diff_policies(const std::string& old_policy, const PolicyRequest& request) {
  const ChosenPolicy before = choose_policy({.options = {.policy = old_policy}});
  const ChosenPolicy after = choose_policy(request);
  const std::vector<Change> changes = compare(before.settings, after.settings);
  const auto any = [&](Change::Direction direction, bool must_be_certain) {
    return std::ranges::any_of(changes, [&](const Change& change) {
      return change.direction == direction && (change.certain || !must_be_certain);
    });
  };
  const bool looser = any(Change::Direction::looser, false);
  const bool tighter = any(Change::Direction::tighter, false);
  if (request.json) {
    Value list = list_value({});
    for (const Change& change : changes) list.items.push_back(value_of(change));
    write_stdout(write_json(table_value({{"version", number_value(1)},
                                         {"verdict", text_value(looser    ? "looser"
                                                                : tighter ? "tighter"
                                                                          : "same")},
                                         {"changes", std::move(list)}})));
  } else {
    std::string verdict = tighter ? "is not looser than" : "gives the same verdicts as";
    if (looser)
      verdict = any(Change::Direction::looser, true) ? "is looser than" : "may be looser than";
    const bool nests = before.settings.nested || after.settings.nested;
    write_stdout(render(changes) + backticked(after.name) + " " + verdict + " " +
                 backticked(before.name) + ".\n" +
                 (nests ? "Nested policies were not compared: give each its own diff.\n" : ""));
  }
  return looser ? kFailedStatus : 0;
}

}  // namespace importgate::lint
