// Scans all the code of a request.
#pragma once

#include <functional>
#include <string_view>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"
#include "gate/request.h"

namespace importgate {

// The script comes first in the report, then each input that is source. `is_installed` is asked
// only about names that one of the request's files would otherwise vouch for.
Report scan_request(const Request& request, const Policy& policy,
                    const std::function<bool(std::string_view name)>& is_installed);

// Throws a Refusal unless the verdict is `allowed`.
void refuse_unless_allowed(const Report& report);

}  // namespace importgate
