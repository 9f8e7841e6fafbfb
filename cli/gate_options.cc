#include "cli/gate_options.h"

#include <stdexcept>
#include <vector>

#include "analyzer/policy/spelling.h"
#include "gate/runtime/node_packages.h"

namespace importgate::cli {

Isolation parse_isolation(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Isolation isolation : kIsolations) {
    if (name_of(isolation) == name) return isolation;
    names.push_back(name_of(isolation));
  }
  throw std::runtime_error("--min-isolation: " + backticked(name) + " is not a tier; " +
                           suggest(name, names));
}

void add_isolation_option(Parser parser, std::string& floor) {
  parser
      .add_option("--min-isolation", floor,
                  "The weakest tier to accept: container, kernel or vm (kernel)")
      .type_name("TIER");
}

void add_mount_option(Parser parser, std::vector<std::string>& mounts) {
  parser.add_option("--mount", mounts, "A folder or file that scripts can read at /data/NAME")
      .type_name("[NAME=]PATH")
      .one_value_each_time();
}

void add_python_option(Parser parser, std::string& python) {
  parser.add_option("--python", python, "The interpreter or venv that scripts get (python3)")
      .type_name("PATH");
}

void add_node_modules_option(Parser parser, std::string& folder) {
  parser.add_option("--node-modules", folder, "The packages that JavaScript gets (none)")
      .type_name("DIR")
      .check([](const std::string& path) {
        return find_node_modules(path) ? "" : "it is no node_modules folder, and has none in it";
      });
}

}  // namespace importgate::cli
