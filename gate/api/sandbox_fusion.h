// A result in the form of SandboxFusion's answer to POST /run_code.
#pragma once

#include <string>
#include <vector>

#include "gate/api/call.h"

namespace importgate::server {

// `fetch_files` are the paths as the request spelt them. A refusal that is neither the script's
// fault nor its language's keeps the usual form.
void answer_as_sandbox_fusion(Recorded& reply, const std::vector<std::string>& fetch_files);

}  // namespace importgate::server
