// An item of `exclude`, or of an override's `paths`.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace importgate {

// A glob in the manner of .gitignore, without negation.
class PathPattern {
 public:
  // Throws a PolicyError that gives the cause, to which the caller adds the place.
  explicit PathPattern(std::string glob);

  const std::string& written() const { return written_; }
  // Whether it matches a relative, normal path or one of the folders that hold it.
  bool covers(std::string_view path) const;

 private:
  std::string written_;
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace importgate
