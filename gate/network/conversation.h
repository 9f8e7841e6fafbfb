// One connection from a script to the proxy, from its first request to its end.
#pragma once

#include "analyzer/network/grants.h"
#include "gate/network/dialer.h"
#include "gate/network/ledger.h"
#include "gate/network/socket.h"

namespace importgate {

// Judges each request, and dials nothing for a request that has not passed. Throws NetworkError
// once either side has gone, or Interrupted.
void converse_as_proxy(Socket script, const NetworkGrants& grants, const Dial& dial,
                       Ledger& ledger);

}  // namespace importgate
