#include "gate/http/client_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

namespace importgate::server {
namespace {

// For OpenSSL, which counts in int.
constexpr std::size_t kMostAtOnce = std::size_t{1} << 20;

// A reader shows progress only when its receive window reopens, which can be megabytes later.
constexpr std::uint64_t kMostBufferedBytes = std::uint64_t{8} << 20;
// A step that overruns by this much was held up on our side.
constexpr std::chrono::milliseconds kStall{250};

Clock::duration time_at_least_rate(std::uint64_t bytes) {
  return std::chrono::microseconds(bytes * 1'000'000 / ClientStream::kLeastBytesPerSecond);
}

}  // namespace

ClientStream::ClientStream(int socket, const TlsContext& tls, ReadObserver observer)
    : socket_(socket),
      tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free),
      observer_(std::move(observer)) {
  if (!tls) return;
  if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1) {
    throw std::runtime_error("OpenSSL cannot start a connection");
  }
  // The first read then does the handshake.
  SSL_set_accept_state(tls_.get());
}

void ClientStream::allow(std::chrono::milliseconds time) {
  allow_body(time, 0);
}

void ClientStream::allow_body(std::chrono::milliseconds time, std::uint64_t bytes) {
  allowed_ = time_left_ = most_time_left_ = time;
  charged_until_ = Clock::now();
  credit_bytes_ = bytes;
  has_timed_out_ = false;
}

void ClientStream::allow_answer(std::chrono::milliseconds time, std::uint64_t bytes) {
  allow_body(time, bytes);
  most_time_left_ += time_at_least_rate(kMostBufferedBytes);
}

void ClientStream::charge_elapsed_time(Clock::duration expected) {
  const auto now = Clock::now();
  const auto elapsed = now - std::exchange(charged_until_, now);
  if (elapsed < expected + kStall) time_left_ -= elapsed;
}

void ClientStream::credit(std::uint64_t bytes) {
  const std::uint64_t earned = std::min(bytes, credit_bytes_);
  credit_bytes_ -= earned;
  time_left_ = std::min(time_left_ + time_at_least_rate(earned), most_time_left_);
}

// Waits for a part of the allowed time only, since a stall that ends within a wait goes unnoticed.
bool ClientStream::await(short events, const ReadObserver& observer) {
  const auto slice = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp(time_left_, Clock::duration(0), allowed_ / 4));
  std::array<pollfd, 2> fds{{{socket_, events, 0}, {give_up_fd_, POLLIN, 0}}};
  if (observer) observer(allowed_ - time_left_);
  const int ready =
      TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), static_cast<int>(slice.count())));
  if (observer) observer(std::nullopt);
  charge_elapsed_time(slice);
  if (fds[1].revents != 0) time_left_ = {};
  return checked(ready, "poll") > 0 && fds[1].revents == 0;
}

ClientStream::Step ClientStream::step_of(ssize_t result, short events) const {
  if (result > 0) return {.count = static_cast<std::size_t>(result)};
  if (!tls_) return would_block(result) ? Step{0, events} : Step{};
  const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
  ERR_clear_error();
  if (error == SSL_ERROR_WANT_READ) return {.events = POLLIN};
  if (error == SSL_ERROR_WANT_WRITE) return {.events = POLLOUT};
  // After a failure, OpenSSL must not send a close_notify.
  SSL_set_quiet_shutdown(tls_.get(), 1);
  return {};
}

template <typename Attempt>
std::size_t ClientStream::transfer(Attempt attempt, const ReadObserver& observer) {
  charge_elapsed_time({});
  for (bool is_ready = false; is_ready || time_left_ > Clock::duration(0);) {
    const Step step = attempt();
    if (step.events == 0) {
      credit(step.count);
      return step.count;
    }
    if (time_left_ <= Clock::duration(0)) break;
    is_ready = await(step.events, observer);
  }
  has_timed_out_ = true;
  return 0;
}

std::size_t ClientStream::read(std::span<char> into) {
  const int size = static_cast<int>(std::min(into.size(), kMostAtOnce));
  return transfer(
      [&] {
        return step_of(
            tls_ ? SSL_read(tls_.get(), into.data(), size) : recv(socket_, into.data(), size, 0),
            POLLIN);
      },
      observer_);
}

std::size_t ClientStream::write(std::string_view bytes) {
  const int size = static_cast<int>(std::min(bytes.size(), kMostAtOnce));
  const char* start = std::to_address(bytes.begin());
  return transfer(
      [&] {
        return step_of(
            tls_ ? SSL_write(tls_.get(), start, size) : send(socket_, start, size, MSG_NOSIGNAL),
            POLLOUT);
      },
      nullptr);
}

bool ClientStream::has_failed_handshake() const {
  // A port check, which sends nothing, is no failure.
  return tls_ && SSL_is_init_finished(tls_.get()) == 0 &&
         BIO_number_read(SSL_get_rbio(tls_.get())) > 0;
}

void ClientStream::finish() {
  if (tls_) SSL_shutdown(tls_.get());
  ERR_clear_error();
  tls_.reset();
  shutdown(socket_, SHUT_WR);
  std::array<char, 16 << 10> unwanted{};
  while (read(unwanted) > 0) {
  }
}

}  // namespace importgate::server
