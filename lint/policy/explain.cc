#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/check.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/policy/packages.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "lint/node/node_resolver.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/writer.h"
#include "lint/project/project_policy.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;
using Contender = Matcher::Contender;

constexpr std::size_t kMostParts = 12;

std::string python_script_for(const std::string& name) {
  const Language language = Language::python;
  const std::string_view parent = parent_of(language, name);
  if (parent.empty()) return "import " + name;
  // What a module only exposes cannot be imported from, but can be reached.
  if (real_name_of(language, parent) != parent) {
    return "import " + std::string(first_component(language, name)) + "\n" + name;
  }
  return "from " + std::string(parent) + " import " + name.substr(parent.size() + 1);
}

std::string script_for(Language language, const std::string& name) {
  switch (language) {
    case Language::python:
      return python_script_for(name);
    case Language::javascript:
      return "require(" + string_literal(name) + ")";
  }
  unknown_enumerator();
}

// For a name that is no entry in the default language.
std::string language_hint(Language tried, const std::string& name) {
  if (Endpoint::parse(name, 0)) return "; for a host, give a URL";
  if (tried != choose_language(std::nullopt, "")) return {};
  for (const Language other : kLanguages) {
    if (!try_entry(other, List::allow, name)) continue;
    return fmt::format("; for {}, pass --language {}", ecosystem_of(other).title, name_of(other));
  }
  return {};
}

std::string why_outranked(const Contender& loser, const Contender& winner) {
  const auto is_plain = [](const Contender& contender) {
    return contender.entry->kind == Entry::Kind::name && contender.twin.empty();
  };
  if (loser.depth != winner.depth) return "the longer match wins";
  if (loser.layer != winner.layer) return "the later layer wins";
  if (is_plain(loser) != is_plain(winner))
    return "a plain name beats a pattern, a group or a twin's denial";
  return loser.entry->list != winner.entry->list ? "deny beats allow" : "it says the same";
}

class Explanation {
 public:
  Explanation(const ChosenPolicy& chosen, const std::vector<std::size_t>& overrides,
              Language language, std::string name, Resolution resolution)
      : chosen_(chosen),
        overrides_(overrides),
        language_(language),
        name_(std::move(name)),
        resolution_(std::move(resolution)),
        settings_(with_overrides(chosen.settings, overrides)),
        policy_(make_policy(chosen.name, settings_)),
        matcher_(language, all_layers(settings_.lists(language))),
        locks_(language, {settings_.lists(language).locked}) {
    scan();
    // The mode or the language may decide before any entry does.
    if (match_.entry) contenders_ = matcher_.contenders(judged_);
    if (match_.is_locked) {
      const std::vector<Contender> locks = locks_.contenders(judged_);
      contenders_.insert(contenders_.begin(), locks.begin(),
                         locks.begin() + (locks.empty() ? 0 : 1));
    }
    find_parts();
  }

  bool is_refused() const { return refusal_.has_value(); }

  std::string text() const {
    std::string text = backticked(name_) + " is " + verdict() + ".\n";
    const auto say = [&](const std::string& line) { text += "  " + line + '\n'; };
    if (judged_ != name_) say("It is judged as " + backticked(judged_) + ".");
    if (contenders_.empty()) say(without_entry());
    for (const Contender& contender : contenders_) {
      const bool wins = &contender == contenders_.data();
      say((wins ? "Decided by " : "It beats ") + describe(*contender.entry) + ", in " +
          layer_of(contender) +
          (contender.twin.empty() ? "" : ", as a twin of " + backticked(contender.twin)) +
          (wins ? "." : ": " + why_it_loses(contender) + "."));
    }
    if (refusal_ && !match_.reason.empty()) say("Reason: " + escape_controls(match_.reason));
    if (refusal_ && info_of(refusal_->rule).kind != RuleKind::list) {
      say("The rule " + backticked(name_of(refusal_->rule)) +
          " refuses it: " + escape_controls(refusal_->message) + ".");
    }
    if (has_parts_) say(parts_line());
    for (const std::string& note : notes()) say(note);
    return text;
  }

  Value value() const {
    Value entries = list_value({});
    for (const Contender& contender : contenders_) {
      const Entry& entry = *contender.entry;
      const bool wins = &contender == contenders_.data();
      entries.items.push_back(
          table_value({{"entry", text_value(entry.written)},
                       {"list", text_value(name_of(entry.list))},
                       {"file", text_value(entry.place.file)},
                       {"line", entry.place.line == 0 ? Value() : number_value(entry.place.line)},
                       {"layer", text_value(layer_kind(contender))},
                       {"twin", text_or_null(contender.twin)},
                       {"loses_because", text_or_null(wins ? "" : why_it_loses(contender))}}));
    }
    return table_value({{"version", number_value(1)},
                        {"name", text_value(name_)},
                        {"judged_as", text_value(judged_)},
                        {"verdict", text_value(refusal_         ? "refused"
                                               : match_.allowed ? "allowed"
                                                                : "partly-allowed")},
                        {"rule", text_or_null(refusal_ ? name_of(refusal_->rule) : "")},
                        {"reason", text_or_null(refusal_ ? match_.reason : "")},
                        {"entries", std::move(entries)},
                        {"parts", texts_value(parts_)}});
  }

