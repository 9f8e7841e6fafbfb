// HTTP requests whose host and port constants prove.
#pragma once

#include <span>
#include <string_view>

#include "analyzer/javascript/constant_folder.h"

namespace importgate::javascript {

struct RequestCall {
  NodeId node = kNoNode;
  std::string_view callee;  // as in names.h
  Provenance provenance;
};

bool makes_request(std::string_view callee);

void find_requests(const Tree& tree, const Scopes& scopes, ConstantFolder& constant_folder,
                   std::span<const RequestCall> calls, Facts& facts);

}  // namespace importgate::javascript
