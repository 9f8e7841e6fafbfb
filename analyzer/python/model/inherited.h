// What a scan takes on trust from the scans of earlier cells. A script has none.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/python/constants/constant.h"
#include "analyzer/python/model/bindings.h"
#include "analyzer/python/model/referent.h"

namespace importgate::python {

struct InheritedValue {
  std::vector<Referent> referents;
  Values constants;
  bool is_text = false;  // probably, though constants do not prove it
};

using ModuleNames = std::set<std::string, std::less<>>;

struct Inherited {
  std::map<NodeId, InheritedValue> values;  // of each `inherited` node
  const ModuleNames* modules = nullptr;     // names that an import has shown to be modules
  std::vector<TextId> libraries;            // imported top-level modules
  Tampering tampering;
  bool exposed_builtins = false;
  // These two are as in CheckContext.
  std::string_view enclosing_package;
  bool finds_requests = false;
};

}  // namespace importgate::python
