#pragma once

#include <boost/json/fwd.hpp>

#include "analyzer/report/report.h"

namespace importgate {

// The report of docs/reference/check.md. Every string in it is valid UTF-8.
boost::json::object to_json(const Report& report);

}  // namespace importgate
