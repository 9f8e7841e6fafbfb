#include "analyzer/runnable_cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/check_with.h"
#include "analyzer/python/notebook/lines.h"
#include "analyzer/python/notebook/magics.h"
#include "analyzer/python/syntax/decoding.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/words.h"

namespace importgate {
namespace notebook {
namespace {

constexpr int kMostCellMagics = 8;
constexpr std::size_t kMostQuotedBytes = 40;
// These set up a front end, and a session has none.
constexpr std::string_view kIgnoredMagics =
    "autoawait automagic autosave colors config gui matplotlib pdb xmode";
constexpr std::string_view kInstallers = "apt apt-get conda mamba micromamba pip pip3 uv";

struct ShownBody {
  std::string_view magics;
  std::string_view mime_type;
  std::string_view kind;
};

constexpr auto kShownBodies = std::to_array<ShownBody>({
    {"HTML html", "text/html", "HTML"},
    {"SVG svg", "image/svg+xml", "SVG"},
    {"latex", "text/latex", "Latex"},
    {"markdown", "text/markdown", "Markdown"},
});

struct UnsupportedMagic {
  Span span;
  std::string message;
  std::string help;
};

std::string python_literal(std::string_view text) {
  std::string literal = "'";
  for (const char byte : text) {
    if (byte == '\\' || byte == '\'' || byte == '\n') literal += '\\';
    literal += byte == '\n' ? 'n' : byte;
  }
  return literal + "'";
}

bool is_dotted_word(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char byte) { return byte == '.' || is_word_byte(byte); });
}

bool is_small_number(std::string_view text) {
  return !text.empty() && text.size() < 12 && text.front() != '0' &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_compound_statement(Piece code) {
  const Line line = first_line_of(code);
  return !line.tokens.empty() &&
         is_one_of(line.tokens.front().text, "async class def for if try while with");
}

bool installs_packages(Piece command) {
  std::string_view program = command.take_word().text;
  if (program.find("python") != std::string_view::npos || program == "{sys.executable}") {
    command.take_word();
    program = command.take_word().text;
  }
  return is_one_of(program, kInstallers) && command.text.find("install") != std::string_view::npos;
}

class CellRewriter {
 public:
  explicit CellRewriter(SessionShell shell) : shell_(shell) {}

  // Throws UnsupportedMagic.
  std::string rewrite(std::string_view cell) {
    add_cell(TracedText(cell).all(), 0);
    return std::move(python_);
  }

 private:
  void add_cell(Piece cell, int depth) {
    while (!cell.text.empty() && Piece(cell).take_line().trimmed().text.empty()) {
      cell.take_line();
      python_ += '\n';
    }
    // Before cleaning, which could take a file's text for pasted prompts.
    if (cell.text.starts_with("%%")) return add_cell_magic(cell, depth);
    const TracedText clean = cleaned(cell);
    Piece rest = clean.all();
    if (rest.text.starts_with("%%")) return add_cell_magic(rest, depth);
    while (!rest.text.empty()) {
      const Line line = first_line_of(rest);
      const Piece text = rest.part(0, line.size);
      rest = rest.part(line.size);
      add_line(text, line, rest);
    }
  }

  void add_cell_magic(Piece body, int depth) {
    const Piece header = body.take_line().trimmed();
    Piece arguments = header;
    const std::string_view name = arguments.take_word().text.substr(2);
    const auto* shown = std::ranges::find_if(
        kShownBodies, [&](const ShownBody& each) { return is_one_of(name, each.magics); });
    if (depth == kMostCellMagics) refuse(header, "is one cell magic too many", "remove it");
    if (shown != kShownBodies.end()) {
      return add_statement(fmt::format("__magics__().show('{}', '{}', {})", shown->mime_type,
                                       shown->kind, python_literal(with_line_end(body))));
    }
    if (is_one_of(name, "file writefile")) return add_write(header, arguments, body);
    if (name == "time") {
      if (!arguments.text.empty() && !arguments.text.starts_with('#')) refuse_arguments(header);
      add_statement("__magics__().time_cell()");
    } else if (name == "capture") {
      add_capture(header, arguments);
    } else if (name == "timeit") {
      const std::string loop = timeit_loop(header, arguments);
      if (!arguments.text.empty()) add_statement(arguments.text);
      add_statement(loop);
      indent_ += "  ";
    } else {
      refuse_command(header, header.part(2), find_magic(name, true));
    }
    add_cell(body, depth + 1);
  }

  static std::string with_line_end(Piece body) {
    return std::string(body.text) + (body.text.ends_with('\n') ? "" : "\n");
  }

  // With the built-in `open`, so that the scan sees the effect.
  void add_write(Piece header, Piece arguments, Piece body) {
    const bool appends = is_one_of(Piece(arguments).take_word().text, "-a --append");
    if (appends) arguments.take_word();
    std::string_view path = arguments.text;
    if (path.size() > 2 && path.find_first_of("'\"") == 0 && path.back() == path.front()) {
      path = path.substr(1, path.size() - 2);
    }
    if (path.empty() || path.starts_with('-') || path.find_first_of("{$~") != path.npos) {
      refuse(header, "needs a plain path here", "write the path out");
    }
    const std::string place = fmt::format("{}, '{}'", python_literal(path), appends ? 'a' : 'w');
    add_statement(fmt::format(
        "__magics__().announce_write({0}); __magics__().write(open({0}, encoding='utf-8'),\n{1})",
        place, python_literal(with_line_end(body))));
  }

  void add_capture(Piece header, Piece arguments) {
    std::string target;
    std::string options;
    while (!arguments.text.empty() && !arguments.text.starts_with('#')) {
      const std::string_view word = arguments.take_word().text;
      if (is_one_of(word, "--no-display --no-stderr --no-stdout")) {
        options += fmt::format("{}=False, ", word.substr(5));
      } else if (target.empty() && is_dotted_word(word)) {
        target = fmt::format("{} = ", word);
      } else {
        refuse_arguments(header);
      }
    }
    add_statement(fmt::format("{}__magics__().capture({});", target, options));
  }

  // Takes the options off `arguments`.
  static std::string timeit_loop(Piece command, Piece& arguments) {
    std::string options;
    while (arguments.text.size() > 1 && arguments.text.starts_with('-')) {
      const std::string_view option = arguments.take_word().text;
      if (!is_one_of(option.substr(0, 2), "-n -r")) refuse_arguments(command);
      const std::string_view count =
          option.size() > 2 ? option.substr(2) : arguments.take_word().text;
      if (!is_small_number(count)) refuse_arguments(command);
      options += fmt::format("{}={}, ", option[1] == 'n' ? "loops" : "runs", count);
    }
    return fmt::format("for __loop__ in __magics__().timeit({}):", options);
  }

  void add_line(Piece text, const Line& line, Piece rest) {
    const Piece statement = text.trimmed();
    const std::string_view margin = text.text.substr(0, text.text.find_first_not_of(" \t"));
    const std::string_view asked = without_question_marks(statement.text);
    if (asked != statement.text && is_dotted_word(asked)) {
      return add_statement(fmt::format("{}help({})", margin, asked));
    }
    // IPython takes this for a magic even without its `%`.
    if (statement.text.starts_with("pip install ")) refuse_command(statement, statement, nullptr);
    const TracedText whole = joined(text.part(line.escape));
    const Piece command = whole.all().trimmed();
    if (command.text.starts_with('!') && !command.text.starts_with("!=")) {
      constexpr Magic kCommand{.action = Action::shell};
      refuse_command(command, command.part(1), &kCommand);
    }
    const bool is_magic = command.text.size() > 1 && command.text[0] == '%' &&
                          (command.text[1] == '%' || is_word_byte(command.text[1]));
    if (!is_magic) {
      python_.append(indent_).append(text.text);
      return;
    }
    const bool ends_cell = indent_.empty() && margin.empty() && rest.trimmed().text.empty();
    add_statement(
        line_magic(command, margin, text.part(margin.size(), line.escape).text, ends_cell));
    python_.append(std::max<std::ptrdiff_t>(std::ranges::count(text.text, '\n'), 1) - 1, '\n');
  }

  static std::string_view without_question_marks(std::string_view text) {
    while (text.starts_with('?')) text.remove_prefix(1);
    while (text.ends_with('?')) text.remove_suffix(1);
    return text;
  }

  // `target` is empty, or an assignment up to its value.
  std::string line_magic(Piece command, std::string_view margin, std::string_view target,
                         bool ends_cell) const {
    Piece arguments = command;
    const std::string_view name = arguments.take_word().text.substr(1);
    const auto under = [&](std::string_view header) {
      if (is_compound_statement(arguments)) {
        return fmt::format("{0}{1}\n{2}{0}  {3}", margin, header, indent_, arguments.text);
      }
      const bool is_empty = first_line_of(arguments).tokens.empty();
      return fmt::format("{}{} {}{}", margin, header, target, is_empty ? "None" : arguments.text);
    };
    if (name == "time") {
      // A `with` statement has no value for the cell to show.
      const bool may_be_value = ends_cell && !is_compound_statement(arguments);
      return under(may_be_value ? "__magics__().time_cell();" : "with __magics__().time():");
    }
    if (name.starts_with('%')) {
      refuse(command, "is a cell magic", "make it the cell's very first line");
    }
    const std::string_view first_argument = Piece(arguments).take_word().text;
    if (target.empty() && name == "timeit") return under(timeit_loop(command, arguments));
    if (target.empty() && name == "autoreload") {
      return fmt::format("{}__magics__().autoreload({})", margin, python_literal(first_argument));
    }
    const bool is_ignored =
        is_one_of(name, kIgnoredMagics) ||
        (is_one_of(name, "load_ext reload_ext") && first_argument == "autoreload");
    if (target.empty() && is_ignored) {
      // No statement may come before an import from `__future__`.
      return margin.empty() ? "" : fmt::format("{}pass", margin);
    }
    if (is_ignored || is_one_of(name, "autoreload timeit")) {
      refuse(command, "gives no value here", "do not assign it");
    }
    refuse_command(command, command.part(1), find_magic(name, false));
  }

  void add_statement(std::string_view statement) {
    python_.append(indent_).append(statement).append("\n");
  }

  [[noreturn]] void refuse_command(Piece written, Piece command, const Magic* magic) const {
    if (installs_packages(command)) {
      refuse(written, "cannot install packages here",
             shell_ == SessionShell::installs_packages
                 ? "run `pip install` as a shell command and not as a cell, then import the package"
                 : "remove this line, and import what is installed");
    }
    if (magic != nullptr && magic->action == Action::shell) {
      refuse(written, "runs a shell command, which a cell cannot",
             shell_ != SessionShell::none
                 ? "do this in Python, or run it as a shell command and not as a cell"
                 : "do this in Python");
    }
    refuse(written, "is not a magic that works here",
           "write this as Python; %time, %timeit, %%capture and %%writefile do work");
  }

  [[noreturn]] static void refuse_arguments(Piece command) {
    refuse(command, "does not take these arguments here", "leave them out");
  }

  [[noreturn]] static void refuse(Piece command, std::string_view what, std::string_view help) {
    const std::string_view word = Piece(command).take_word().text;
    throw UnsupportedMagic{
        command.span(),
        fmt::format("`{}` {}", word.size() > kMostQuotedBytes ? word.substr(0, 1) : word, what),
        std::string(help)};
  }

  const SessionShell shell_;
  std::string python_;
  // Of the body of `%%timeit`.
  std::string indent_;
};

}  // namespace
}  // namespace notebook

std::variant<std::string, FileReport> runnable_cell(const std::string& path, std::string_view cell,
                                                    SessionShell shell) {
  // The scan reports any fault but one of syntax.
  const Decoded decoded = decode_python_text(cell);
  const auto* source = std::get_if<SourceText>(&decoded);
  if (source == nullptr) return std::string(cell);
  const auto parsed = parse_python(*source);
  const auto* error = std::get_if<SourceError>(&parsed);
  if (error == nullptr || error->cause != SourceError::Cause::syntax) return std::string(cell);
  try {
    return notebook::CellRewriter(shell).rewrite(source->text());
  } catch (const notebook::UnsupportedMagic& magic) {
    FileReport report{.path = path, .text = source->text()};
    report_fault(report, {SourceError::Cause::syntax, source->position_of(magic.span.begin),
                          source->position_of(magic.span.end), magic.message});
    report.findings.front().help = magic.help;
    return report;
  }
}

}  // namespace importgate
