#include "analyzer/python/notebook/translator.h"

#include <algorithm>
#include <utility>

#include "analyzer/python/front_end.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/words.h"

namespace importgate::notebook {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr int kMaxDepth = 8;
constexpr std::size_t kMaxSpellingBytes = 64;
// Stands for what a command gives, which is no constant.
constexpr std::string_view kResult = "get_ipython()";
constexpr Magic kUnknown{.action = Action::unscanned};
constexpr Magic kShell{.action = Action::shell};

bool is_python(std::string text) {
  return std::holds_alternative<ParseTree>(parse_python(SourceText(std::move(text))));
}

const Magic& magic_named(std::string_view name, bool is_cell_magic, int depth) {
  const Magic* magic = depth < kMaxDepth ? find_magic(name, is_cell_magic) : nullptr;
  return magic == nullptr ? kUnknown : *magic;
}

Piece without_options(Piece arguments, std::string_view with_value) {
  while (arguments.text.size() > 1 && arguments.text[0] == '-') {
    Piece rest = arguments;
    const std::string_view option = rest.take_word().text;
    if (option.find_first_of("([") != kNowhere) break;  // as in `-f(x)`
    const bool takes_next = option.starts_with("--")
                                ? option == "--breakpoint"
                                : option.find_first_of(with_value) == option.size() - 1;
    if (takes_next) rest.take_word();
    arguments = rest;
  }
  return arguments;
}

}  // namespace

Translation Translator::translate(std::string_view cell) {
  add_cell(TracedText(cell).all());
  Layout layout = std::move(result_.layout);
  for (depth_ = 1; !called_cells_.empty(); ++depth_) {
    for (const TracedText& called : std::exchange(called_cells_, {})) add_cell(called.all());
  }
  depth_ = 0;
  std::ranges::sort(layout.comments);
  const auto repeated = std::ranges::unique(layout.comments);
  layout.comments.erase(repeated.begin(), repeated.end());
  result_.layout = std::move(layout);
  return std::exchange(result_, {});
}

void Translator::add_cell(Piece cell) {
  const TracedText clean = cleaned(cell);
  Piece rest = clean.all();
  if (rest.text.starts_with("%%") && !Piece(rest).take_line().take_word().text.ends_with('?')) {
    add_cell_magic(rest);
  } else if (is_automagic(rest)) {
    note_statement(rest.trimmed());
    add_line_magic({}, rest.trimmed());
    result_.python.append("\n");
  } else {
    while (!rest.text.empty()) {
      const Line line = first_line_of(rest);
      add_line(rest.part(0, line.size), line);
      rest = rest.part(line.size);
    }
  }
}

void Translator::add_cell_magic(Piece cell) {
  Piece body = cell;
  const Piece header = body.take_line().trimmed();
  Piece arguments = header;
  const Piece name = arguments.take_word();
  const Magic& magic = magic_named(name.text.substr(2), true, depth_);
  note(name, name.text, magic);
  ++depth_;
  if (magic.action == Action::code) {
    add_code({}, without_options(arguments, magic.detail), false);
  } else {
    result_.python.append("pass", name.span().begin);
    add_expansions(arguments);
  }
  result_.python.append("\n");
  if (magic.action == Action::code || magic.action == Action::body) {
    add_cell(body);
  } else if (magic.action == Action::script) {
    add_script(body);
  } else {
    // Such as `%%pyspark` and `%%memit`, which run their bodies.
    if (&magic == &kUnknown && is_python(std::string(body.text))) add_script(body);
    // Nothing may come before a cell magic, so its comment is the first line of its body.
    const Piece first = body.take_line().trimmed();
    note_statement(header);
    if (first.text.find_first_of("#/-") == 0) {
      result_.layout.comments.push_back(first.span());
      result_.layout.statements.back().end = first.span().end;
    }
  }
  --depth_;
}

