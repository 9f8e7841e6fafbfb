#include "cli/output.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "analyzer/report/safe_text.h"
#include "gate/base/posix.h"

namespace importgate::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void write_stdout(std::string_view text) try {
  write_all(STDOUT_FILENO, text);
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), "cannot write to standard output");
}

void print_error(std::string_view message) {
  const std::string line = "importgate: " + escape_controls(message) + "\n";
  std::fputs(line.c_str(), stderr);
}

Colour colour_for(int fd) {
  const bool wanted = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return wanted && isatty(fd) == 1 ? Colour::on : Colour::off;
}

}  // namespace importgate::cli
