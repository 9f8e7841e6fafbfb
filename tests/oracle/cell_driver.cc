// Lets generated_cells.py use a CellHistory. A request is a line "VERB SIZE", then that many bytes:
// `start` a history under a policy, `check` a cell, or add one that `completed` or `raised`.
#include <iostream>
#include <string>

#include "analyzer/cells.h"
#include "analyzer/policy/load.h"

int main() {
  using namespace importgate;
  CellHistory history;
  Policy policy = parse_policy("{}");
  std::string verb;
  for (std::streamsize size = 0; std::cin >> verb >> size;) {
    std::string text(static_cast<std::size_t>(size), '\0');
    std::cin.ignore().read(text.data(), size);
    if (verb == "start") {
      history = CellHistory();
      policy = parse_policy(text);
    } else if (verb == "check") {
      const FileReport report = history.check("cell", text, policy, {.purpose = Purpose::run});
      std::cout << name_of(report.verdict) << '\n' << std::flush;
    } else {
      history.add(text, verb == "completed");
    }
  }
}
