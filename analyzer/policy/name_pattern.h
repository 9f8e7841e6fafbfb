// The expression of an `re:` entry.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/report/report.h"

namespace re2 {
class RE2;
}

namespace importgate {

class NamePattern {
 public:
  // Throws PolicyError.
  NamePattern(Language language, const std::string& expression);

  bool matches(std::string_view whole) const;
  // RE2 cannot say exactly whether a match lies below a name. The first errs towards yes, which
  // is safe for a deny entry; the second towards no, which is safe for an allow entry.
  bool may_match_below(std::string_view name) const;
  bool only_matches_below(std::string_view name) const;
  // The longest name that every match lies below; it may be empty.
  std::string stem() const;
  // Errs towards yes.
  bool may_share_a_match_with(const NamePattern& other) const;
  bool may_span_components() const { return may_span_components_; }
  // A few texts that it matches; perhaps none.
  std::vector<std::string> examples() const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
  char separator_;
  bool may_span_components_;
  // Every match sorts between these two. An empty `greatest_` is no bound.
  std::string least_;
  std::string greatest_;
};

}  // namespace importgate
