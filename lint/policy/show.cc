// One file is one layer, so ties that the order of layers settled must be settled in the lists.
#include <algorithm>

#include "analyzer/policy/module_name.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/compare.h"
#include "lint/policy/probe_names.h"
#include "lint/policy/writer.h"

namespace importgate::lint {
namespace {

// Whether a pattern or group of a later layer takes over all that this one covers.
bool is_replaced(const Entry& entry, std::size_t layer, const std::vector<Layer>& layers) {
  const bool top_level_only = !entry.pattern || !entry.pattern->may_span_components();
  for (std::size_t later = layer + 1; later < layers.size(); ++later) {
    for (const Entry& other : layers[later]) {
      const bool all_allowed = other.kind == Entry::Kind::everything && other.list == List::allow;
      if (other.canonical == entry.canonical || (all_allowed && top_level_only)) return true;
    }
  }
  return false;
}

// Unlike a losing allow, a deny that loses to a deny group still stops a local module.
bool loses(const Entry& entry, const Matcher& matcher) {
  return matcher.decide(entry.canonical)->list != entry.list &&
         (entry.list == List::allow ||
          matcher.decide(entry.canonical, Matcher::GroupDenials::ignore)->list == List::allow);
}

Layer merged(Language language, const std::vector<Layer>& layers) {
  const Matcher matcher(language, layers);
  Layer result;
  std::set<std::pair<List, std::string>> seen;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    for (const Entry& entry : layers[i]) {
      if (entry.kind == Entry::Kind::name ? loses(entry, matcher) : is_replaced(entry, i, layers))
        continue;
      if (seen.emplace(entry.list, entry.written).second) result.push_back(entry);
    }
  }
  return result;
}

// Spells out the names on which the merged lists still err, the shortest first.
void settle_ties(Language language, const Settings& original, Settings& flat) {
  const Policy wanted = make_policy("", original);
  std::map<std::size_t, std::vector<std::string>> by_depth;
  for (const std::string& name : probe_names(language, original, flat).all) {
    by_depth[static_cast<std::size_t>(std::ranges::count(name, separator_of(language)))].push_back(
        name);
  }
  for (const auto& [depth, names] : by_depth) {
    // Twice, since a new denial also reaches the twins.
    for (int round = 0; round < 2; ++round) {
      const Policy so_far = make_policy("", flat);
      for (const std::string& name : names) {
        const bool allowed = wanted.match(language, name).allowed;
        if (allowed == so_far.match(language, name).allowed) continue;
        if (auto entry = try_entry(language, allowed ? List::allow : List::deny, name)) {
          flat.lists(language).layers.front().push_back(std::move(*entry));
        }
      }
    }
  }
}

Settings flattened(const Settings& original) {
  Settings flat = original;
  for (const Language language : kLanguages) {
    LanguageLists& lists = flat.lists(language);
    lists.layers = {merged(language, all_layers(lists))};
    lists.flags.clear();
    settle_ties(language, original, flat);
  }
  // The flags come after every override.
  const Override flags{.paths = {PathPattern(".")},
                       .python = original.python.flags,
                       .javascript = original.javascript.flags};
  if (std::ranges::any_of(kLanguages, [&](Language language) {
        return !flags.entries(language).empty() &&
               std::ranges::any_of(original.overrides, [&](const Override& item) {
                 return !item.entries(language).empty();
               });
      })) {
    flat.overrides.push_back(flags);
  }
  return flat;
}

}  // namespace

int show_policy(const PolicyRequest& request) {
  const Settings original = choose_policy(request).settings;
  const Settings flat = flattened(original);
  const Value document = document_of(flat, Defaults::written);
  write_stdout(request.json ? write_json(document) : write_toml(document));
  const std::vector<Change> changes = compare(original, flat);
  for (const Change& change : changes) {
    print_error("one file has no layers to settle ties by, so in what is printed " +
                change.message);
  }
  return changes.empty() ? 0 : kFailedStatus;
}

}  // namespace importgate::lint
