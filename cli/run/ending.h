// How `run` tells of a run's end.
#pragma once

#include "gate/result.h"

namespace importgate::cli {

inline constexpr int kTimedOutStatus = 124;
inline constexpr int kGateErrorStatus = 125;
inline constexpr int kRefusedStatus = 126;

// Says on standard error all that the script's own output does not: a refusal, a limit, a
// truncation, a missing artifact.
void explain(const Result& result);

int exit_status(const Outcome& outcome);

}  // namespace importgate::cli
