// The steps of check.cc that cells and notebooks share. Nothing outside the analyzer needs them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/check.h"
#include "analyzer/facts.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/source/source_text.h"

namespace importgate {

// May throw TooComplex.
using FactFinder = std::function<FoundFacts(const SourceText&)>;

// As check_source, but with `find_facts` in place of the front end's own, and with no suppressions.
FileReport check_with(std::string path, std::string_view bytes, const FrontEnd& front_end,
                      const Policy& policy, const CheckContext& context,
                      const FactFinder& find_facts);

// Makes `error` the only finding of an invalid report.
void report_fault(FileReport& report, const SourceError& error);

// Whether a script or cell could be read as code, whatever the verdict.
bool was_scanned(const FileReport& report);

// Whether nothing that a scan could find would change the verdict. Requests do not count,
// since the proxy judges those that a scan misses.
bool refuses_nothing(const Policy& policy, Language language);

}  // namespace importgate
