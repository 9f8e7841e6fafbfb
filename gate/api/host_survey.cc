#include "gate/api/host_survey.h"

#include <algorithm>
#include <future>

#include "analyzer/policy/load.h"
#include "analyzer/report/safe_text.h"
#include "gate/runtime/node_packages.h"

namespace importgate::server {

bool HostSurvey::can_meet(Isolation floor) const {
  bool has_one = false;
  for (const Tier& tier : tiers) {
    if (tier.isolation < floor) continue;
    if (tier.fault && tier.has_worked) return false;
    has_one |= !tier.fault;
  }
  return has_one;
}

bool HostSurvey::has_lost_an_interpreter() const {
  return std::ranges::any_of(interpreters, [](const Interpreter& interpreter) {
    return interpreter.fault && interpreter.has_worked;
  });
}

std::optional<Language> HostSurvey::working_language() const {
  for (const Interpreter& interpreter : interpreters) {
    if (!interpreter.fault) return interpreter.language;
  }
  return std::nullopt;
}

HostSurvey::Interpreter survey_interpreter(Gate& gate, const HostSurvey::Interpreter& last,
                                           int cancel_fd) try {
  const auto runtime = gate.runtime(last.language, cancel_fd);
  if (runtime->generation == last.generation) return last;
  return {.language = last.language,
          .version = to_valid_utf8(runtime->version),
          .packages = runtime->node_modules.empty()
                          ? list_python_packages(runtime->packages->folders())
                          : list_node_packages(runtime->node_modules),
          .generation = runtime->generation,
          .has_worked = true};
} catch (const std::runtime_error& error) {
  return {.language = last.language,
          .fault = to_valid_utf8(error.what()),
          .has_worked = last.has_worked};
}

// The supervisor tries the walls before it starts any script.
HostSurvey::Tier probe_tier(Gate& gate, HostSurvey::Tier last, Language language, int cancel_fd) {
  const Result result = gate.run(
      {.script = File{"probe", std::string(driver_of(language).probe)}, .language = language},
      {load_policy("none"), last.isolation, last.isolation},
      {.cancel_fd = cancel_fd, .starts_cold = true});
  const bool works =
      result.outcome.status == Status::completed && result.outcome.out.bytes == "42\n";
  last.fault = works ? std::nullopt : std::optional(to_valid_utf8(what_happened(result)));
  last.has_worked |= works;
  return last;
}

HostSurvey survey_host(Gate& gate, int cancel_fd) {
  HostSurvey survey;
  const auto add_next_interpreter = [&] {
    const Language language = kLanguages.at(survey.interpreters.size());
    survey.interpreters.push_back(survey_interpreter(gate, {language}, cancel_fd));
  };
  const auto has_more = [&] { return survey.interpreters.size() < kLanguages.size(); };
  while (has_more() && !survey.working_language()) add_next_interpreter();

  std::vector<std::future<HostSurvey::Tier>> probes;
  for (const auto& backend : gate.placer().backends()) {
    probes.push_back(std::async(std::launch::async, probe_tier, std::ref(gate),
                                HostSurvey::Tier{backend->isolation(), backend->name()},
                                survey.working_language().value_or(kLanguages.back()), cancel_fd));
  }
  while (has_more()) add_next_interpreter();
  for (auto& probe : probes) survey.tiers.push_back(probe.get());
  return survey;
}

}  // namespace importgate::server
