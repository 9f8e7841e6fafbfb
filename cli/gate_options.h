// --min-isolation and --python, for every subcommand that starts sandboxes.
#pragma once

#include <string>

#include "gate/request.h"

namespace importgate::cli {

// Throws, naming the tiers, if `name` is none of them.
Isolation parse_isolation(const std::string& name);

// `parser` is a CLI::App.
template <typename Parser>
void add_isolation_option(Parser& parser, std::string& floor) {
  parser.add_option("--min-isolation", floor, "container, kernel or vm (kernel)")
      ->type_name("TIER");
}

template <typename Parser>
void add_python_option(Parser& parser, std::string& python) {
  parser.add_option("--python", python, "The interpreter or venv that scripts get (python3)")
      ->type_name("PATH");
}

}  // namespace importgate::cli
