// Turns IPython's cells into the Python that they run, and a list of what else they do.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/notebook/magics.h"
#include "analyzer/python/notebook/shell_calls.h"
#include "analyzer/python/notebook/traced_text.h"
#include "analyzer/source/layout.h"

namespace importgate::notebook {

// What a cell does that is not Python.
struct Command {
  Span span;
  std::string spelling;             // such as "%pip"
  Action action = Action::nothing;  // or `shell`, or `unscanned`
  std::optional<Effect> effect;
};

// Every span and origin is in the cell as the user wrote it.
struct Translation {
  TracedText python;
  std::vector<TracedText> scripts;  // each runs in a Python of its own
  std::vector<Command> commands;
  Layout layout;
};

class Translator {
 public:
  // Cells come in order: a variable hides the magic of the same name.
  Translation translate(std::string_view cell);

 private:
  void add_cell(Piece cell);
  void add_cell_magic(Piece cell);
  void add_script(Piece script);
  bool is_automagic(Piece cell) const;
  void add_line(Piece text, const Line& line);
  void add_command(Piece before, Piece command);
  void add_line_magic(Piece before, Piece command);
  void add_code(Piece before, Piece code, bool is_value);
  void add_imports(Piece names);
  void add_expansions(Piece arguments);
  void add_shell_calls(const Line& line);
  void note(Piece where, std::string_view spelling, const Magic& magic);
  void note_statement(Piece statement);

  Translation result_;
  std::vector<TracedText> called_cells_;
  int depth_ = 0;  // of magics within magics
  ShellCalls shell_calls_;
  std::set<std::string, std::less<>> hidden_magics_;
};

}  // namespace importgate::notebook
