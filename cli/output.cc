#include "cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "analyzer/report/safe_text.h"

namespace importgate::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void write_stdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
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
