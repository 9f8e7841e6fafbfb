#include "analyzer/judge/name_judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "analyzer/judge/substitutes.h"
#include "analyzer/policy/entry.h"
#include "analyzer/report/help.h"

namespace importgate {
namespace {

// A policy with no more entries than this is listed as it is written.
constexpr std::size_t kFewEntries = 24;
// Every list of a built-in policy fits.
constexpr std::size_t kMostListed = 80;

std::string shortened_list(std::span<const std::string_view> names) {
  if (names.size() <= kMostListed) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kMostListed), ", "),
                     names.size() - kMostListed);
}

// Such as "json, math, and parts of os, sys". `entries` is sorted.
std::string list_by_module(Language language, const std::vector<std::string_view>& entries) {
  std::vector<std::string_view> whole;
  std::vector<std::string_view> parts;
  for (const std::string_view entry : entries) {
    const std::string_view root = first_component(language, entry);
    if (entry.starts_with("re:") || root == entry) {
      whole.push_back(entry);
    } else if (!std::ranges::binary_search(entries, root) &&
               (parts.empty() || parts.back() != root)) {
      parts.push_back(root);
    }
  }
  if (parts.empty()) return shortened_list(whole);
  return fmt::format("{}{}parts of {}", shortened_list(whole), whole.empty() ? "" : ", and ",
                     shortened_list(parts));
}

}  // namespace

std::string_view NameJudge::root_of(std::string_view name) const {
  return first_component(language_, name);
}

bool NameJudge::is_within(std::string_view name, std::string_view ancestor) const {
  return name.starts_with(ancestor) &&
         (name.size() == ancestor.size() || name[ancestor.size()] == separator());
}

// A front end resolves the imports that name local code by path.
bool NameJudge::is_local(std::string_view name) const {
  const std::string_view root = root_of(name);
  return ecosystem_of(language_).local_imports == LocalImports::by_name && context_.is_local &&
         !is_standard_module(language_, root) && context_.is_local(root) &&
         !(context_.is_foreign && context_.is_foreign(name));
}

const NameRuling& NameJudge::ruling(std::string_view name) {
  const auto [entry, is_new] = rulings_.try_emplace(name);
  NameRuling& ruling = entry->second;
  if (!is_new) return ruling;
  ruling.match = policy_.match(language_, name);
  ruling.local = is_local(name) && !policy_.denies_by_name(language_, name);
  if (ruling.match.allowed || ruling.local) {
    const bool has_denied_part = policy_.denies_part_of(language_, name);
    ruling.permission = has_denied_part ? Permission::mostly_allowed : Permission::allowed;
  } else if (policy_.allows_part_of(language_, name)) {
    ruling.permission = Permission::partly_allowed;
  }
  return ruling;
}

bool NameJudge::is_singled_out(std::string_view name) {
  const Match& match = ruling(name).match;
  if (!match.entry) return false;
  if (*match.entry == name) return true;
  for (auto cut = name.find(separator()); cut != std::string_view::npos;
       cut = name.find(separator(), cut + 1)) {
    if (ruling(name.substr(0, cut)).permission == Permission::mostly_allowed) return true;
  }
  return false;
}

void NameJudge::explain_allowed(std::string_view name, Finding& finding) {
  const NameRuling& found = ruling(name);
  if (found.local) {
    finding.rule = Rule::local_module;
    finding.message = fmt::format("`{}` is local code, which is checked too", name);
  } else if (found.permission == Permission::partly_allowed) {
    finding.rule = Rule::partly_allowed;
    finding.message = fmt::format("parts of `{}` are allowed, so each use of it is judged", name);
  } else if (found.match.entry) {
    finding.rule = Rule::allowlisted;
    finding.message = fmt::format("`{}` is allowed by the entry `{}`", name, *found.match.entry);
  } else {
    finding.rule = Rule::not_denylisted;
    finding.message = fmt::format("no entry denies `{}`", name);
  }
}

