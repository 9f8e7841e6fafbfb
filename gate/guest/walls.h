// The supervisor builds the last wall, seccomp, then tries each wall from the inside.
#pragma once

#include "gate/guest/protocol.h"

namespace importgate::guest {

// Throws, naming the first wall that does not stand.
void raise_walls(const Setup& setup);
// Only tries them.
void check_walls(const Setup& setup);

}  // namespace importgate::guest
