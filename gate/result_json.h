// The result and record of docs/result.md.
#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "gate/request.h"
#include "gate/result.h"

namespace importgate {

boost::json::object to_json(const Result& result);

// `floor` is the tier that was in force for the request.
std::string request_digest(const Request& request, Isolation floor);

}  // namespace importgate