void Translator::add_script(Piece script) {
  result_.scripts.emplace_back().append(script);
  const Layout layout = python::find_layout(script.text);
  for (const Span span : layout.comments) {
    result_.layout.comments.push_back(script.part(span.begin, span.end).span());
  }
  for (const Span span : layout.statements) {
    result_.layout.statements.push_back(script.part(span.begin, span.end).span());
  }
}

// IPython looks for a magic without its `%` only in a cell of one line.
bool Translator::is_automagic(Piece cell) const {
  if (cell.trimmed().text.find('\n') != kNowhere) return false;
  Piece rest = cell;
  const std::string_view name = rest.take_word().text;
  if (find_magic(name, false) == nullptr || rest.text.find_first_of("=,") == 0) return false;
  const bool may_be_code = hidden_magics_.contains(name) || rest.text.find('(') != kNowhere;
  return !may_be_code || !is_python(std::string(cell.text));
}

void Translator::add_line(Piece text, const Line& line) {
  for (const Piece& comment : line.comments) result_.layout.comments.push_back(comment.span());
  if (line.escape != kNowhere) {
    note_statement(text.trimmed());
    add_command(text.part(0, line.escape), joined(text.part(line.escape)).all().trimmed());
    result_.python.append("\n");
    return;
  }
  if (!line.tokens.empty()) {
    result_.layout.statements.push_back(
        {line.tokens.front().span().begin, line.tokens.back().span().end});
  }
  if (line.tokens.size() > 1 && line.tokens.back().text == "?") {
    result_.python.append(text.part(0, text.text.find_first_not_of(" \t")));
    result_.python.append("pass\n", line.tokens.front().span().begin);
    return;
  }
  result_.python.append(text);
  add_shell_calls(line);
  std::string_view previous;
  for (const Piece& token : line.tokens) {
    if (previous != "." && is_word_byte(token.text[0]) &&
        find_magic(token.text, false) != nullptr) {
      hidden_magics_.emplace(token.text);
    }
    previous = token.text;
  }
}

// `before` is the line's indentation, and the target of its assignment if it has one.
void Translator::add_command(Piece before, Piece command) {
  const char escape = command.text.front();
  Piece arguments = command.part(1);
  const Piece name = arguments.take_word();
  if (escape == '%' && !name.text.ends_with('?')) {
    add_line_magic(before, command);
    return;
  }
  result_.python.append(before);
  if (escape == '/' || escape == ',' || escape == ';') {  // a call without its parentheses
    result_.python.append(name);
    result_.python.append(escape == '/' ? "(" : "(get_ipython()", command.span().end - 1);
    while (escape == '/' && !arguments.text.empty()) {
      result_.python.append(arguments.take_word());
      result_.python.append(",");
    }
    result_.python.append(")");
    return;
  }
  result_.python.append(kResult, command.span().begin);
  if (escape == '!') {
    note(command, "!", kShell);
    add_expansions(command);
  }
}

void Translator::add_line_magic(Piece before, Piece command) {
  Piece arguments = command;
  const Piece written = arguments.take_word();
  const std::string_view name = written.text.substr(written.text.starts_with('%') ? 1 : 0);
  const std::string spelling = "%" + std::string(name);
  const Magic& magic = magic_named(name, false, depth_);
  if (magic.action == Action::code) {
    ++depth_;
    add_code(before, without_options(arguments, magic.detail), name == "time");
    --depth_;
    return;
  }
  result_.python.append(before);
  result_.python.append(kResult, command.span().begin);
  add_expansions(arguments);
  if (magic.action == Action::statement) {
    // A finding then spans the magic's name.
    result_.python.append("; " + std::string(magic.detail.substr(0, magic.detail.size() - 1)),
                          written.span().begin);
    result_.python.append(magic.detail.substr(magic.detail.size() - 1), written.span().end - 1);
  } else if (magic.action == Action::extension && arguments.text.find_first_of("{$") == kNowhere) {
    add_imports(arguments.part(0, arguments.text.find('#')));
  } else if (magic.action == Action::run && arguments.take_word().text == "-m" &&
             arguments.text.find_first_of("{$") == kNowhere) {
    add_imports(arguments.take_word());
  } else {
    const bool is_hidden = magic.action == Action::extension || magic.action == Action::run;
    note(command, spelling, is_hidden ? kUnknown : magic);
  }
}

