#include "cli/run/live_output.h"

#include <unistd.h>

#include <bit>
#include <csignal>
#include <system_error>

#include "analyzer/report/safe_text.h"
#include "gate/base/posix.h"

namespace importgate::cli {
namespace {

// The length of `bytes` without a UTF-8 sequence that is cut short at its end.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= 3 && back <= bytes.size(); ++back) {
    const auto lead = static_cast<unsigned char>(bytes[bytes.size() - back]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length != 1) return length > back ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

std::string for_terminal(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; (at = text.find_first_of("\n\r\t")) != std::string_view::npos;) {
    shown += escape_controls(text.substr(0, at));
    shown += text[at];
    text.remove_prefix(at + 1);
  }
  return shown + escape_controls(text);
}

}  // namespace

LiveOutput::LiveOutput() : writer_([this] { write_pieces(); }) {}

void LiveOutput::add(bool is_stderr, std::string_view bytes) {
  const int fd = is_stderr ? STDERR_FILENO : STDOUT_FILENO;
  const std::lock_guard lock(mutex_);
  if (pieces_.empty() || pieces_.back().fd != fd) pieces_.push_back({fd, ""});
  pieces_.back().bytes += bytes;
  changed_.notify_one();
}

int LiveOutput::finish() {
  {
    const std::lock_guard lock(mutex_);
    is_finished_ = true;
    changed_.notify_one();
  }
  if (writer_.joinable()) writer_.join();
  return error_;
}

void LiveOutput::write_pieces() {
  for (bool is_last = false; !is_last;) {
    std::deque<Piece> batch;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return is_finished_ || !pieces_.empty(); });
      batch.swap(pieces_);
      is_last = is_finished_;
    }
    for (const Piece& piece : batch) write(piece, false);
  }
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) write({fd, ""}, true);
}

void LiveOutput::write(const Piece& piece, bool is_last) {
  if (error_ != 0) return;
  try {
    if (isatty(piece.fd) == 0) return write_all(piece.fd, piece.bytes);
    std::string& waiting = held_back_.at(piece.fd);
    waiting += piece.bytes;
    const std::size_t ready = is_last ? waiting.size() : whole_characters(waiting);
    write_all(piece.fd, for_terminal(std::string_view(waiting).substr(0, ready)));
    waiting.erase(0, ready);
  } catch (const std::system_error& failure) {
    error_ = failure.code().value();
    kill(getpid(), SIGPIPE);
  }
}

}  // namespace importgate::cli
