#include "analyzer/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "analyzer/judge/name_judge.h"
#include "analyzer/judge/request_judge.h"
#include "analyzer/judge/wording.h"
#include "analyzer/policy/entry.h"
#include "analyzer/policy/settings.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

// Imports come first wherever they stand, since a refused one silences its uses.
std::vector<const Fact*> in_judging_order(const Facts& facts) {
  std::vector<const Fact*> order;
  order.reserve(facts.all().size());
  for (const Fact& fact : facts.all()) order.push_back(&fact);
  std::ranges::sort(order, {}, [](const Fact* fact) {
    return std::tuple(fact->kind != FactKind::import, fact->span.begin, fact);
  });
  return order;
}

auto place_of(const Finding& finding) {
  return std::tie(finding.line, finding.column, finding.end_line, finding.end_column);
}

auto identity_of(const Finding& finding) {
  return std::tuple_cat(place_of(finding),
                        std::tie(finding.name, finding.message, finding.decision));
}

class Judge {
 public:
  Judge(const SourceText& source, const Policy& policy, const CheckContext& context,
        Language language)
      : source_(source),
        policy_(policy),
        language_(language),
        context_(context),
        is_lint_(context.purpose == Purpose::lint),
        names_(policy, language, context),
        requests_(policy),
        unrestricted_(policy.mode(language) == Mode::none),
        skips_type_checking_(is_lint_ && policy.ignores_type_checking_blocks()) {}

  void consider(const Fact& fact) {
    // Nothing evaluates a quoted type, so only the names in it count, and only for a linter.
    if (fact.provenance.quoted &&
        (!is_lint_ || (fact.kind != FactKind::hold && fact.kind != FactKind::use &&
                       fact.kind != FactKind::release))) {
      return;
    }
    if (fact.provenance.type_checking && skips_type_checking_) {
      pass_over(fact);
    } else if (fact.kind == FactKind::effect) {
      if (fact.earlier.empty())
        effects.push_back({source_.position_of(fact.span.begin).line, fact.effect});
      if (policy_.denies(fact.effect)) add(fact, effect_finding(fact));
    } else if (!rests_on_unresolved(fact.provenance) || names_a_lock(fact)) {
      decide(fact);
    }
  }

  // Call this once every fact has been considered.
  std::vector<Import> allowed_imports(const Facts& facts) {
    std::ranges::sort(allowed_spans_);
    std::ranges::sort(refused_spans_);
    std::vector<const StatedImport*> allowed;
    for (const StatedImport& stated : facts.imports()) {
      if (std::ranges::binary_search(allowed_spans_, stated.span) &&
          !std::ranges::binary_search(refused_spans_, stated.span)) {
        allowed.push_back(&stated);
      }
    }
    std::ranges::sort(allowed, {}, [](const StatedImport* stated) {
      return std::pair(stated->span.begin, stated);
    });
    std::vector<Import> imports;
    imports.reserve(allowed.size());
    for (const StatedImport* stated : allowed) {
      Import& import = imports.emplace_back(stated->import);
      import.is_local = import.is_local || names_.is_local(import.module);
    }
    return imports;
  }

  std::vector<Finding> findings;
  std::vector<EffectSite> effects;

 private:
  // Whether the policy has already skipped or refused what led here.
  bool rests_on_unresolved(Provenance provenance) const {
    return !unrestricted_ && ((provenance.executed_text && policy_.exec() != Handling::resolve) ||
                              (provenance.folded_name && policy_.computed() != Handling::resolve));
  }

  // No setting undoes a lock, so a name that constants prove is judged whatever `computed` says.
  bool names_a_lock(const Fact& fact) const {
    if (fact.name.empty() || policy_.settings().lists(language_).locked.empty()) return false;
    const auto is_locked = [&](std::string_view name) {
      return policy_.match(language_, name).is_locked;
    };
    return (fact.origin == Origin::named && is_locked(fact.name)) ||
           std::ranges::any_of(split(fact.aliases, '\n'), is_locked);
  }

  void pass_over(const Fact& fact) {
    if (fact.kind != FactKind::import || fact.name.empty()) return;
    Finding finding = import_finding(fact);
    finding.decision = Decision::skipped;
    finding.rule = Rule::type_checking;
    finding.message = fmt::format("`{}` is imported only for type checkers", fact.name);
    add(fact, std::move(finding));
  }

  void decide(const Fact& fact) {
    switch (fact.kind) {
      case FactKind::import:
        decide_import(fact);
        break;
      case FactKind::route:
        decide_route(fact);
        break;
      case FactKind::exec:
        decide_exec(fact);
        break;
      case FactKind::request:
        // In every mode, as the proxy judges it.
        if (auto refusal = requests_.refusal_of(fact)) add(fact, std::move(*refusal));
        break;
      default:
        if (policy_.restricts(language_)) decide_reach(fact);
    }
  }

