// Passes one plain HTTP request on, and its response back.
#pragma once

#include "gate/network/dialer.h"
#include "gate/network/http_reader.h"
#include "gate/network/ledger.h"

namespace importgate {

// Both messages are written anew from what was parsed, so no second request can hide in the first.
// A redirect goes back to the script, and is never followed.
class Exchange {
 public:
  Exchange(const MessageHead& request, const Target& target, Socket& script, Ledger& ledger)
      : request_(request), target_(target), script_(script), ledger_(ledger) {}

  // Whether the script's connection can take another request. Throws a Denial or a NetworkError.
  bool perform(HttpReader& from_script, OriginConnection& origin);
  // If so, it is too late to send the script a Denial.
  bool has_begun_response() const { return has_begun_response_; }

 private:
  // False if the origin stopped taking the request, as one may that has answered already.
  bool send_request(HttpReader& from_script, OriginConnection& origin);
  void send_response(MessageHead response, HttpReader& from_origin, bool keeps_alive);

  const MessageHead& request_;
  const Target& target_;
  Socket& script_;
  Ledger& ledger_;
  bool has_begun_response_ = false;
};

}  // namespace importgate
