#include "gate/guest/guard_relay.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "gate/guest/protocol.h"

namespace importgate::guest {

GuardRelay::GuardRelay()
    : socket_(checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")) {
  constexpr std::string_view kName = "importgate-guard";
  sockaddr_un address{.sun_family = AF_UNIX};
  kName.copy(address.sun_path + 1, kName.size());
  checked(bind(fd(), reinterpret_cast<sockaddr*>(&address),
               offsetof(sockaddr_un, sun_path) + 1 + kName.size()),
          "bind the guard's socket");
}

void GuardRelay::relay_one(Channel& gate) {
  GuardQuestion question{std::string(kMaxQuestionBytes, '\0')};
  sockaddr_un asker{};
  auto* address = reinterpret_cast<sockaddr*>(&asker);
  socklen_t size = sizeof asker;
  const ssize_t count =
      recvfrom(fd(), question.text.data(), question.text.size(), 0, address, &size);
  if (count < 0) return;
  question.text.resize(count);
  gate.send(question);
  const std::string answer = gate.receive().as<GuardAnswer>().text;
  sendto(fd(), answer.data(), answer.size(), MSG_NOSIGNAL, address, size);
}

}  // namespace importgate::guest
