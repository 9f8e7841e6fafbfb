// The gate's half of the guard: judges the imports that a running script reports.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/check.h"
#include "gate/result.h"

namespace importgate {

class Guard {
 public:
  // `report` is the scan of the same request, in the same context. Every policy must allow.
  Guard(std::vector<Policy> policies, CheckContext context, const Report& report);

  // Any bytes may come. A question is '!' or, if it is to stay off the record, '?'; then a module,
  // a NUL, and any name imported from it. The answer is '+', or '-' and the reason.
  std::string answer(std::string_view question);

  const SeenImports& seen() const { return seen_; }

 private:
  Finding judge(const Policy& policy, std::string_view module, std::string_view member) const;
  void note(const Finding& finding);

  std::vector<Policy> policies_;
  CheckContext context_;
  std::set<std::string> predicted_;
  SeenImports seen_;
};

}  // namespace importgate
