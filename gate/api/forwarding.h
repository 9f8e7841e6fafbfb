// One request and its answer, relayed a piece at a time.
#pragma once

#include "gate/api/call.h"
#include "gate/api/router.h"
#include "gate/network/socket.h"

namespace importgate::server {

// Sends the call's request to a replica, once, and begins the client's answer with the replica's.
// Throws if no answer came, after setting `call.may_have_run` if the replica may have run code.
HttpResponse forward_over(Socket& replica, const Route& route, Call& call);

}  // namespace importgate::server