void Translator::add_code(Piece before, Piece code, bool is_value) {
  const Line line = first_line_of(code);
  const bool assigns = !before.trimmed().text.empty();
  result_.python.append(before);
  if (line.tokens.empty() && line.escape == kNowhere) {
    result_.python.append(kResult);
    return;
  }
  if (assigns && !is_value) {
    // A new line suits any statement, but would leave the block of `if a: b = %timeit c`.
    result_.python.append(kResult);
    result_.python.append(before.text.find(':') == kNowhere ? "\n" : ";");
    result_.python.append(before.part(0, before.text.find_first_not_of(" \t")));
  }
  const std::size_t statements = result_.layout.statements.size();
  add_line(code, line);
  result_.layout.statements.resize(statements);
}

void Translator::add_imports(Piece names) {
  while (!names.trimmed().text.empty()) {
    const Piece name = names.take_word();
    const std::string_view module = name.text.substr(0, name.text.find(','));
    // These two are part of IPython, and `%aimport -name` imports nothing.
    if (is_one_of(module, "autoreload storemagic") || module.starts_with('-')) continue;
    if (module.empty() || module.find_first_of("'\\") != kNowhere) continue;
    result_.python.append("; __import__('", name.span().begin);
    result_.python.append(name.part(0, module.size()));
    result_.python.append("')");
  }
}

// IPython evaluates each `{expression}`, and leaves alone braces that hold anything else.
void Translator::add_expansions(Piece arguments) {
  std::size_t open = 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < arguments.text.size(); ++at) {
    if (depth == 0 && arguments.text.substr(at, 2) == "{{") {
      ++at;
    } else if (arguments.text[at] == '{') {
      if (depth++ == 0) open = at + 1;
    } else if (arguments.text[at] == '}' && depth > 0) {
      if (--depth > 0) continue;
      Piece field = arguments.part(open, at);
      if (field.text.size() > 2 && field.text[field.text.size() - 2] == '!') {
        field = field.part(0, field.text.size() - 2);
      }
      if (!is_python("(" + std::string(field.text) + ")\n")) continue;
      result_.python.append("; (", field.span().begin);
      result_.python.append(field);
      result_.python.append(")");
      add_shell_calls(first_line_of(field));
    }
  }
}

void Translator::add_shell_calls(const Line& line) {
  for (const ShellCall& call : shell_calls_.find_in(line)) {
    if (call.cell && depth_ < kMaxDepth) {
      called_cells_.emplace_back().append(*call.cell, call.span.begin);
    } else {
      result_.commands.push_back({call.span, "get_ipython()." + call.method,
                                  call.is_command ? Action::shell : Action::unscanned});
    }
  }
}

void Translator::note(Piece where, std::string_view spelling, const Magic& magic) {
  result_.commands.push_back({where.span(),
                              std::string(spelling.size() > kMaxSpellingBytes ? "%..." : spelling),
                              magic.action, magic.effect});
}

// For a command, in which a comment is whatever follows the first ` #` outside quotes.
void Translator::note_statement(Piece statement) {
  result_.layout.statements.push_back(statement.span());
  char quote = 0;
  for (std::size_t at = 1; at < statement.text.size(); ++at) {
    const char byte = statement.text[at];
    if (quote != 0) {
      if (byte == quote) quote = 0;
    } else if (byte == '"' || byte == '\'') {
      quote = byte;
    } else if (byte == '#' && statement.text[at - 1] == ' ') {
      result_.layout.comments.push_back(statement.part(at, statement.text.find('\n', at)).span());
      return;
    }
  }
}

}  // namespace importgate::notebook
