// importgate._core: the analyzer, for python/importgate/_check.py, which validates the arguments.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/lone_script.h"
#include "analyzer/network/grants.h"
#include "analyzer/policy/entry.h"
#include "analyzer/policy/load.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/language_name.h"
#include "analyzer/report/safe_text.h"
#include "python/binding/shutdown.h"

namespace importgate {
namespace {

namespace nb = nanobind;

std::string_view view_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

nb::str to_python(std::string_view text) {
  const std::string valid = to_valid_utf8(text);
  return nb::str(valid.data(), valid.size());
}

Language known_language(std::string_view name) {
  if (const auto language = language_named(name)) return language->language;
  throw nb::value_error("unknown language");
}

nb::object policy_error_type() {
  return nb::module_::import_("importgate._errors").attr("PolicyError");
}

[[noreturn]] void raise_in_python(const PolicyError& error) {
  PyErr_SetObject(policy_error_type().ptr(), to_python(error.what()).ptr());
  throw nb::python_error();
}

// The loader would blame the command line's flag.
void validate(Language language, List list, const std::vector<std::string>& entries) {
  for (const std::string& text : entries) {
    try {
      parse_entry(language, list, text);
    } catch (const PolicyError& error) {
      throw PolicyError(backticked(text) +
                        (list == List::allow ? " in `allow`: " : " in `deny`: ") +
                        escape_controls(error.what()));
    }
  }
}

Policy load(const nb::bytes& name_or_path, const nb::callable& read, const std::string& language,
            std::vector<std::string> allow, std::vector<std::string> deny) {
  const auto read_file = [&](const std::string& path) {
    try {
      const nb::object content =
          nb::steal(binding::call_python(read.ptr(), nb::bytes(path.data(), path.size()).ptr()));
      if (!content.is_valid()) throw nb::python_error();
      return std::string(view_of(nb::cast<nb::bytes>(content)));
    } catch (const nb::python_error& error) {
      if (!error.matches(policy_error_type())) throw;
      // The loader adds the place that named the file.
      throw PolicyError(nb::str(error.value()).c_str());
    }
  };
  try {
    validate(known_language(language), List::allow, allow);
    validate(known_language(language), List::deny, deny);
    return load_policy(std::string(view_of(name_or_path)), read_file,
                       {std::move(allow), std::move(deny), known_language(language)});
  } catch (const PolicyError& error) {
    raise_in_python(error);
  }
}

void require_secrets(const Policy& policy) try {
  if (const NetworkGrants* grants = policy.network()) grants->require_secrets();
} catch (const PolicyError& error) {
  raise_in_python(error);
}

// `text` is a built-in's name, or TOML or JSON.
Policy request_policy(const nb::bytes& text) {
  const std::string source(view_of(text));
  return is_built_in_policy(source) ? load_policy(source) : parse_policy(source);
}

std::vector<std::string> common_grants(const nb::bytes& granted, const nb::bytes& wanted) try {
  const Policy operators = request_policy(granted);
  const Policy requests = request_policy(wanted);
  if (operators.network() == nullptr || requests.network() == nullptr) return {};
  return narrowed(*operators.network(), *requests.network()).entries();
} catch (const PolicyError& error) {
  raise_in_python(error);
}

nb::tuple request_rules(const nb::bytes& text) {
  try {
    const Policy policy = request_policy(text);
    nb::list lists;
    for (const Language language : kLanguages) {
      lists.append(nb::make_tuple(
          to_python(name_of(language)), to_python(name_of(policy.mode_in_effect(language))),
          policy.allowed_entries(language), policy.denied_entries(language)));
    }
    nb::list effects;
    for (int number = 0; number <= static_cast<int>(Effect::deserialize); ++number) {
      const auto effect = static_cast<Effect>(number);
      if (policy.denies(effect)) effects.append(to_python(name_of(effect)));
    }
    return nb::make_tuple(policy.shell(), effects, lists);
  } catch (const PolicyError& error) {
    raise_in_python(error);
  }
}

// In the order of the fields of importgate.Finding.
nb::tuple to_python(const Finding& finding) {
  const bool refused = finding.decision == Decision::refused;
  return nb::make_tuple(finding.line, finding.column, finding.end_line, finding.end_column,
                        to_python(name_of(finding.kind)),
                        finding.name ? nb::object(to_python(*finding.name)) : nb::none(),
                        to_python(name_of(finding.decision)), to_python(name_of(finding.rule)),
                        to_python(finding.message),
                        refused ? nb::object(to_python(finding.help)) : nb::none());
}

nb::tuple scan(const nb::bytes& code, bool is_text, const nb::bytes& path,
               const std::string& language_name, const Policy& policy) {
  const Language language = known_language(language_name);
  // Both are immutable, and the caller holds them.
  const std::string_view source = view_of(code);
  const std::string_view name = view_of(path);
  FileReport report;
  {
    const binding::Scanning without_gil;
    report = check_lone_script(name, source, is_text, language, policy);
  }
  nb::list findings;
  for (const Finding& finding : report.findings) findings.append(to_python(finding));
  nb::list effects;
  for (const EffectSite& site : report.effects) {
    effects.append(nb::make_tuple(site.line, to_python(name_of(site.effect))));
  }
  return nb::make_tuple(to_python(policy.name()), to_python(report.path),
                        to_python(name_of(report.verdict)), findings, effects);
}

}  // namespace
}  // namespace importgate

NB_MODULE(_core, module) {
  importgate::binding::await_scans_at_exit();
  // A daemon thread may still hold a policy when the interpreter ends.
  nanobind::set_leak_warnings(false);
  module.attr("MAX_POLICY_BYTES") = importgate::kMaxPolicyBytes;
  const nanobind::class_<importgate::Policy> policy(module, "Policy");
  module.def("load_policy", &importgate::load);
  module.def("request_rules", &importgate::request_rules);
  module.def("require_secrets", &importgate::require_secrets);
  module.def("common_grants", &importgate::common_grants);
  module.def("scan", &importgate::scan);
}
