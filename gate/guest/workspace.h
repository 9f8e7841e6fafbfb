// Moves files into and out of /workspace.
#pragma once

#include <string>
#include <vector>

#include "gate/base/channel.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

// Writes the files that the gate sends, up to its Ready. It reads that far even if it will throw.
void receive_inputs(Channel& gate);

// Sends each named file, and the files below each named folder. No process of the script may be
// alive, so nothing changes between a check and a read.
void send_artifacts(const std::vector<std::string>& paths, Channel& gate);

}  // namespace importgate::guest
