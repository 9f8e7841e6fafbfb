// How each language splits a module's name into components.
#pragma once

#include <cstddef>
#include <string_view>

#include "analyzer/report/report.h"

namespace importgate {

inline char separator_of(Language language) {
  return language == Language::python ? '.' : '/';
}

// `node:fs` and `fs` are one name.
inline std::string_view without_scheme(Language language, std::string_view name) {
  if (language == Language::javascript && name.starts_with("node:")) name.remove_prefix(5);
  return name;
}

// Visits `a`, `a.b` and `a.b.c` in turn, reading no further into the name than it has come.
class Prefixes {
 public:
  Prefixes(Language language, std::string_view name) : language_(language), name_(name) {}

  bool next() {
    if (depth_ > 0 && end_ == name_.size()) return false;
    start_ = depth_ == 0 ? 0 : end_ + 1;
    end_ = name_.find(separator_of(language_), start_);
    const bool scoped = depth_ == 0 && language_ == Language::javascript && name_.starts_with('@');
    if (scoped && end_ != std::string_view::npos) end_ = name_.find('/', end_ + 1);
    if (end_ == std::string_view::npos) end_ = name_.size();
    ++depth_;
    return true;
  }

  std::string_view prefix() const { return name_.substr(0, end_); }
  std::string_view component() const { return name_.substr(start_, end_ - start_); }
  std::size_t depth() const { return depth_; }

 private:
  Language language_;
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

}  // namespace importgate
