// Moves files into and out of the sandbox. No process of the script may be running meanwhile.
#pragma once

#include <string>
#include <vector>

#include "gate/base/channel.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

// Writes the files that the gate sends, from `frame` up to its Ready, and answers. If one cannot be
// written, none is.
void receive_inputs(wire::Frame frame, Channel& gate);

// Sends each named file, the files below each named folder, and the figures, which it removes.
void send_artifacts(const std::vector<std::string>& paths, Channel& gate);

void send_file(const std::string& path, Channel& gate);

}  // namespace importgate::guest
