// The commands that need the gate, in a program that was built without it.
#include <stdexcept>
#include <string>

#include "cli/command.h"

namespace importgate::cli {
namespace {

Command add_missing(Parser program, const std::string& name, int error_status = 2) {
  Parser parser = program.add_command(name, "Only in the whole program, on Linux");
  parser.leave_words_unparsed();
  const auto refuse = [name]() -> int {
    throw std::runtime_error(
        "`" + name + "` needs the whole program, on Linux: this one has `check` and `policy`. " +
        "To use a daemon from here, call Gate(url) in Python, or `python -m importgate mcp --url`");
  };
  return {parser, refuse, error_status};
}

}  // namespace

Command add_run(Parser program) {
  // As for any run that never started.
  return add_missing(program, "run", 125);
}

Command add_serve(Parser program) {
  return add_missing(program, "serve");
}

Command add_mcp(Parser program) {
  return add_missing(program, "mcp");
}

Command add_doctor(Parser program) {
  return add_missing(program, "doctor");
}

Command add_token(Parser program) {
  return add_missing(program, "token");
}

Command add_verify(Parser program) {
  return add_missing(program, "verify");
}

}  // namespace importgate::cli