  static Finding import_finding(const Fact& fact) {
    Finding finding{.kind = FindingKind::computed_import, .name = std::string(fact.name)};
    if (fact.spelling == Spelling::syntax) finding.kind = FindingKind::import;
    if (fact.spelling == Spelling::literal) finding.kind = FindingKind::dynamic_import;
    return finding;
  }

  void decide_import(const Fact& fact) {
    const bool unresolved = fact.spelling == Spelling::folded && !unrestricted_ &&
                            policy_.computed() != Handling::resolve && !names_a_lock(fact);
    if (fact.name.empty() || unresolved) {
      add_unless_ignored(fact, computed_import_finding(fact, language_), policy_.computed());
      return;
    }
    Finding finding = import_finding(fact);
    if (const std::string_view alias = denied_alias_of(fact); !alias.empty()) {
      return refuse_alias(fact, alias, std::move(finding));
    }
    const bool is_free = unrestricted_ && (fact.origin != Origin::named ||
                                           !names_.ruling(fact.name).match.is_locked);
    if (fact.directive || is_free) {
      finding.rule = Rule::unrestricted;
      finding.message = fact.directive ? fmt::format("`{}` is always allowed", fact.name)
                                       : "the policy's mode is `none`, which allows every import";
    } else if (fact.origin != Origin::named) {
      decide_path(fact, finding);
    } else if (names_.ruling(fact.name).permission == Permission::refused) {
      refuse_name(fact, std::move(finding));
      silenced_.insert(fact.name);
      // `import a.b` also binds `a`.
      const std::string_view root = names_.root_of(fact.name);
      if (names_.ruling(root).permission == Permission::refused) silenced_.insert(root);
      return;
    } else {
      names_.explain_allowed(fact.name, finding);
    }
    if (finding.decision != Decision::refused && context_.chains_from) {
      const std::vector<ImportChain> chains = context_.chains_from(fact.name);
      for (const ImportChain& chain : chains) refuse_chain(fact, chain);
      if (!chains.empty()) return;
    }
    add(fact, std::move(finding));
  }

  std::string_view denied_alias_of(const Fact& fact) const {
    for (const std::string_view alias : split(fact.aliases, '\n')) {
      if (policy_.denies_by_name(language_, alias)) return alias;
    }
    return {};
  }

  // An allow entry can vouch for files that are not scanned, such as generated ones.
  std::string_view allowed_path_of(const Fact& fact) const {
    for (const std::string_view alias : split(fact.aliases, '\n')) {
      const Match match = policy_.match(language_, alias);
      if (is_own_path(alias) && match.allowed && match.entry) return alias;
    }
    return {};
  }

  void refuse_alias(const Fact& fact, std::string_view alias, Finding finding) {
    finding.name = alias;
    finding.decision = Decision::refused;
    names_.explain_refused(alias, finding);
    if (fact.origin == Origin::local && alias != fact.name) {
      finding.message += fmt::format(" (imported as `{}`)", fact.name);
    }
    add(fact, std::move(finding));
  }

  void refuse_chain(const Fact& fact, const ImportChain& chain) {
    const std::string reason = policy_.match(language_, chain.denied).reason;
    Finding finding = import_finding(fact);
    finding.name = chain.denied;
    finding.decision = Decision::refused;
    finding.rule = Rule::indirect_import;
    finding.message = fmt::format("`{}` is denied here, and this import leads to it: {}",
                                  chain.denied, chain.steps);
    finding.help =
        reason.empty() ? "move what is needed to a module that does not import it" : reason;
    add(fact, std::move(finding));
  }

  void decide_path(const Fact& fact, Finding& finding) {
    if (fact.origin == Origin::local) {
      finding.rule = Rule::local_module;
      finding.message = fmt::format("`{}` is local: data, or code that is checked too", fact.name);
    } else if (const std::string_view path = allowed_path_of(fact); !path.empty()) {
      names_.explain_allowed(path, finding);
    } else if (is_lint_ && fact.name.starts_with('.') &&
               names_.ruling(fact.name).permission != Permission::refused) {
      // A trusted author may check one file of many under a denylist.
      names_.explain_allowed(fact.name, finding);
    } else {
      const FindingKind kind = finding.kind;
      finding = unscanned_finding(fact);
      finding.kind = kind;
      // Such a policy passes over every other import that it cannot judge.
      if (is_lint_ && policy_.mode(language_) == Mode::denylist &&
          policy_.computed() == Handling::ignore) {
        finding.decision = Decision::skipped;
      }
    }
  }

