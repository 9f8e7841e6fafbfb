// Reads a file of any size, a line at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "gate/base/posix.h"

namespace importgate::cli {

struct Line {
  std::string text;
  // From 1.
  std::size_t number = 0;
  // Whether the file ends before the line does.
  bool cut_short = false;
};

class LineReader {
 public:
  // "-" is standard input. A line of more than `longest` bytes comes in parts, the first of which
  // is longer than that too.
  LineReader(const std::string& path, std::size_t longest);

  const std::string& name() const { return name_; }
  std::optional<Line> next();

 private:
  std::string name_;
  Fd file_;
  std::size_t longest_;
  std::string block_;
  std::size_t used_ = 0;
  std::size_t lines_ended_ = 0;
};

}  // namespace importgate::cli
