#include "cli/verify/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "gate/durable_file.h"

namespace importgate::cli {

LineReader::LineReader(const std::string& path, std::size_t longest)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? Fd(checked(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "dup"))
                        : open_regular_file(path, O_RDONLY)),
      longest_(longest) {}

std::optional<Line> LineReader::next() {
  Line line{.number = lines_ended_ + 1};
  while (line.text.size() <= longest_) {
    if (used_ == block_.size()) {
      used_ = 0;
      block_.resize(65536);
      block_.resize(checked(TEMP_FAILURE_RETRY(read(file_.get(), block_.data(), block_.size())),
                            "cannot read " + name_));
    }
    if (block_.empty()) {
      if (line.text.empty()) return std::nullopt;
      line.cut_short = true;
      break;
    }
    const std::size_t end = std::min(block_.find('\n', used_), block_.size());
    line.text.append(block_, used_, end - used_);
    used_ = end;
    if (end < block_.size()) {
      ++used_;
      ++lines_ended_;
      break;
    }
  }
  return line;
}

}  // namespace importgate::cli
