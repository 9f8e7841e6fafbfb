#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "analyzer/network/endpoint.h"

namespace importgate {

// Why the proxy does not pass a request on. The script is told, and the record keeps the cause. So
// the cause is one line of ASCII that quotes nothing of the request but a canonical host.
class Denial : public std::runtime_error {
 public:
  // `endpoint` is empty if the request named none that could be read.
  Denial(int status, const std::string& cause, Endpoint endpoint = {})
      : std::runtime_error(cause), status_(status), endpoint_(std::move(endpoint)) {}

  int status() const { return status_; }
  const Endpoint& endpoint() const { return endpoint_; }

  // The whole HTTP response. For a tunnel, most clients show only the status line, so the cause is
  // there as well.
  std::string response(const std::string& advice = "") const {
    const std::string text = "importgate: " + (what() + (advice.empty() ? "" : "; " + advice));
    return "HTTP/1.1 " + std::to_string(status_) + " " + text +
           "\r\nContent-Type: text/plain\r\nX-Content-Type-Options: nosniff\r\n"
           "Connection: close\r\nContent-Length: " +
           std::to_string(text.size() + 1) + "\r\n\r\n" + text + "\n";
  }

 private:
  int status_;
  Endpoint endpoint_;
};

inline constexpr int kMalformedStatus = 400;
inline constexpr int kNotGrantedStatus = 403;
// Not 429 or 503, on which clients wait and try again.
inline constexpr int kOverLimitStatus = 509;
inline constexpr int kUnreachableStatus = 502;

}  // namespace importgate
