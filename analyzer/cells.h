// Scans Python that runs a cell at a time, in one namespace.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "analyzer/check.h"

namespace importgate {

// What the cells so far may have left behind. It holds no verdict of any policy.
class CellHistory {
 public:
  CellHistory();
  CellHistory(CellHistory&&) noexcept;
  CellHistory& operator=(CellHistory&&) noexcept;
  ~CellHistory();

  // As check_source does for text, with the earlier cells in mind. Every position in the report is
  // in this cell. From the first check under a [network] table on, the history keeps what bears on
  // HTTP requests too, so two checks may not run at once.
  FileReport check(std::string path, std::string_view text, const Policy& policy,
                   const CheckContext& context) const;

  // Adds a cell that has run. Unless it `completed`, any part of the cell may have run. What a
  // check of the cell found is not reported again, so only a linter may add a refused cell.
  void add(std::string_view text, bool completed);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace importgate
