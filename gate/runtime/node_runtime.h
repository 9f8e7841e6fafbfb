#pragma once

#include "gate/runtime/runtime.h"

namespace importgate {

// The `node` on PATH. Throws a Refusal if there is none.
Runtime find_node();

}  // namespace importgate
