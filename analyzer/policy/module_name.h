// How each language splits a module's name into components.
#pragma once

#include <cstddef>
#include <string_view>

#include "analyzer/languages/ecosystem.h"

namespace importgate {

inline char separator_of(Language language) {
  return ecosystem_of(language).separator;
}

// `node:fs` and `fs` are one name.
inline std::string_view without_scheme(Language language, std::string_view name) {
  const std::string_view scheme = ecosystem_of(language).scheme;
  return name.starts_with(scheme) ? name.substr(scheme.size()) : name;
}

// Visits `a`, `a.b` and `a.b.c` in turn, reading no further into the name than it has come.
class Prefixes {
 public:
  Prefixes(Language language, std::string_view name)
      : ecosystem_(ecosystem_of(language)), name_(name) {}

  bool next() {
    if (depth_ > 0 && end_ == name_.size()) return false;
    start_ = depth_ == 0 ? 0 : end_ + 1;
    end_ = name_.find(ecosystem_.separator, start_);
    const bool scoped = depth_ == 0 && ecosystem_.has_scopes && name_.starts_with('@');
    if (scoped && end_ != std::string_view::npos) end_ = name_.find('/', end_ + 1);
    if (end_ == std::string_view::npos) end_ = name_.size();
    ++depth_;
    return true;
  }

  std::string_view prefix() const { return name_.substr(0, end_); }
  std::string_view component() const { return name_.substr(start_, end_ - start_); }
  std::size_t depth() const { return depth_; }

 private:
  const Ecosystem& ecosystem_;
  std::string_view name_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t depth_ = 0;
};

inline std::string_view first_component(Language language, std::string_view name) {
  Prefixes prefixes(language, name);
  prefixes.next();
  return prefixes.component();
}

// Empty for a top-level name.
inline std::string_view parent_of(Language language, std::string_view name) {
  if (first_component(language, name) == name) return {};
  return name.substr(0, name.rfind(separator_of(language)));
}

// Whether no policy can refuse the name, as none can `__future__`.
inline bool is_always_allowed(Language language, std::string_view name) {
  const std::string_view module = ecosystem_of(language).always_allowed_module;
  return !module.empty() && first_component(language, name) == module;
}

}  // namespace importgate