 private:
  std::string why_it_loses(const Contender& loser) const {
    return match_.is_locked ? "nothing undoes a lock" : why_outranked(loser, contenders_.front());
  }

  // The verdict is that of a real scan.
  void scan() {
    CheckContext context;
    context.resolve = [this](std::string_view /*specifier*/, bool /*is_required*/) {
      return resolution_;
    };
    const FileReport report =
        check_source("name", script_for(language_, name_), language_, policy_, context);
    if (report.verdict == Verdict::invalid) {
      throw PolicyError(
          "no import statement can name " + backticked(name_) +
          (name_.find('-') == std::string::npos ? "" : "; " + advice_for_package(name_)));
    }
    judged_ = resolution_.packages.empty() ? real_name_of(language_, name_)
                                           : resolution_.packages.front();
    if (resolution_.is_allowed_by_path)
      judged_ = *std::ranges::find_if(resolution_.aliases, is_own_path);
    const auto refused = std::ranges::find(report.findings, Decision::refused, &Finding::decision);
    if (refused != report.findings.end()) {
      refusal_ = *refused;
      if (refused->name) judged_ = without_scheme(language_, *refused->name);
    }
    match_ = policy_.match(language_, judged_);
    if (resolution_.is_own || !resolution_.packages.empty()) match_.allowed = !refusal_;
  }

  void find_parts() {
    has_parts_ = !refusal_ && (match_.allowed ? policy_.denies_part_of(language_, judged_)
                                              : policy_.allows_part_of(language_, judged_));
    if (!has_parts_) return;
    const List list = match_.allowed ? List::deny : List::allow;
    for (const std::string& written : matcher_.entries_in_force(list)) {
      const Entry entry = parse_entry(language_, list, written);
      if (entry.pattern ? entry.pattern->may_match_below(judged_)
                        : entry.canonical.starts_with(judged_ + separator_of(language_))) {
        parts_.push_back(written);
      }
    }
  }

  std::string verdict() const {
    return refusal_ ? "refused" : match_.allowed ? "allowed" : "partly allowed";
  }

  std::string parts_line() const {
    std::string line =
        match_.allowed
            ? "Each use of it is judged, since parts are denied"
            : "It may be imported, and each use of it is judged, since parts are allowed";
    for (std::size_t i = 0; i < std::min(parts_.size(), kMostParts); ++i)
      line += (i == 0 ? ": " : ", ") + backticked(parts_[i]);
    if (parts_.size() > kMostParts)
      line += " and " + std::to_string(parts_.size() - kMostParts) + " more";
    return line + ".";
  }

  std::string without_entry() const {
    const Mode mode = policy_.mode(language_);
    auto place = settings_.places.find(mode_key_in_force(settings_, language_));
    const std::string setting =
        "the mode is " + backticked(name_of(mode)) + " (" +
        (place == settings_.places.end() ? "the default" : describe(place->second)) + ").";
    if (resolution_.is_own) return "No entry covers it, and the project's own files need none.";
    if (mode == Mode::none) return "The lists are off: " + setting;
    if (is_always_allowed(language_, judged_))
      return backticked(first_component(language_, judged_)) + " is always allowed.";
    return "No entry covers it, and " + setting;
  }

  std::string_view layer_kind(const Contender& contender) const {
    if (match_.is_locked && &contender == contenders_.data()) return "locked";
    const std::size_t files = chosen_.settings.lists(language_).layers.size();
    if (contender.layer >= settings_.lists(language_).layers.size()) return "flags";
    if (contender.layer >= files) return "override";
    return contender.entry->place.file == chosen_.name ? "policy" : "extends";
  }

