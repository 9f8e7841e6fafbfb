// Plain names are compared by judging one of each kind. Patterns are compared by their text.
#include <algorithm>
#include <tuple>

#include "analyzer/check.h"
#include "analyzer/judge/name_judge.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/policy/packages.h"
#include "analyzer/policy/platform_twins.h"
#include "analyzer/policy/spelling.h"
#include "lint/policy/chosen.h"
#include "lint/policy/compare.h"
#include "lint/policy/probe_names.h"

namespace importgate::lint {
namespace {

// Where an entry stands among those of the same length: the higher wins.
using Rank = std::tuple<std::size_t, List>;

struct Wildcard {
  Entry entry;
  Rank rank;
};

class Side {
 public:
  Side(Language language, const Settings& settings)
      : policy(make_policy("", settings)), judge(policy, language, context) {
    Settings plain = settings;
    std::vector<Layer> layers = all_layers(settings.lists(language));
    for (std::size_t i = 0; i < layers.size(); ++i) {
      for (const Entry& entry : layers[i]) {
        if (entry.kind == Entry::Kind::name || entry.kind == Entry::Kind::standard_library)
          continue;
        wildcards(entry.list).insert_or_assign(entry.canonical, Wildcard{entry, {i, entry.list}});
      }
      std::erase_if(layers[i], [](const Entry& entry) { return entry.pattern.has_value(); });
    }
    plain.lists(language) = {.layers = std::move(layers)};
    without_patterns = make_policy("", std::move(plain));
  }

  bool allows(std::string_view name) {
    const Match& match = judge.ruling(name).match;
    return match.allowed || (is_own_path(name) && !match.entry);
  }
  // Patterns and `*`, by their canonical text.
  std::map<std::string, Wildcard>& wildcards(List list) {
    return list == List::allow ? allows_ : denies_;
  }
  std::optional<Rank> rank_of(const Entry& entry) {
    const auto found = wildcards(entry.list).find(entry.canonical);
    return found == wildcards(entry.list).end() ? std::nullopt : std::optional(found->second.rank);
  }

  Policy policy;
  Policy without_patterns = policy;
  CheckContext context;
  NameJudge judge;

 private:
  std::map<std::string, Wildcard> allows_;
  std::map<std::string, Wildcard> denies_;
};

// Finds what `to` lets through and `from` does not. Swapping the two gives the other direction.
class Gains {
 public:
  Gains(Language language, const ProbeNames& names, Side& from, Side& to, bool forwards,
        std::vector<Change>& changes)
      : language_(language),
        names_(names),
        from_(from),
        to_(to),
        forwards_(forwards),
        changes_(changes) {}

  void find() {
    for (const std::string& name : names_.all) consider_name(name);
    if (from_.policy.mode(language_) == Mode::none || to_.policy.mode(language_) == Mode::none)
      return;
    if (!gains(names_.stranger) && allows_strangers(to_) && !allows_strangers(from_)) {
      add_doubt(List::allow, "names that no entry covers are", "");
    }
    for (const auto& [text, allow] : to_.wildcards(List::allow)) consider_allow(allow.entry);
    for (const auto& [text, deny] : from_.wildcards(List::deny)) consider_deny(deny.entry);
  }

 private:
  bool gains(std::string_view name) { return to_.allows(name) && !from_.allows(name); }
  bool allows_strangers(const Side& side) const {
    return side.without_patterns.match(language_, names_.stranger).allowed;
  }

  void add(List list, const std::string& name, bool certain, std::string message) {
    changes_.push_back(
        {.direction = forwards_ ? Change::Direction::looser : Change::Direction::tighter,
         .certain = certain,
         .key = std::string(name_of(list)),
         .language = language_,
         .name = name,
         .message = std::move(message)});
  }

  void add_doubt(List list, const std::string& subject, const std::string& cause) {
    add(list, "", cause.empty(),
        subject + (forwards_ ? " newly allowed" : " newly refused") +
            (cause.empty() ? "" : ": " + cause + ", and patterns cannot be compared exactly"));
  }

  void consider_name(const std::string& name) {
    const std::string_view parent = parent_of(language_, name);
    if (gains(name)) {
      if (!parent.empty() && gains(parent)) return;
      std::string message =
          backticked(name) + (forwards_ ? " is newly allowed" : " is newly refused");
      const std::optional<std::string>& entry =
          (forwards_ ? to_ : from_).judge.ruling(name).match.entry;
      if (entry && *entry != name) message += ", by " + backticked(*entry);
      add(from_.judge.ruling(name).match.entry ? List::deny : List::allow, name, true, message);
    } else if (is_own_path(name) && from_.allows(name) && to_.judge.ruling(name).match.allowed &&
               !from_.judge.ruling(name).match.allowed && to_.judge.ruling(name).match.entry) {
      add(List::allow, name, true,
          backticked(name) + (forwards_ ? " is now" : " is no longer") +
              " allowed where it is not scanned");
    } else if (!to_.allows(name) && is_pinned(from_, name) && !is_pinned(to_, name) &&
               (parent.empty() || !is_pinned(from_, parent) || is_pinned(to_, parent))) {
      add(List::deny, name, true,
          backticked(name) + (forwards_ ? " is no longer" : " is now") + " denied by name, which " +
              (may_be_local(name) ? "alone refuses a project's own module"
                                  : "refuses uses that being unlisted does not"));
    }
  }

  bool has_local_names() const {
    return ecosystem_of(language_).local_imports == LocalImports::by_name;
  }

  bool may_be_local(std::string_view name) const {
    const std::string_view root = first_component(language_, name);
    return has_local_names() && !is_standard_module(language_, root) &&
           std::ranges::count(well_known_modules(), root) == 0;
  }

