#include <algorithm>
#include <iterator>
#include <tuple>

#include "lint/output.h"
#include "lint/policy/problem.h"
#include "lint/policy/writer.h"

namespace importgate::lint {
namespace {

constexpr std::ptrdiff_t kMostHolesShown = 3;

std::string severity_of(const Problem& problem) {
  return problem.is_error ? "error" : "warning";
}

Value value_of(const Problem& problem) {
  return table_value(
      {{"severity", text_value(severity_of(problem))},
       {"rule", text_value(problem.rule)},
       {"file", text_value(problem.place.file)},
       {"line", problem.place.line == 0 ? Value() : number_value(problem.place.line)},
       {"language", text_value(name_of(problem.language))},
       {"message", text_value(problem.message)},
       {"power", text_or_null(problem.power)},
       {"scripts", texts_value(problem.scripts)}});
}

Problems mistakes_in(const ChosenPolicy& chosen) {
  Problems problems;
  lint_lists(chosen, problems);
  lint_spelling(chosen, problems);
  lint_network(chosen, problems);
  return problems;
}

}  // namespace

int lint_policy(const PolicyRequest& request) {
  const ChosenPolicy chosen = choose_policy(request);
  Problems problems = mistakes_in(chosen);
  // Nobody can edit a built-in that is only extended, but its holes are the policy's own.
  std::erase_if(problems, [&](const Problem& problem) {
    return problem.place.file != chosen.name && is_built_in_policy(problem.place.file);
  });
  lint_holes(chosen, problems);
  for (const ChosenPolicy& nested : policies_nested_in(chosen)) {
    std::ranges::copy_if(mistakes_in(nested), std::back_inserter(problems),
                         [&](const Problem& problem) { return problem.place.file == nested.name; });
  }
  std::ranges::sort(problems, {}, [](const Problem& problem) {
    return std::tie(problem.place, problem.language, problem.message);
  });

  const auto errors =
      static_cast<std::size_t>(std::ranges::count(problems, true, &Problem::is_error));
  // Every such policy has the same holes, and listing them would bury its own mistakes.
  const bool is_ban_list = chosen.settings.mode == Mode::denylist &&
                           std::ranges::none_of(chosen.settings.files, is_built_in_policy) &&
                           std::ranges::count(problems, "hole", &Problem::rule) > kMostHolesShown;
  std::string text;
  if (is_ban_list) {
    text =
        describe(Place{chosen.name}) +
        ": warning: a denylist passes all that it does not name, and this one has " +
        counted(static_cast<std::size_t>(std::ranges::count(problems, "hole", &Problem::rule)),
                "known hole") +
        ", which --format json lists. For code that you trust, write `extends = \"lint\"` [hole]\n";
  }
  Value list = list_value({});
  for (const Problem& problem : problems) {
    list.items.push_back(value_of(problem));
    if (is_ban_list && problem.rule == "hole") continue;
    text += describe(problem.place) + ": " + severity_of(problem) + ": " +
            in_language(problem.language) + problem.message + " [" + problem.rule + "]\n";
    for (const std::string& script : problem.scripts) text += "    " + script + '\n';
  }
  text += counted(errors, "error") + ", " + counted(problems.size() - errors, "warning") +
          ". Lint knows only some holes: the sandbox is the boundary, not the policy.\n";
  write_stdout(request.json ? write_json(table_value(
                                  {{"version", number_value(1)}, {"problems", std::move(list)}}))
                            : text);
  return errors == 0 ? 0 : kFailedStatus;
}

}  // namespace importgate::lint
