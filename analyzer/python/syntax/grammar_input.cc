#include "analyzer/python/syntax/grammar_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <tuple>
#include <utility>

#include "analyzer/python/syntax/layout.h"
#include "analyzer/python/syntax/lexer.h"
#include "analyzer/python/syntax/words.h"
#include "analyzer/source/source_text.h"
#include "analyzer/source/syntax_fault.h"

namespace importgate {
namespace {

std::uint32_t decode(const std::uint8_t* bytes, std::uint32_t /*size*/, std::int32_t* code) {
  const GrammarInput::Character character = GrammarInput::character_of(static_cast<char>(*bytes));
  *code = character.code;
  return character.width;
}

const char* read(void* payload, std::uint32_t offset, TSPoint /*point*/, std::uint32_t* size) {
  const std::string& bytes = *static_cast<const std::string*>(payload);
  const std::size_t begin = std::min<std::size_t>(offset, bytes.size());
  *size = static_cast<std::uint32_t>(bytes.size() - begin);
  return bytes.data() + begin;
}

// Covers the bytes with characters of that filler, the widest first.
void fill(char* bytes, std::size_t count, unsigned char filler) {
  if (count == 1) {
    *bytes = static_cast<char>(filler);
    return;
  }
  while (count > 0) {
    const std::size_t width = std::bit_floor(count);
    bytes = std::fill_n(bytes, width, static_cast<char>(filler | std::countr_zero(width)));
    count -= width;
  }
}

// One half of a wrap.
struct Addition {
  std::uint32_t token = 0;
  bool follows_token = false;
  std::int64_t order = 0;
  std::string_view text;
};

// In the order of writing. Of two wraps of the same tokens, the later one goes inside.
std::vector<Addition> additions_of(std::span<const Wrap> wraps) {
  std::vector<Addition> additions;
  if (wraps.empty()) return additions;
  const auto count = static_cast<std::int64_t>(wraps.size());
  for (std::int64_t index = 0; index < count; ++index) {
    const Wrap& wrap = wraps[index];
    const std::int64_t outwardness = (wrap.end - wrap.begin) * count - index;
    additions.push_back({wrap.begin, false, -outwardness, wrap.before});
    additions.push_back({wrap.end - 1, true, outwardness, wrap.after});
  }
  std::ranges::sort(additions, {}, [](const Addition& addition) {
    return std::tuple(addition.token, addition.follows_token, addition.order);
  });
  return additions;
}

}  // namespace

void GrammarInput::add_line(const LogicalLine& line, std::span<const Wrap> wraps,
                            std::size_t depth) {
  start_line(*std::ranges::find(line.tokens, false, &Token::dropped), depth);
  line_starts_.push_back(size());
  token_count_ += line.size();
  if (!line.has_only_ascii_names) has_only_ascii_names_ = false;
  std::uint32_t added = 0;
  for (const Addition& addition : additions_of(wraps)) {
    const std::uint32_t end = addition.token + (addition.follows_token ? 1 : 0);
    add_tokens(line, std::exchange(added, end), end);
    const Token& token = line.tokens[addition.token];
    if (!addition.follows_token && !token.dropped) skip_to(token.begin);
    insert(addition.text);
  }
  add_tokens(line, added, line.size());
}

void GrammarInput::start_line(const Token& first, std::size_t depth) {
  if (line_starts_.empty()) {
    skip_to(first.begin);
    return;
  }
  if (first.begin - copied_ <= depth) {
    // A tab and a backslash can count for more columns than they have bytes.
    throw SyntaxFault(first.begin, first.end, "a backslash in the indentation: use spaces only");
  }
  skip_to(first.begin - depth - 1);
  bytes_ += '\n';
  bytes_.append(depth, ' ');
  copied_ = first.begin;
}

void GrammarInput::skip_to(std::size_t source_end) {
  if (source_end <= copied_) return;
  const std::size_t count = source_end - copied_;
  bytes_.resize(bytes_.size() + count);
  fill(bytes_.data() + bytes_.size() - count, count, kWideSpace);
  copied_ = static_cast<std::uint32_t>(source_end);
}

void GrammarInput::insert(std::string_view text) {
  if (text.empty()) return;
  insertions_.push_back({size(), static_cast<std::uint32_t>(size() + text.size())});
  bytes_ += text;
}

// Copies the script's text at once, and then overwrites what the grammar must not see.
void GrammarInput::add_tokens(const LogicalLine& line, std::uint32_t begin, std::uint32_t end) {
  if (begin >= end) return;
  const std::uint32_t shift = size() - copied_;
  const std::uint32_t source_end = std::max(line.tokens[end - 1].end, copied_);
  bytes_.append(line.source.substr(copied_, source_end - copied_));
  char* const bytes = bytes_.data() + shift;
  std::uint32_t done = copied_;
  for (const Token& token : std::span(line.tokens).subspan(begin, end - begin)) {
    if (token.dropped) {
      // `lazy` is the only name that is ever dropped.
      if (token.kind == TokenKind::name) lazy_imports_.push_back(std::next(&token)->begin);
      continue;
    }
    // Most gaps are empty or one plain space, and a branch between those two would be mispredicted.
    const std::uint32_t gap = done + (line.source[done] == ' ' && token.begin == done + 1 ? 1 : 0);
    if (gap < token.begin) fill(bytes + done, token.begin - done, kWideSpace);
    done = token.end;
    if (token.kind == TokenKind::string_text) {
      fill(bytes + token.begin, token.end - token.begin, kWideLetter);
    } else if (token.kind == TokenKind::string_start || token.kind == TokenKind::string_end) {
      quotes_.push_back({token.begin + shift, token.end + shift});
    } else if (token.kind == TokenKind::name && !line.has_only_ascii_names) {
      std::replace_if(bytes + token.begin, bytes + token.end, std::not_fn(is_ascii), kLetter);
    }
    if (token.first_byte != 0) bytes[token.begin] = token.first_byte;
  }
  copied_ = done;
  // The last tokens may have been dropped.
  if (done != source_end) bytes_.resize(shift + done);
}

TSInput GrammarInput::input() {
  return {&bytes_, read, TSInputEncodingCustom, decode};
}

std::uint32_t GrammarInput::source_offset(std::uint32_t offset) const {
  std::uint32_t inserted = 0;
  for (const ByteRange insertion : insertions_) {
    if (insertion.begin >= offset) break;
    inserted += std::min(insertion.end, offset) - insertion.begin;
  }
  return offset - inserted;
}

std::uint32_t GrammarInput::skip_space(std::uint32_t offset) const {
  while (offset < size() && (bytes_[offset] == ' ' || bytes_[offset] == '\n' ||
                             (bytes_[offset] & kMarkBits) == kWideSpace)) {
    ++offset;
  }
  return offset;
}

bool GrammarInput::has_line_end(ByteRange range) const {
  return range.end >= size() || bytes_.find('\n', range.begin) < range.end;
}

GrammarInput make_grammar_input(std::string_view text) {
  if (text.size() > kMaxSourceBytes) {
    throw SyntaxFault(0, 0, fmt::format("the code is larger than {} MiB", kMaxSourceBytes >> 20),
                      SourceError::Cause::too_large);
  }
  // Decoding leaves neither. CPython would end a comment at the first, and the text at the second.
  if (const std::size_t stray = std::min(text.find('\r'), text.find('\0')); stray < text.size()) {
    throw SyntaxFault(stray, stray + 1, "the code holds a carriage return or a NUL character");
  }
  PythonLexer lexer(text);
  PythonLayout layout;
  GrammarInput grammar_input(text.size());
  while (LogicalLine* line = lexer.next_line()) {
    const PythonLayout::Place place = layout.accept(*line);
    const std::vector<Wrap> wraps = repair_line(*line, place.in_match);
    grammar_input.add_line(*line, wraps, place.depth);
  }
  layout.finish();
  return grammar_input;
}

}  // namespace importgate
