// The Description of docs/openapi.yaml.
#pragma once

#include <boost/json/fwd.hpp>

#include "gate/server/admission.h"
#include "gate/server/callers.h"
#include "gate/server/host_survey.h"
#include "gate/server/request_json.h"

namespace importgate::server {

boost::json::object describe(const HostSurvey& host, const Caller& caller, const LimitRange& limits,
                             const Capacity& capacity);

}  // namespace importgate::server
