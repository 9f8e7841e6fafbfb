#include "gate/network/conversation.h"

#include <array>
#include <optional>
#include <utility>

#include "gate/base/channel.h"
#include "gate/network/client_hello.h"
#include "gate/network/exchange.h"
#include "gate/network/http_reader.h"
#include "gate/network/tunnel.h"

namespace importgate {
namespace {

class Conversation {
 public:
  Conversation(Socket& script, const NetworkGrants& grants, const Dial& dial, Ledger& ledger)
      : script_(script), grants_(grants), dial_(dial), ledger_(ledger) {}

  void run() try {
    for (bool goes_on = true; goes_on && !reader_.peek().empty();) {
      const MessageHead request = read_request();
      goes_on = request.method == "CONNECT" ? connect(request) : forward(request);
    }
  } catch (const Denial& denial) {
    ledger_.note(denial);
    if (!can_answer_) return;
    const bool needs_advice = denial.status() == kNotGrantedStatus;
    script_.write(denial.response(needs_advice ? grants_.advice_for(denial.endpoint()) : ""));
  }

 private:
  MessageHead read_request() try {
    return reader_.read_request();
  } catch (const NetworkError& error) {
    throw Denial(kMalformedStatus,
                 std::string("the proxy carries only HTTP, and TLS in a tunnel: ") + error.what(),
                 tunnel_.value_or(Endpoint()));
  }

  // The record has the host even if no request follows, since a look-up alone can carry data out.
  OriginConnection dial(const Target& target) try {
    OriginConnection origin = dial_(target, script_);
    ledger_.note_allowed(target.named, 0);
    return origin;
  } catch (const Interrupted&) {
    ledger_.note(
        {kUnreachableStatus, "the sandbox ended while the gate was connecting", target.named});
    throw;
  }

  // Some clients ask for a tunnel even for http://. What follows is then judged request by request.
  bool connect(const MessageHead& request) {
    if (tunnel_ || request.has_body)
      throw Denial(kMalformedStatus,
                   "a CONNECT may have no body, and may not come within a tunnel");
    const Target target = judge_tunnel(request.target, grants_);
    const Endpoint& endpoint = target.named;
    ledger_.admit_request(endpoint);
    // Before the answer, which is the only way to say why the host cannot be reached. Port 80 is
    // for plain HTTP, to which an upstream proxy would refuse a tunnel.
    if (endpoint.port != kHttpPort) dialled_ = dial(target);
    script_.write("HTTP/1.1 200 Connection established\r\n\r\n");
    tunnel_ = endpoint;
    if (!await_first_bytes()) return false;
    if (reader_.peek().front() != ClientHello::kFirstByte || target.route != nullptr) return true;

    can_answer_ = false;
    const std::string hello = read_hello_for(endpoint, script_, reader_.take_unread());
    if (!dialled_) dialled_ = dial(target);
    ledger_.note_allowed(endpoint);
    ledger_.count_sent(endpoint, hello.size());
    dialled_->socket.write(hello);
    carry_tunnel(endpoint, script_, dialled_->socket, ledger_);
    return false;
  }

  // In SSH, SMTP and the like the server speaks first, so the script would wait for ever.
  bool await_first_bytes() {
    std::array<pollfd, 2> entries{
        {{script_.fd(), POLLIN, 0}, {dialled_ ? dialled_->socket.fd() : -1, POLLIN, 0}}};
    if (!reader_.has_unread()) script_.await(entries);
    if (reader_.has_unread() || entries[0].revents != 0) return !reader_.peek().empty();
    throw Denial(kMalformedStatus,
                 "the proxy carries only HTTP and TLS, but " + tunnel_->text() +
                     " spoke first or closed the connection",
                 *tunnel_);
  }

  bool forward(const MessageHead& request) {
    const Target target = judge_request(request.method, request.target, tunnel_, grants_);
    ledger_.admit_request(target.named);
    std::optional<OriginConnection> origin = std::exchange(dialled_, std::nullopt);
    if (!origin || target.named != tunnel_ || target.is_tls) origin = dial(target);
    ledger_.note_allowed(target.named);
    Exchange exchange(request, target, script_, ledger_);
    try {
      return exchange.perform(reader_, *origin);
    } catch (const Denial&) {
      can_answer_ = !exchange.has_begun_response();
      throw;
    }
  }

  Socket& script_;
  const NetworkGrants& grants_;
  const Dial& dial_;
  Ledger& ledger_;
  HttpReader reader_{script_};
  std::optional<Endpoint> tunnel_;
  std::optional<OriginConnection> dialled_;
  // False where an HTTP response would be taken for part of something else.
  bool can_answer_ = true;
};

}  // namespace

void converse_as_proxy(Socket script, const NetworkGrants& grants, const Dial& dial,
                       Ledger& ledger) {
  Conversation(script, grants, dial, ledger).run();
}

}  // namespace importgate
