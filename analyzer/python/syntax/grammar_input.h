// The text that the grammar reads in place of the script. It has the script's tokens at the
// script's offsets, and nothing that the grammar and CPython could read differently: no comment, no
// string contents, no line break within a statement, nothing outside ASCII, one space per block.
#pragma once

#include <tree_sitter/api.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/syntax/logical_line.h"
#include "analyzer/python/syntax/repairs.h"

namespace importgate {

struct ByteRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

class GrammarInput {
 public:
  struct Character {
    std::int32_t code;
    std::uint32_t width;
  };

  // The character that starts with one of `bytes()`.
  static constexpr Character character_of(char first) {
    const auto byte = static_cast<unsigned char>(first);
    if (byte < kWideSpace) return {byte, 1};
    return {(byte & kMarkBits) == kWideSpace ? ' ' : kLetter, 1U << (byte & ~kMarkBits)};
  }

  explicit GrammarInput(std::size_t script_size) {
    bytes_.reserve(script_size + (script_size / 8));
  }

  // Throws SyntaxFault.
  void add_line(const LogicalLine& line, std::span<const Wrap> wraps, std::size_t depth);

  // Valid while this object is unchanged.
  TSInput input();
  const std::string& bytes() const { return bytes_; }
  std::size_t token_count() const { return token_count_; }
  bool has_only_ascii_names() const { return has_only_ascii_names_; }

  // All in order, in this text's offsets: the text that wraps added, which shifts all after it,
  // the tokens that start and end strings, and where each logical line starts.
  const std::vector<ByteRange>& insertions() const { return insertions_; }
  const std::vector<ByteRange>& quotes() const { return quotes_; }
  const std::vector<std::uint32_t>& line_starts() const { return line_starts_; }
  // In order, in the script's offsets: where each import statement starts that follows `lazy`.
  const std::vector<std::uint32_t>& lazy_imports() const { return lazy_imports_; }

  // Takes linear time.
  std::uint32_t source_offset(std::uint32_t offset) const;
  // The first offset from `offset` on that is not in a stretch of space.
  std::uint32_t skip_space(std::uint32_t offset) const;
  // Whether a line or the text ends within a range.
  bool has_line_end(ByteRange range) const;

 private:
  // A byte with one of these marks starts a single space or letter that is 2^n bytes wide, n being
  // its low bits. The grammar's scanner rereads the space ahead for every block that it closes, and
  // so crosses a long gap in a few steps.
  static constexpr unsigned char kWideSpace = 0x80;
  static constexpr unsigned char kWideLetter = 0xC0;
  static constexpr unsigned char kMarkBits = 0xC0;
  // This letter is in no keyword and no string prefix.
  static constexpr char kLetter = 'z';

  std::uint32_t size() const { return static_cast<std::uint32_t>(bytes_.size()); }
  void start_line(const Token& first, std::size_t depth);
  void skip_to(std::size_t source_end);
  void insert(std::string_view text);
  void add_tokens(const LogicalLine& line, std::uint32_t begin, std::uint32_t end);

  std::string bytes_;
  std::uint32_t copied_ = 0;  // how much of the script `bytes_` stands for
  std::size_t token_count_ = 0;
  bool has_only_ascii_names_ = true;
  std::vector<ByteRange> insertions_;
  std::vector<ByteRange> quotes_;
  std::vector<std::uint32_t> line_starts_;
  std::vector<std::uint32_t> lazy_imports_;
};

// Throws SyntaxFault.
GrammarInput make_grammar_input(std::string_view text);

}  // namespace importgate
