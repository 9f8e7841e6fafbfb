#include "cli/policy/expectations.h"

#include <algorithm>
#include <array>
#include <optional>

#include "analyzer/policy/spelling.h"
#include "gate/base/text.h"

namespace importgate::cli {
namespace {

constexpr std::string_view kBlanks = " \t\r";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

bool resembles_a_verdict(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"allowed", "refused", "allow", "refuse", "denied", "rejected", "accepted", "forbidden"});
  const std::string lower = folded(word);
  return lower == "deny" || lower == "blocked" ||
         std::ranges::any_of(kWords, [&](std::string_view known) {
           return lower == known || (known.ends_with("ed") && is_one_slip_from(lower, known));
         });
}

// `comment` ends where the next one on the line starts.
std::optional<Expectation> read_comment(std::string_view comment, bool follows_code) {
  comment = trimmed(comment.substr(0, comment.find(" --")));
  const std::string_view word = comment.substr(0, comment.find_first_not_of(kLetters));
  const std::string_view rest = trimmed(comment.substr(word.size()));
  const bool well_formed = rest.empty() || rest.starts_with(':');
  if (!resembles_a_verdict(word) || (!well_formed && !follows_code)) return std::nullopt;

  Expectation expectation{.refused = word == "refused"};
  for (const std::string_view name : split_fields(rest.substr(rest.empty() ? 0 : 1), ',')) {
    if (!trimmed(name).empty()) expectation.names.emplace_back(trimmed(name));
  }
  if (!well_formed || (word != "refused" && word != "allowed") ||
      rest.empty() != expectation.names.empty()) {
    expectation.fault = backticked(comment) +
                        " is not an expectation; write `refused`, `refused: NAME` or `allowed`";
  } else if (!follows_code) {
    expectation.fault = "an expectation goes at the end of the line of code that it is about";
  }
  return expectation;
}

// Where the line's comment starts, if it is not within a string that the line opens.
std::size_t find_comment(std::string_view line, std::string_view marker) {
  char quote = '\0';
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\') {
      ++i;
    } else if (quote != '\0') {
      if (line[i] == quote) quote = '\0';
    } else if (line[i] == '"' || line[i] == '\'' || line[i] == '`') {
      quote = line[i];
    } else if (line.substr(i).starts_with(marker)) {
      return i;
    }
  }
  // A quote that is left open may really close a longer string, or be in a regular expression.
  return quote == '\0' ? std::string_view::npos : line.rfind(marker);
}

}  // namespace

std::vector<Expectation> read_expectations(Language language, std::string_view text) {
  const std::string_view marker = language == Language::python ? "#" : "//";
  std::vector<Expectation> expectations;
  std::uint32_t number = 0;
  for (const std::string_view line : split_fields(text, '\n')) {
    ++number;
    std::size_t start = find_comment(line, marker);
    const bool follows_code = !trimmed(line.substr(0, start)).empty();
    while (start != std::string_view::npos) {
      start += marker.size();
      const std::size_t end = line.find(marker, start);
      if (std::optional<Expectation> found =
              read_comment(line.substr(start, end - start), follows_code)) {
        expectations.emplace_back(std::move(*found)).line = number;
      }
      start = end;
    }
  }
  return expectations;
}

}  // namespace importgate::cli
