#include "analyzer/policy/spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

constexpr std::size_t kLongestQuote = 200;

char folded(char letter) {
  if (letter == '-') return '_';
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (folded(letter) == folded(to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string backticked(std::string_view text) {
  return "`" + escape_controls(text.substr(0, kLongestQuote)) +
         (text.size() > kLongestQuote ? "...`" : "`");
}

bool is_one_slip_from(std::string_view word, std::string_view other) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(word, other).in1 - word.begin());
  word.remove_prefix(same);
  other.remove_prefix(same);
  if (word.size() < other.size()) std::swap(word, other);
  if (word.empty()) return false;
  if (word.size() != other.size()) return word.substr(1) == other;
  return word.substr(1) == other.substr(1) ||
         (word[0] == other[1] && word[1] == other[0] && word.substr(2) == other.substr(2));
}

std::string folded(std::string_view word) {
  std::string result(word);
  for (char& letter : result) letter = folded(letter);
  return result;
}

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  std::string_view nearest;
  std::size_t least = std::string_view::npos;
  for (const std::string_view choice : choices) {
    const std::size_t distance = edit_distance(word.substr(0, kLongestQuote), choice);
    const bool near = distance <= choice.size() / 2 || word.starts_with(choice) ||
                      (word.size() > 2 && choice.starts_with(word));
    if (near && distance < least) {
      nearest = choice;
      least = distance;
    }
  }
  if (!nearest.empty()) return "did you mean " + backticked(nearest) + "?";
  std::string all;
  for (const std::string_view choice : choices) {
    all += all.empty() ? "expected one of " : ", ";
    all += backticked(choice);
  }
  return all;
}

}  // namespace importgate
