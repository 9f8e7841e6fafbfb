// Helpers for tables that are written as words with spaces between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace importgate {

inline std::vector<std::string_view> split(std::string_view text, char separator = ' ') {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    words.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

class WordList {
 public:
  constexpr WordList(std::string_view words) : words_(words) {}
  // A literal gets a Bloom filter, which rules out most other words without a search.
  consteval WordList(const char* words) : words_(words), filter_(0) {
    for (std::string_view rest = words_; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      filter_ |= bit_of(word);
    }
  }

  bool contains(std::string_view word) const {
    return !word.empty() && (filter_ & bit_of(word)) != 0 && search(word);
  }

 private:
  static constexpr std::uint64_t bit_of(std::string_view word) {
    return std::uint64_t{1} << ((static_cast<unsigned char>(word.front()) + (7 * word.size())) %
                                64);
  }

  bool search(std::string_view word) const {
    if (word.find(' ') != std::string_view::npos) return false;
    for (auto at = words_.find(word); at != std::string_view::npos;
         at = words_.find(word, at + 1)) {
      const std::size_t end = at + word.size();
      if ((at == 0 || words_[at - 1] == ' ') && (end == words_.size() || words_[end] == ' ')) {
        return true;
      }
    }
    return false;
  }

  std::string_view words_;
  std::uint64_t filter_ = UINT64_MAX;
};

inline bool is_one_of(std::string_view word, WordList words) {
  return words.contains(word);
}

}  // namespace importgate
