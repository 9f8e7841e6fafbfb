// Runs one script for each of a request's inputs.
#pragma once

#include "gate/script_runner.h"

namespace importgate {

// Gives `whole` a result for each input, or else the reason that not even the first was started.
void run_batch(ScriptRunner& runner, const Request& request, const RunControl& control,
               Result& whole);

}  // namespace importgate
