#include "analyzer/python/notebook/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <optional>
#include <utility>

#include "analyzer/byte_order_mark.h"
#include "analyzer/notebook.h"
#include "analyzer/source/decoding.h"

namespace importgate::notebook {
namespace {

namespace json = boost::json;
using ErrorCode = boost::system::error_code;
using Cause = SourceError::Cause;

constexpr std::size_t kMaxDepth = 256;
constexpr std::size_t kMaxWordBytes = 64;

// What a JSON value is to a notebook.
enum class Role {
  other,
  root,
  worksheets,
  worksheet,
  cells,
  cell,
  cell_type,
  source,
  source_line,
  metadata,
  kernel,
  kernel_name,
  language_info,
  language,
  cell_metadata,
  cell_tool,
  cell_language,
  cell_kind,
  default_language,
  databricks,
  datalore,
};

struct Step {
  Role parent;
  std::string_view key;  // empty in a list
  Role child;
};

constexpr auto kSteps = std::to_array<Step>({
    {Role::root, "cells", Role::cells},
    {Role::root, "worksheets", Role::worksheets},
    {Role::root, "metadata", Role::metadata},
    {Role::worksheets, "", Role::worksheet},
    {Role::worksheet, "cells", Role::cells},
    {Role::cells, "", Role::cell},
    {Role::cell, "cell_type", Role::cell_type},
    {Role::cell, "source", Role::source},
    {Role::cell, "input", Role::source},
    {Role::source, "", Role::source_line},
    // Snowflake, SoS, VS Code, Polyglot Notebooks and Fabric each mark a cell's language.
    {Role::cell, "metadata", Role::cell_metadata},
    {Role::cell_metadata, "language", Role::cell_language},
    {Role::cell_metadata, "languageId", Role::cell_language},
    {Role::cell_metadata, "kernel", Role::cell_language},
    {Role::cell_metadata, "vscode", Role::cell_tool},
    {Role::cell_metadata, "dotnet_interactive", Role::cell_tool},
    {Role::cell_metadata, "polyglot_notebook", Role::cell_tool},
    {Role::cell_metadata, "microsoft", Role::cell_tool},
    {Role::cell_tool, "languageId", Role::cell_language},
    {Role::cell_tool, "language", Role::cell_language},
    {Role::cell_tool, "kernelName", Role::cell_language},
    // Deepnote and Datalore have kinds of cell, of which one is SQL.
    {Role::cell_metadata, "deepnote_cell_type", Role::cell_kind},
    {Role::cell_metadata, "datalore", Role::datalore},
    {Role::datalore, "type", Role::cell_kind},
    {Role::metadata, "application/vnd.databricks.v1+notebook", Role::databricks},
    {Role::databricks, "language", Role::default_language},
    {Role::metadata, "kernelspec", Role::kernel},
    {Role::metadata, "language_info", Role::language_info},
    {Role::metadata, "language", Role::language},
    {Role::kernel, "name", Role::kernel_name},
    {Role::kernel, "language", Role::language},
    {Role::language_info, "name", Role::language},
});

enum class Shape { object, list, string, scalar };

// Keeps only the cells' code and the language, so that outputs cost no memory.
class Reader {
 public:
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  Document document;
  // Of the cells that name none, whatever the kernel is.
  std::string default_language;
  bool has_cells = false;
  // Why valid JSON is no notebook.
  std::optional<SourceError> fault;

