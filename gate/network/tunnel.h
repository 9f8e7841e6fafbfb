// A TLS connection that the proxy carries without reading it.
#pragma once

#include <string>

#include "gate/network/ledger.h"
#include "gate/network/socket.h"

namespace importgate {

// Reads the script's ClientHello, of which `first_bytes` are the start, and gives all that it read.
// Throws a Denial unless the message names the endpoint's host.
std::string read_hello_for(const Endpoint& endpoint, Socket& script, std::string first_bytes);

// Copies both ways until both have ended, in constant memory. Throws what its arguments throw.
void carry_tunnel(const Endpoint& endpoint, Socket& script, Socket& origin, Ledger& ledger);

}  // namespace importgate
