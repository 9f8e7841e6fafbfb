#include "lint/policy/compare.h"

#include <algorithm>
#include <set>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/platform_twins.h"
#include "analyzer/policy/spelling.h"
#include "lint/policy/chosen.h"

namespace importgate::lint {
namespace {

using Direction = Change::Direction;
using Globs = std::vector<const PathPattern*>;

constexpr std::size_t kMostCombinations = 2000;

void compare_key(const std::string& key, std::string_view before, std::string_view after,
                 Direction direction, std::vector<Change>& changes) {
  if (before == after) return;
  changes.push_back({.direction = direction,
                     .key = key,
                     .message = backticked(key) + " changes from " + backticked(before) + " to " +
                                backticked(after)});
}

Direction looser_if(bool looser) {
  return looser ? Direction::looser : Direction::tighter;
}

void compare_keys(const Policy& before, const Policy& after, std::vector<Change>& changes) {
  for (const Language language : kLanguages) {
    const Mode from = before.mode(language);
    const Mode to = after.mode(language);
    // Between the other two, the names tell the direction.
    compare_key(
        mode_key(language), name_of(from), name_of(to),
        from == Mode::none || to == Mode::none ? looser_if(to == Mode::none) : Direction::neither,
        changes);
  }
  const auto is_off = [](const Policy& policy) {
    return std::ranges::all_of(kLanguages,
                               [&](Language each) { return policy.mode(each) == Mode::none; });
  };
  const auto handling = [&](const std::string& key, Handling from, Handling to) {
    compare_key(key, name_of(from), name_of(to),
                is_off(before) || is_off(after)
                    ? Direction::neither
                    : looser_if(to == Handling::ignore || from == Handling::reject),
                changes);
  };
  handling("computed", before.computed(), after.computed());
  handling("exec", before.exec(), after.exec());
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  compare_key("guard", flag(before.guard()), flag(after.guard()), looser_if(!after.guard()),
              changes);
  compare_key("shell", flag(before.shell()), flag(after.shell()), looser_if(after.shell()),
              changes);
  const bool is_indirect = after.settings().indirect;
  compare_key("indirect", flag(before.settings().indirect), flag(is_indirect),
              looser_if(!is_indirect), changes);
  const auto blocks = [](const Policy& policy) {
    return policy.ignores_type_checking_blocks() ? "ignore" : "check";
  };
  compare_key("type_checking", blocks(before), blocks(after),
              looser_if(after.ignores_type_checking_blocks()), changes);
}

// The part of a glob that every path it covers starts with: "tests/" for `tests/*.py`.
std::string fixed_folder_of(const PathPattern& pattern) {
  std::string glob = pattern.written();
  while (glob.ends_with('/')) glob.pop_back();
  if (glob.find('/') == std::string::npos) return {};
  glob.erase(0, glob.starts_with("./") ? 2 : glob.starts_with('/') ? 1 : 0);
  const std::size_t wildcard = glob.find_first_of("*?[");
  return wildcard == std::string::npos ? glob : glob.substr(0, glob.rfind('/', wildcard) + 1);
}

// Errs towards no.
bool includes(const PathPattern& outer, const PathPattern& inner) {
  const std::string& all = outer.written();
  const std::string folder = fixed_folder_of(inner);
  return all == inner.written() || all == "." || all == "**" ||
         (!folder.empty() && outer.covers(folder));
}

// Errs towards yes.
bool may_overlap(const PathPattern& one, const PathPattern& other) {
  const std::string a = fixed_folder_of(one);
  const std::string b = fixed_folder_of(other);
  return a.starts_with(b) || b.starts_with(a);
}

bool any_includes(const std::vector<PathPattern>& outers, const PathPattern& inner) {
  return std::ranges::any_of(outers,
                             [&](const PathPattern& outer) { return includes(outer, inner); });
}

// Each nested policy may be looser or tighter than the root's, in either direction of the change.
void compare_nesting(const Settings& before, const Settings& after, std::vector<Change>& changes) {
  if (before.nested == after.nested) return;
  changes.push_back({.direction = Direction::looser,
                     .certain = false,
                     .key = "nested",
                     .message = after.nested ? "the policies in folders below now apply there"
                                             : "the policies in folders below no longer apply"});
}

// What `to` gives up of `from`'s locks, effects and paths.
void find_dropped(const Settings& from, const Settings& to, bool forwards,
                  std::vector<Change>& changes) {
  const Policy other = make_policy("", to);
  for (const Language language : kLanguages) {
    for (const Entry& lock : from.lists(language).locked) {
      if (std::ranges::count(to.lists(language).locked, lock.canonical, &Entry::canonical) > 0 ||
          (lock.kind == Entry::Kind::name && other.match(language, lock.canonical).is_locked)) {
        continue;
      }
      changes.push_back({.direction = looser_if(forwards),
                         .key = "locked",
                         .language = language,
                         .name = lock.written,
                         .message = backticked(lock.written) +
                                    (forwards ? " is no longer locked" : " is newly locked")});
    }
  }
  for (const Effect effect : from.denied_effects) {
    if (to.denied_effects.contains(effect)) continue;
    changes.push_back({.direction = looser_if(forwards),
                       .key = "deny_effects",
                       .message = "the effect " + backticked(name_of(effect)) +
                                  (forwards ? " is no longer denied" : " is newly denied")});
  }
  for (const PathPattern& path : to.exclude) {
    if (any_includes(from.exclude, path)) continue;
    changes.push_back(
        {.direction = looser_if(forwards),
         .certain = from.exclude.empty(),
         .key = "exclude",
         .message =
             backticked(path.written()) + (forwards ? " joins `exclude`" : " leaves `exclude`") +
             (from.exclude.empty() ? "" : ", and path patterns cannot be compared exactly")});
  }
}

std::vector<std::size_t> overrides_under(const Settings& settings, const Globs& globs) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < settings.overrides.size(); ++i) {
    if (std::ranges::any_of(globs, [&](const PathPattern* glob) {
          return any_includes(settings.overrides[i].paths, *glob);
        })) {
      indices.push_back(i);
    }
  }
  return indices;
}

