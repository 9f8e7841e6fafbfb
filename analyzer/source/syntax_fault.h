// How the steps of a parser give up. It never leaves the analyzer.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "analyzer/source/source_text.h"

namespace importgate {

struct SyntaxFault : std::runtime_error {
  SyntaxFault(std::size_t begin_offset, std::size_t end_offset, const std::string& message,
              SourceError::Cause fault_cause = SourceError::Cause::syntax)
      : std::runtime_error(message), begin(begin_offset), end(end_offset), cause(fault_cause) {}

  std::size_t begin;
  std::size_t end;
  SourceError::Cause cause;
};

}  // namespace importgate