  // Whether the name is refused even where being unlisted would not be enough.
  bool is_pinned(Side& side, std::string_view name) {
    if (side.allows(name)) return false;
    if (may_be_local(name)) return side.policy.denies_by_name(language_, name);
    const std::string_view root = first_component(language_, name);
    const bool starred =
        ecosystem_of(language_).has_star_imports && root != name &&
        to_.policy.computed() == Handling::ignore &&
        to_.judge.ruling(parent_of(language_, name)).permission != Permission::refused;
    const std::string real = real_name_of(language_, name);
    const bool other_spelling = real != name && (to_.policy.match(language_, real).allowed ||
                                                 to_.policy.allows_part_of(language_, real));
    return (starred || other_spelling ||
            (root == ecosystem_of(language_).builtins_module && root != name)) &&
           side.judge.is_singled_out(name);
  }

  // Whether a pattern may decide a name that is not among the probes, at a place where `side`
  // otherwise says `allowed`.
  bool may_reach(const Entry& entry, Side& side, bool allowed) {
    if (!entry.pattern) return true;
    const std::string stem = entry.pattern->stem();
    if (!names_.all.contains(stem) && allows_strangers(side) == allowed) return true;
    return std::ranges::any_of(names_.all, [&](const std::string& name) {
      if (side.allows(name) != allowed) return false;
      const std::string_view root = first_component(language_, name);
      const std::string twin =
          std::string(public_twin_of(language_, root).value_or(root)) + name.substr(root.size());
      const auto is_in_reach = [&](const std::string& above) {
        return entry.pattern->may_match_below(above) &&
               (above.size() >= stem.size() || !names_.all.contains(stem));
      };
      return is_in_reach(name) || is_in_reach(twin);
    });
  }

  // Whether both may cover one name, by itself or through its twin.
  bool may_meet(const Entry& allow, const Entry& deny, bool at_same_length) const {
    if (!allow.pattern || !deny.pattern) {
      const Entry& other = allow.pattern ? allow : deny;
      return !other.pattern || other.pattern->stem().empty();
    }
    if (allow.pattern->may_share_a_match_with(*deny.pattern)) return true;
    const auto root = [&](const Entry& entry) {
      return std::string(first_component(language_, entry.pattern->stem()));
    };
    const bool spans = allow.pattern->may_span_components() || deny.pattern->may_span_components();
    if (!spans) return false;
    if (root(allow).empty() || root(deny).empty()) {
      return !at_same_length ||
             (allow.pattern->may_span_components() && deny.pattern->may_span_components());
    }
    if (const auto twin = public_twin_of(language_, root(allow)))
      return first_component(language_, *twin) == root(deny);
    return !at_same_length && root(allow) == root(deny);
  }

  bool meets_any(const Entry& entry, Side& side) const {
    const bool allows = entry.list == List::allow;
    return std::ranges::any_of(
        side.wildcards(allows ? List::deny : List::allow), [&](const auto& item) {
          const Entry& other = item.second.entry;
          return other.pattern &&
                 (allows ? may_meet(entry, other, false) : may_meet(other, entry, false));
        });
  }

  void consider_allow(const Entry& allow) {
    if (allow.pattern && !from_.rank_of(allow)) {
      if (may_reach(allow, from_, false) || meets_any(allow, from_)) doubt_pattern(allow);
      return;
    }
    for (const auto& [text, deny] : from_.wildcards(List::deny)) {
      const bool wins_now = to_.rank_of(allow) > to_.rank_of(deny.entry);
      const bool won = from_.rank_of(allow) > deny.rank;
      // The stranger settles `*` against `*`, and consider_deny() a pattern that is gone.
      const bool settled = deny.entry.pattern ? !to_.rank_of(deny.entry) : !allow.pattern;
      if (!wins_now || won || settled || !may_meet(allow, deny.entry, true)) continue;
      add_doubt(List::allow,
                "names that match both " + backticked(allow.written) + " and " +
                    backticked(deny.entry.written) + " may be",
                "the other of the two wins a tie");
    }
  }

  void consider_deny(const Entry& deny) {
    if (!deny.pattern || to_.rank_of(deny)) return;
    const std::string stem = deny.pattern->stem();
    const bool local = has_local_names() && (stem.empty() || may_be_local(stem));
    if (local || may_reach(deny, to_, true) || meets_any(deny, to_)) doubt_pattern(deny);
  }

  void doubt_pattern(const Entry& entry) {
    // An example has shown it already.
    if (std::ranges::any_of(entry.pattern->examples(), [&](const std::string& example) {
          const auto probe = names_.all.find(example);
          return probe != names_.all.end() && gains(*probe);
        })) {
      return;
    }
    const bool added = (entry.list == List::allow) == forwards_;
    add_doubt(entry.list, "names that match " + backticked(entry.written) + " may be",
              std::string(added ? "it joins `" : "it leaves `").append(name_of(entry.list)) + "`");
  }

  Language language_;
  const ProbeNames& names_;
  Side& from_;
  Side& to_;
  bool forwards_;
  std::vector<Change>& changes_;
};

}  // namespace

std::vector<Change> compare_lists(Language language, const Settings& before,
                                  const Settings& after) {
  const ProbeNames names = probe_names(language, before, after);
  Side old_side(language, before);
  Side new_side(language, after);
  std::vector<Change> changes;
  Gains(language, names, old_side, new_side, true, changes).find();
  Gains(language, names, new_side, old_side, false, changes).find();
  return changes;
}

}  // namespace importgate::lint