// One entry decides a name in each policy, so two overrides show whatever more of them would. A
// twin can take a third, to allow the module that it is a twin of.
std::size_t most_overrides_that_matter(Language language, const Settings& before,
                                       const Settings& after) {
  for (const Settings* settings : {&before, &after}) {
    for (const Override& item : settings->overrides) {
      for (const Entry& entry : item.entries(language)) {
        const bool may_be_twin =
            entry.kind != Entry::Kind::name ||
            public_twin_of(language, first_component(language, entry.canonical));
        if (entry.list == List::allow && may_be_twin) return 3;
      }
    }
  }
  return 2;
}

// Smaller ones first. It stops once there are too many.
std::vector<Globs> combinations_of(Language language, const Settings& before,
                                   const Settings& after) {
  std::map<std::string, const PathPattern*> distinct;
  for (const Settings* settings : {&before, &after}) {
    for (const Override& item : settings->overrides) {
      for (const PathPattern& glob : item.paths) distinct.emplace(glob.written(), &glob);
    }
  }
  const std::size_t most = most_overrides_that_matter(language, before, after);
  std::vector<Globs> all{{}};
  for (std::size_t i = 0; i < all.size() && all[i].size() < most && all.size() <= kMostCombinations;
       ++i) {
    const Globs start = all[i];
    for (const auto& [text, glob] : distinct) {
      const bool fits =
          std::ranges::all_of(start, [&name = text, next = glob](const PathPattern* earlier) {
            return earlier->written() < name && may_overlap(*earlier, *next);
          });
      if (fits) all.emplace_back(start).push_back(glob);
    }
  }
  return all;
}

// Such as ", but not under `tests/**`", where an override for part of the paths undoes the change.
std::string exception_to(const Change& change, const Globs& globs, const Settings& before,
                         const Settings& after) {
  if (change.name.empty() || !change.language) return {};
  const auto allows = [&](const Settings& settings, const Globs& under) {
    return make_policy("", with_overrides(settings, overrides_under(settings, under)))
        .match(*change.language, change.name)
        .allowed;
  };
  for (const Settings* settings : {&before, &after}) {
    for (const Override& item : settings->overrides) {
      for (const PathPattern& part : item.paths) {
        if (std::ranges::none_of(globs, [&](const PathPattern* glob) {
              return includes(*glob, part) && !includes(part, *glob);
            })) {
          continue;
        }
        Globs narrower = globs;
        narrower.push_back(&part);
        if (allows(before, narrower) == allows(after, narrower) &&
            allows(before, globs) != allows(after, globs)) {
          return ", but not under " + backticked(part.written());
        }
      }
    }
  }
  return {};
}

void compare_with_overrides(Language language, const Settings& before, const Settings& after,
                            std::vector<Change>& changes) {
  const std::vector<Globs> combinations = combinations_of(language, before, after);
  const bool too_many = combinations.size() > kMostCombinations;
  // What concerns no one language is told once.
  const bool is_first = language == kLanguages.front();
  if (too_many && is_first) {
    changes.push_back(
        {.direction = Direction::looser,
         .certain = false,
         .key = "overrides",
         .message = "the overrides have too many paths that may overlap to be compared"});
  }
  std::set<std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> tried;
  std::map<std::string, std::vector<std::vector<std::string>>> told;
  for (const Globs& globs : combinations) {
    if (too_many && !globs.empty()) break;
    const auto [active, is_new] =
        tried.emplace(overrides_under(before, globs), overrides_under(after, globs));
    // Each of an override's paths is told, though they all give the same policies.
    if (!is_new && globs.size() != 1) continue;
    std::vector<std::string> paths;
    for (const PathPattern* glob : globs) paths.push_back(glob->written());
    const Settings from = with_overrides(before, active->first);
    const Settings to = with_overrides(after, active->second);
    std::vector<Change> found;
    if (is_first) compare_keys(make_policy("", from), make_policy("", to), found);
    std::ranges::move(compare_lists(language, from, to), std::back_inserter(found));
    for (Change& change : found) {
      auto& places = told[change.message];
      if (std::ranges::any_of(
              places, [&](const auto& wider) { return std::ranges::includes(paths, wider); }))
        continue;
      places.push_back(change.paths = paths);
      change.message += exception_to(change, globs, before, after);
      // No file may match them all.
      change.certain = change.certain && paths.size() < 2;
      changes.push_back(std::move(change));
    }
  }
}

}  // namespace

std::vector<Change> compare(const Settings& before, const Settings& after) {
  std::vector<Change> changes;
  compare_nesting(before, after, changes);
  find_dropped(before, after, true, changes);
  find_dropped(after, before, false, changes);
  std::ranges::move(compare_network(before, after), std::back_inserter(changes));
  for (const Language language : kLanguages)
    compare_with_overrides(language, before, after, changes);
  std::vector<Change> ordered;
  for (const Direction direction : {Direction::looser, Direction::tighter, Direction::neither}) {
    std::ranges::copy_if(changes, std::back_inserter(ordered),
                         [&](const Change& change) { return change.direction == direction; });
  }
  return ordered;
}

}  // namespace importgate::lint