  bool on_object_begin(ErrorCode&) { return open(Shape::object); }
  bool on_array_begin(ErrorCode&) { return open(Shape::list); }
  bool on_object_end(std::size_t, ErrorCode&) { return close(); }
  bool on_array_end(std::size_t, ErrorCode&) { return close(); }
  bool on_key_part(json::string_view part, std::size_t, ErrorCode&) { return keep(key_, part); }
  bool on_key(json::string_view part, std::size_t, ErrorCode&) { return keep(key_, part); }
  bool on_string_part(json::string_view part, std::size_t, ErrorCode&) {
    const Role role = next_role();
    if (role != Role::source && role != Role::source_line) return keep(word_, part);
    // A cell's type may come after its source, and prose may be of any size.
    if (source_.size() <= kMaxSourceBytes) source_.append(part.data(), part.size());
    return true;
  }
  bool on_string(json::string_view part, std::size_t size, ErrorCode& error) {
    on_string_part(part, size, error);
    const Role role = begin(Shape::string);
    if (role == Role::cell_type) cell_type_ = word_;
    // VS Code calls every cell of a polyglot notebook by the extension's name.
    if (role == Role::cell_language && word_ != "polyglot-notebook") cell_language_ = word_;
    if (role == Role::cell_kind && (word_ == "sql" || word_ == "SQL")) cell_language_ = word_;
    if (role == Role::default_language) default_language = word_;
    if (role == Role::kernel_name) document.kernel = word_;
    // The kernel that would be started counts for more than the one that last ran.
    if (role == Role::language && (document.language.empty() || open_.back() == Role::kernel)) {
      document.language = word_;
    }
    word_.clear();
    return true;
  }
  bool on_int64(std::int64_t, json::string_view, ErrorCode&) { return scalar(); }
  bool on_uint64(std::uint64_t, json::string_view, ErrorCode&) { return scalar(); }
  bool on_double(double, json::string_view, ErrorCode&) { return scalar(); }
  bool on_bool(bool, ErrorCode&) { return scalar(); }
  bool on_null(ErrorCode&) { return scalar(); }

  static bool on_document_begin(ErrorCode&) { return true; }
  static bool on_document_end(ErrorCode&) { return true; }
  static bool on_number_part(json::string_view, ErrorCode&) { return true; }
  static bool on_comment_part(json::string_view, ErrorCode&) { return true; }
  static bool on_comment(json::string_view, ErrorCode&) { return true; }

 private:
  static bool keep(std::string& word, json::string_view part) {
    if (word.size() < kMaxWordBytes) word.append(part.data(), std::min(part.size(), kMaxWordBytes));
    return true;
  }

  void fail(Cause cause, std::string message) {
    if (!fault) fault = error_after({}, cause, std::move(message));
  }

  void fail_in_cell(std::string_view what) {
    fail(Cause::syntax,
         fmt::format("this is not a notebook: cell {} {}", document.cells.size() + 1, what));
  }

  Role next_role() const {
    if (open_.empty()) return Role::root;
    if (open_.back() == Role::other) return Role::other;
    const auto* step = std::ranges::find_if(kSteps, [&](const Step& candidate) {
      return candidate.parent == open_.back() && candidate.key == key_;
    });
    return step == kSteps.end() ? Role::other : step->child;
  }

  Role begin(Shape shape) {
    const Role role = next_role();
    key_.clear();
    if (role == Role::cells && shape == Shape::list) has_cells = true;
    if (role == Role::cell && shape != Shape::object) fail_in_cell("is not an object");
    if (role == Role::source && ++sources_ > 1) fail_in_cell("has two sources");
    if ((role == Role::source && shape != Shape::string && shape != Shape::list) ||
        (role == Role::source_line && shape != Shape::string)) {
      fail_in_cell("has a source that is not text");
    }
    return role;
  }

  bool scalar() {
    begin(Shape::scalar);
    return true;
  }

  bool open(Shape shape) {
    open_.push_back(begin(shape));
    return true;
  }

  bool close() {
    if (open_.back() == Role::cell) end_cell();
    open_.pop_back();
    return true;
  }

  void end_cell() {
    if (cell_type_ != "code") {
      if (cell_type_.empty()) fail_in_cell("has no `cell_type`");
      source_.clear();
    } else if (sources_ == 0) {
      fail_in_cell("has no `source`");
    }
    code_bytes_ += source_.size();
    if (code_bytes_ > kMaxSourceBytes && !fault) fault = too_large();
    if (document.cells.size() == kMaxCells) {
      fail(Cause::too_large, fmt::format("the notebook has more than {} cells", kMaxCells));
    }
    if (!fault) {
      document.cells.push_back(with_unix_line_ends(source_));
      document.cell_languages.push_back(cell_language_);
    }
    cell_language_.clear();
    source_.clear();
    cell_type_.clear();
    sources_ = 0;
  }