void NameJudge::explain_refused(std::string_view name, Finding& finding) {
  const Match& match = ruling(name).match;
  if (!match.entry) {
    finding.rule = Rule::not_allowlisted;
    finding.message = fmt::format("`{}` is not on the policy's allowlist", name);
  } else {
    finding.rule = match.is_locked ? Rule::locked : Rule::denylisted;
    finding.message =
        fmt::format("`{}` is {} by the policy", name, match.is_locked ? "locked" : "denied");
    if (*match.entry != name) finding.message += fmt::format("'s entry `{}`", *match.entry);
  }
  finding.help = help_for(name);
}

const std::string& NameJudge::help_for(std::string_view name) {
  const auto [known, is_new] = helps_.try_emplace(name);
  if (!is_new) return known->second;
  const Match& match = ruling(name).match;
  std::vector<std::string> clauses;
  if (!match.reason.empty()) clauses.push_back(match.reason);

  // The policy's own reason is the advice, unless it is about the whole package and ours is not.
  const std::optional<Substitute> substitute = substitute_for(policy_, language_, name);
  const bool substitutes =
      substitute &&
      (match.reason.empty() ||
       (substitute->is_for_part && match.reason == policy_.match(language_, root_of(name)).reason));
  if (substitutes) clauses.emplace_back(substitute->advice);

  const std::string relatives = is_own_path(name) ? "" : relatives_of(name);
  if (relatives.empty() && policy_.mode(language_) == Mode::allowlist && !match.entry) {
    const bool is_answered = !clauses.empty();
    const Overview& allowed = overview();
    clauses.push_back(allowed.summary);
    if (!is_answered && !allowed.standard.empty() && is_standard_module(language_, root_of(name)))
      clauses.push_back(allowed.standard);
  } else {
    if (clauses.empty()) {
      clauses.push_back(fmt::format(
          "do without `{}`", match.entry && is_within(name, *match.entry) ? *match.entry : name));
    }
    // Names that only look alike, as `PurePath` does `Path`, would draw attention from the advice.
    if (!relatives.empty() && !substitute)
      clauses.push_back(fmt::format("of `{}`{}{}", root_of(name), kPartsLead, relatives));
  }
  return known->second = fmt::format("{}", fmt::join(clauses, kClauseSeparator));
}

const std::vector<std::string>& NameJudge::entries() {
  if (!entries_.empty()) return entries_;
  for (std::string_view entry : policy_.allowed_entries(language_)) {
    const bool is_name = !entry.starts_with("re:") && !entry.starts_with('@');
    if (is_name && entry.size() > 2 && entry.ends_with(std::string{separator(), '*'}))
      entry.remove_suffix(2);
    entries_.emplace_back(is_name && !entry.ends_with('*') ? without_scheme(language_, entry)
                                                           : entry);
  }
  std::ranges::sort(entries_);
  entries_.erase(std::unique(entries_.begin(), entries_.end()), entries_.end());
  return entries_;
}

// The allowed entries in the same package, without the package's name.
std::string NameJudge::relatives_of(std::string_view name) {
  const std::string_view root = root_of(name);
  std::vector<std::string_view> relatives;
  for (const std::string_view entry : entries()) {
    if (entry != root && is_within(entry, root) && !is_within(name, entry))
      relatives.push_back(entry.substr(root.size() + 1));
  }
  return shortened_list(relatives);
}

const NameJudge::Overview& NameJudge::overview() {
  if (!overview_.summary.empty()) return overview_;
  const std::vector<std::string_view> all(entries().begin(), entries().end());
  std::vector<std::string_view> standard;
  std::vector<std::string_view> others;
  for (const std::string_view entry : all) {
    (is_standard_module(language_, root_of(entry)) ? standard : others).push_back(entry);
  }
  std::string list =
      all.size() <= kFewEntries ? shortened_list(all) : list_by_module(language_, all);
  // A model can guess at the standard modules that are allowed, and not at the packages.
  if (standard.size() > kFewEntries) {
    list = list_by_module(language_, others) + (others.empty() ? "" : ", and ") +
           "some of the standard library";
    overview_.standard =
        fmt::format("of the standard library{}{}", kPartsLead, list_by_module(language_, standard));
  }
  overview_.summary =
      all.empty() ? "this policy allows no imports" : std::string(kAllowedLead) + list;
  return overview_;
}

}  // namespace importgate