  void decide_reach(const Fact& fact) {
    const Permission permission = names_.ruling(fact.name).permission;
    if (permission == Permission::allowed || is_silenced(fact.name)) return;
    const bool tentative = fact.tentative || fact.kind == FactKind::mention;
    if (tentative && permission != Permission::mostly_allowed &&
        !names_.is_singled_out(fact.name)) {
      return;
    }
    // Tentative facts show every use of a denied part, but not every use of an unlisted part.
    const bool releases =
        fact.kind == FactKind::release ||
        (fact.kind == FactKind::spread && permission == Permission::partly_allowed);
    if (releases && permission != Permission::refused) {
      if (fact.provenance.quoted) return;
      add_unless_ignored(fact, release_finding(fact), policy_.computed());
      return;
    }
    if (permission == Permission::mostly_allowed) return;
    if (fact.kind == FactKind::hold && permission == Permission::partly_allowed) return;
    refuse_name(fact, {.kind = FindingKind::attribute, .name = std::string(fact.name)});
    if (fact.kind == FactKind::hold) silenced_.insert(fact.name);
  }

  void decide_route(const Fact& fact) {
    const bool resolves = unrestricted_ || policy_.computed() == Handling::resolve;
    if ((fact.spelling == Spelling::folded && resolves) || is_silenced(fact.name)) return;
    add_unless_ignored(fact, route_finding(fact, language_), policy_.computed());
  }

  void decide_exec(const Fact& fact) {
    const Handling handling = unrestricted_ ? Handling::resolve : policy_.exec();
    Finding finding = exec_finding(fact, handling == Handling::reject, policy_, language_);
    const bool known = fact.spelling == Spelling::literal || fact.spelling == Spelling::folded;
    if (!known || handling != Handling::resolve) {
      add_unless_ignored(fact, std::move(finding), handling);
      return;
    }
    finding.decision = Decision::allowed;
    finding.message += ", and is checked as code";
    add(fact, std::move(finding));
  }

  bool is_silenced(std::string_view name) const {
    while (!silenced_.empty() && !name.empty()) {
      if (silenced_.contains(name)) return true;
      const std::size_t cut = name.rfind(names_.separator());
      name = name.substr(0, cut == std::string_view::npos ? 0 : cut);
    }
    return false;
  }

  void refuse_name(const Fact& fact, Finding finding) {
    finding.decision = Decision::refused;
    names_.explain_refused(fact.name, finding);
    add(fact, std::move(finding));
  }

  void add_unless_ignored(const Fact& fact, Finding refusal, Handling handling) {
    if (unrestricted_ || handling == Handling::ignore) refusal.decision = Decision::skipped;
    add(fact, std::move(refusal));
  }

  void add(const Fact& fact, Finding finding) {
    if (findings.size() == kMaxFindings) {
      throw TooComplex(fact.span, fmt::format("there are more than {} findings", kMaxFindings));
    }
    const Position start = source_.position_of(fact.span.begin);
    const Position end = source_.position_of(fact.span.end);
    finding.line = start.line;
    finding.column = start.column;
    finding.end_line = end.line;
    finding.end_column = end.column;
    if (finding.decision == Decision::refused) {
      refused_spans_.push_back(fact.span);
    } else {
      finding.help.clear();
    }
    if (finding.decision == Decision::allowed && fact.kind == FactKind::import) {
      allowed_spans_.push_back(fact.span);
    }
    if (fact.provenance.executed_text) finding.message += " (in text that is run as code)";
    if (!fact.earlier.empty()) finding.message += fmt::format(" ({})", fact.earlier);
    findings.push_back(std::move(finding));
  }

  const SourceText& source_;
  const Policy& policy_;
  Language language_;
  const CheckContext& context_;
  bool is_lint_;
  NameJudge names_;
  RequestJudge requests_;
  bool unrestricted_;
  bool skips_type_checking_;
  // Refused names whose further uses need no findings of their own.
  std::unordered_set<std::string_view> silenced_;
  std::vector<Span> allowed_spans_;  // of imports
  std::vector<Span> refused_spans_;
};

}  // namespace

void judge(const Facts& facts, const SourceText& source, const Policy& policy,
           const CheckContext& context, FileReport& report) {
  Judge judge(source, policy, context, report.language);
  for (const Fact* fact : in_judging_order(facts)) judge.consider(*fact);

  std::ranges::sort(judge.findings, {}, identity_of);
  const auto repeated_findings = std::ranges::unique(judge.findings, {}, identity_of);
  judge.findings.erase(repeated_findings.begin(), repeated_findings.end());
  std::ranges::sort(judge.effects);
  const auto repeated_effects = std::ranges::unique(judge.effects);
  judge.effects.erase(repeated_effects.begin(), repeated_effects.end());

  report.imports = judge.allowed_imports(facts);
  report.findings = std::move(judge.findings);
  report.effects = std::move(judge.effects);
  const bool refused =
      std::ranges::count(report.findings, Decision::refused, &Finding::decision) != 0;
  report.verdict = refused ? Verdict::refused : Verdict::allowed;
}

}  // namespace importgate
