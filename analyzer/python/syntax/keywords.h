// The words that CPython or the grammar may read as something other than a name.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace importgate {

// An index into kKeywords.
using Keyword = std::uint8_t;

inline constexpr auto kKeywords = std::to_array<std::string_view>(
    {"",
     // Reserved.
     "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif",
     "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
     "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
     // Constants.
     "False", "None", "True",
     // Names in most places.
     "_", "__future__", "case", "exec", "lazy", "match", "print", "type"});

inline constexpr Keyword kNoKeyword = 0;

// A perfect hash of kKeywords.
constexpr std::uint8_t keyword_slot(std::string_view word) {
  return static_cast<std::uint8_t>(static_cast<unsigned char>(word.front()) +
                                   (static_cast<unsigned char>(word.back()) * 8U) +
                                   (word.size() * 12));
}

inline constexpr auto kKeywordInSlot = [] {
  std::array<Keyword, 256> slots{};
  for (std::size_t keyword = 1; keyword < kKeywords.size(); ++keyword) {
    Keyword& slot = slots[keyword_slot(kKeywords[keyword])];
    if (slot != kNoKeyword) throw std::logic_error("two keywords share a slot");
    slot = static_cast<Keyword>(keyword);
  }
  return slots;
}();

// `word` is not empty.
constexpr Keyword keyword_of(std::string_view word) {
  const Keyword keyword = kKeywordInSlot[keyword_slot(word)];
  return kKeywords[keyword] == word ? keyword : kNoKeyword;
}

class KeywordSet {
 public:
  KeywordSet() = default;
  // From keywords with spaces between them. Any other word does not compile.
  consteval KeywordSet(const char* words) {
    for (std::string_view rest = words; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (keyword_of(word) == kNoKeyword) throw std::logic_error("not a keyword");
      add(keyword_of(word));
    }
  }

  constexpr void add(Keyword keyword) { bits_ |= std::uint64_t{1} << keyword; }
  constexpr bool contains(Keyword keyword) const { return ((bits_ >> keyword) & 1U) != 0; }
  constexpr bool intersects(KeywordSet other) const { return (bits_ & other.bits_) != 0; }

 private:
  static_assert(kKeywords.size() <= 64);
  std::uint64_t bits_ = 0;
};

}  // namespace importgate
