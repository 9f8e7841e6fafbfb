// Scans all the code of a request.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "analyzer/check.h"
#include "gate/request.h"

namespace importgate {

// Which of a request's own modules may be imported. `is_installed` is asked only about names that
// one of them would otherwise vouch for. The request must outlive the result.
CheckContext context_of(const Request& request,
                        std::function<bool(std::string_view name)> is_installed);

// Once the report is long, it keeps only a file's first refusal, or each name that it may use once.
void add_file(Report& report, FileReport file);

// The first few, as text.
std::string explain_refusals(const Report& report);

// The report of the first policy that refuses, or else of the first.
Report first_refusal(const std::vector<Policy>& policies,
                     const std::function<Report(const Policy&)>& scan);

// The script comes first in the report, then each input that is source.
Report scan_request(const Request& request, const std::vector<Policy>& policies,
                    const CheckContext& context);

// How much there is to scan.
std::size_t source_bytes(const Request& request);

// Throws a Refusal unless the verdict is `allowed`.
void refuse_unless_allowed(const Report& report);

}  // namespace importgate