  std::vector<Role> open_;
  std::string key_;
  std::string word_;
  std::string cell_type_;
  std::string cell_language_;
  std::string source_;
  std::size_t sources_ = 0;
  std::size_t code_bytes_ = 0;
};

SourceError fault_at(std::string_view bytes, std::size_t offset, Cause cause, std::string message) {
  const std::string_view before = bytes.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto is_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const Position start{static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
                       static_cast<std::uint32_t>(std::ranges::count_if(line, is_character) + 1)};
  return {cause, start, {start.line, start.column + 1}, std::move(message)};
}

SourceError explain(std::string_view bytes, std::size_t offset, const ErrorCode& error) {
  const auto fault = [&](std::size_t at, std::string message) {
    return fault_at(bytes, at, Cause::syntax, std::move(message));
  };
  if (bytes.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    return fault(0, "the file is empty, so it is not a notebook");
  }
  if (bytes.starts_with("version https://git-lfs")) {
    return fault(0, "this is a Git LFS pointer, not the notebook: run `git lfs pull`");
  }
  if (const std::size_t marker = bytes.find("\n<<<<<<<");
      marker != std::string_view::npos || bytes.starts_with("<<<<<<<")) {
    return fault(marker + 1, "the notebook has an unresolved merge conflict");
  }
  if (error == json::error::too_deep) {
    return fault_at(bytes, offset, Cause::too_deep,
                    fmt::format("the notebook's JSON is nested more than {} deep", kMaxDepth));
  }
  if (error == json::error::incomplete) {
    return fault(bytes.size(), "the notebook is not valid JSON: it is cut short");
  }
  if (offset < bytes.size() && (bytes[offset] & 0x80) != 0) {
    const auto decoded = decode_utf8(std::string(bytes.substr(offset, 4)));
    const auto* bad = std::get_if<SourceError>(&decoded);
    if (bad != nullptr && bad->start.column == 1) {
      return fault_at(bytes, offset, Cause::encoding, bad->message);
    }
  }
  return fault(offset, "the notebook is not valid JSON: " + error.message());
}

// 0x800 for the first half of a surrogate pair, 0xC00 for the second, and otherwise 0.
unsigned surrogate_at(std::string_view text, std::size_t offset) {
  const std::string_view escape = text.substr(offset, 6);
  if (escape.size() < 6 || !escape.starts_with("\\u") || (escape[2] | 0x20) != 'd') return 0;
  if (std::string_view("89abAB").find(escape[3]) != std::string_view::npos) return 0x800;
  return std::string_view("cdefCDEF").find(escape[3]) != std::string_view::npos ? 0xC00 : 0;
}

// Python writes and reads NaN, Infinity and half a surrogate pair, so outputs may hold them.
std::string as_strict_json(std::string_view bytes) {
  std::string text(bytes);
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (text[at] == '\\') {
      const unsigned half = surrogate_at(text, at);
      const bool is_pair = half == 0x800 && surrogate_at(text, at + 6) == 0xC00;
      if (half != 0 && !is_pair) text.replace(at + 2, 4, "fffd");
      at += is_pair ? 7 : 1;
    } else if (!in_string) {
      for (const std::string_view word : {"NaN", "Infinity"}) {
        if (bytes.substr(at).starts_with(word)) text.replace(at, word.size(), word.size(), '1');
      }
    }
  }
  return text;
}

std::variant<Document, SourceError> parse(std::string_view bytes) {
  json::parse_options options;
  options.max_depth = kMaxDepth;
  json::basic_parser<Reader> parser(options);
  ErrorCode error;
  const std::size_t used = parser.write_some(false, bytes.data(), bytes.size(), error);
  if (!error && used < bytes.size()) error = json::error::extra_data;
  if (error) return explain(bytes, std::min(used, bytes.size()), error);
  Reader& reader = parser.handler();
  if (reader.fault) return *reader.fault;
  if (!reader.has_cells) {
    return error_after({}, Cause::syntax, "this is not a notebook: it has no list of `cells`");
  }
  std::ranges::replace(reader.document.cell_languages, std::string(), reader.default_language);
  return std::move(reader.document);
}

}  // namespace

std::variant<Document, SourceError> read_document(std::string_view bytes) {
  if (bytes.size() > kMaxNotebookBytes) {
    return error_after({}, Cause::too_large,
                       fmt::format("the notebook is larger than {} MiB: clear its outputs",
                                   kMaxNotebookBytes >> 20));
  }
  if (const std::string_view wide = wide_encoding_of(bytes); !wide.empty()) {
    return error_after(
        {}, Cause::encoding,
        fmt::format("the file is {}, which Jupyter does not read: save it as UTF-8", wide));
  }
  skip_byte_order_mark(bytes);
  auto parsed = parse(bytes);
  if (std::holds_alternative<Document>(parsed)) return parsed;
  return parse(as_strict_json(bytes));
}

}  // namespace importgate::notebook
