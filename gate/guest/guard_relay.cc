#include "gate/guest/guard_relay.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <optional>

#include "gate/base/text.h"
#include "gate/guest/folders.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {
namespace {

// The text is '#', an absolute path, a NUL, and the module's package.
std::optional<SourceQuestion> source_question(std::string_view text) {
  const auto parts = split_fields(text.substr(1), '\0');
  const auto holds = [&](const char* root) { return is_within(parts[0], root); };
  // What we can open in /proc is none of the script's business.
  if (parts.size() != 2 || std::ranges::none_of(kScratchPaths, holds) ||
      parts[0].find("/../") != std::string_view::npos) {
    return std::nullopt;
  }
  SourceQuestion question{std::string(parts[0]), std::string(parts[1]), ""};
  const PathParts place = locate(question.path);
  const Fd file =
      open_at(open_folder(place.folder).get(), place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat info{};
  if (fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  question.bytes = read_some(file.get(), std::min<std::size_t>(info.st_size, kMaxModuleBytes + 1));
  return question;
}

}  // namespace

GuardRelay::GuardRelay()
    : socket_(checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")) {
  constexpr std::string_view kName = "importgate-guard";
  sockaddr_un address{.sun_family = AF_UNIX};
  kName.copy(address.sun_path + 1, kName.size());
  checked(bind(fd(), reinterpret_cast<sockaddr*>(&address),
               offsetof(sockaddr_un, sun_path) + 1 + kName.size()),
          "bind the guard's socket");
}

bool GuardRelay::relay_one(Channel& gate) {
  GuardQuestion question{std::string(kMaxQuestionBytes, '\0')};
  sockaddr_un asker{};
  auto* address = reinterpret_cast<sockaddr*>(&asker);
  socklen_t size = sizeof asker;
  const ssize_t count =
      recvfrom(fd(), question.text.data(), question.text.size(), 0, address, &size);
  if (count < 0) return true;
  question.text.resize(count);
  if (!question.text.starts_with('#')) {
    gate.send(question);
  } else if (const auto source = source_question(question.text)) {
    gate.send(*source);
  } else {
    constexpr std::string_view kUnread = "-importgate cannot read this module to scan it";
    sendto(fd(), kUnread.data(), kUnread.size(), MSG_NOSIGNAL, address, size);
    return true;
  }
  wire::Frame frame = gate.receive();
  const bool is_interrupted = frame.is<Interrupt>();
  if (is_interrupted) frame = gate.receive();
  const std::string answer = frame.as<GuardAnswer>().text;
  sendto(fd(), answer.data(), answer.size(), MSG_NOSIGNAL, address, size);
  return !is_interrupted;
}

}  // namespace importgate::guest
