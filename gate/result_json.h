// The result and record of docs/result.md.
#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "gate/request.h"
#include "gate/result.h"

namespace importgate {

boost::json::object to_json(const Result& result);
boost::json::object to_json(const File& artifact);
boost::json::object to_json(const Limits& limits);

// Adds the result's record to an answer of any shape, and binds it to that answer.
boost::json::object with_record(boost::json::object answer, const Result& result);

// `floor` is the tier that was in force for the request.
std::string request_digest(const Request& request, Isolation floor);

}  // namespace importgate