  std::string layer_of(const Contender& contender) const {
    const std::string_view kind = layer_kind(contender);
    if (kind == "override") {
      const std::size_t index =
          overrides_.at(contender.layer - chosen_.settings.lists(language_).layers.size());
      return "the override at " + describe(chosen_.settings.overrides[index].place);
    }
    if (kind == "locked") return "`locked`";
    return kind == "flags"    ? "the flags"
           : kind == "policy" ? "the policy itself"
                              : "a policy that it extends";
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    const Ecosystem& ecosystem = ecosystem_of(language_);
    if (chosen_.root_name != chosen_.name) {
      notes.push_back("The policy here is " + backticked(chosen_.name) + ", which is nested in " +
                      backticked(chosen_.root_name) + ".");
    }
    if (policy_.mode(language_) == Mode::none) return notes;
    const std::string_view root = first_component(language_, judged_);
    if (const auto module = module_of_package(root); module && ecosystem.has_distribution_names) {
      notes.push_back(backticked(root) + " is a package's name; its module is " +
                      backticked(*module) + ".");
    } else if (refusal_ && ecosystem.local_imports == LocalImports::by_name &&
               !is_standard_module(language_, root) &&
               !policy_.denies_by_name(language_, judged_)) {
      notes.emplace_back(
          "A project's own module of this name would be allowed, since no entry denies it by "
          "name.");
    }
    if (settings_.indirect && policy_.denies_by_name(language_, judged_)) {
      notes.emplace_back(
          "Under `indirect`, it may not be reached through the project's own modules either.");
    } else if (settings_.indirect && !refusal_) {
      notes.emplace_back(
          "Under `indirect`, a check refuses it if it is the project's own and leads to a denied "
          "name.");
    }
    for (std::size_t i = 0; i < chosen_.settings.overrides.size(); ++i) {
      if (std::ranges::count(overrides_, i) != 0) continue;
      std::vector<std::size_t> more = overrides_;
      more.insert(std::ranges::upper_bound(more, i), i);
      const Policy other = make_policy("", with_overrides(chosen_.settings, more));
      const bool allows = is_own_path(judged_) ? !other.denies_by_name(language_, judged_)
                                               : other.match(language_, judged_).allowed;
      if (allows == match_.allowed) continue;
      notes.push_back("The override at " + describe(chosen_.settings.overrides[i].place) +
                      (match_.allowed ? " denies" : " allows") + " it for some paths: see --path.");
    }
    return notes;
  }

  const ChosenPolicy& chosen_;
  const std::vector<std::size_t>& overrides_;
  Language language_;
  std::string name_;
  Resolution resolution_;
  Settings settings_;
  Policy policy_;
  Matcher matcher_;
  Matcher locks_;
  std::string judged_;
  std::optional<Finding> refusal_;
  Match match_;
  std::vector<Contender> contenders_;
  bool has_parts_ = false;
  std::vector<std::string> parts_;
};

ProjectPolicy project_policy_of(const ChosenPolicy& chosen) {
  // A pipe has been read, and its paths start at the working folder.
  if (!fs::is_regular_file(chosen.root_name)) return ProjectPolicy(chosen.policy);
  return ProjectPolicy(PolicyOptions{.policy = chosen.root_name});
}

// Where a check would find that a JavaScript specifier leads from a file, which need not exist.
Resolution resolve_from(const std::string& path, const std::string& specifier,
                        const ProjectPolicy& project) {
  FilterSettings settings{.policy = project};
  LocalModules modules({}, {}, settings);
  const SourceFile file{
      .path = path, .location = planned_location(path), .language = Language::javascript};
  return NodeResolver(modules, project).resolve(file, specifier, false).resolution;
}

// For a name that was explained in the default language only because none was given.
std::string other_languages_note(const Policy& policy, Language explained,
                                 const std::string& name) {
  for (const Language other : kLanguages) {
    if (other == explained || !is_plain_name(other, name) || !policy.denies_by_name(other, name))
      continue;
    return fmt::format("  This is for {}. In {} it is denied: pass --language {}.\n",
                       ecosystem_of(explained).title, ecosystem_of(other).title, name_of(other));
  }
  return {};
}

}  // namespace

int explain_name(const PolicyRequest& request, const std::string& name,
                 const std::optional<std::string>& path) {
  PolicyRequest with_language = request;
  const Language language = is_own_path(name) && !request.language
                                ? Language::javascript
                                : choose_language(request.language, path.value_or(""));
  with_language.language = language_named(name_of(language));
  Entry entry;
  try {
    entry = parse_entry(language, List::allow, name);
  } catch (const PolicyError& error) {
    throw PolicyError(backticked(name) + ": " + error.what() + language_hint(language, name));
  }
  if (entry.kind != Entry::Kind::name)
    throw PolicyError("explain takes one name, not a pattern or group");

  const ChosenPolicy chosen =
      choose_policy(with_language, path ? std::vector{*path} : std::vector<std::string>());
  std::optional<std::string> relative;
  Resolution resolution;
  if (path) {
    ProjectPolicy project = project_policy_of(chosen);
    project.reach({*path});
    relative = project.path_in_policy(planned_location(*path));
    if (language == Language::javascript && !is_standard_module(language, entry.canonical)) {
      resolution = resolve_from(*path, entry.canonical, project);
    }
  }
  if (is_own_path(entry.canonical)) resolution = {.is_own = true, .aliases = {entry.canonical}};
  const std::vector<std::size_t> overrides =
      relative ? overrides_for(chosen.settings, *relative) : std::vector<std::size_t>();
  const Explanation explanation(chosen, overrides, language, entry.canonical,
                                std::move(resolution));
  std::string text = explanation.text();
  if (relative && chosen.policy.excludes(*relative)) {
    text += "  The path is under `exclude`, so a check of its folder leaves it out.\n";
  }
  if (!request.language && !path && !explanation.is_refused())
    text += other_languages_note(chosen.policy, language, name);
  write_stdout(request.json ? write_json(explanation.value()) : text);
  return explanation.is_refused() ? kFailedStatus : 0;
}

}  // namespace importgate::lint
