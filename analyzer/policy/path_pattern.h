// An item of `exclude`, or of an override's `paths`.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace importgate {

class Glob;

// A glob in the manner of .gitignore, without negation.
class PathPattern {
 public:
  // Throws a PolicyError that gives the cause, to which the caller adds the place.
  // The pattern starts at `folder`, which is empty or ends in `/`.
  explicit PathPattern(std::string glob, std::string folder = {});

  const std::string& written() const { return written_; }
  // Whether the pattern matches a relative, normal path, or any folder that holds the path.
  bool covers(std::string_view path) const;

 private:
  std::string written_;
  std::string folder_;
  std::shared_ptr<const Glob> glob_;
};

}  // namespace importgate
