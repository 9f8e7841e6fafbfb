// The scan of one file of a project.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lint/node/node_resolver.h"
#include "lint/project/local_modules.h"

namespace importgate::lint {

// What a scan may ask about the project's other files.
struct Project {
  LocalModules& modules;
  NodeResolver& resolver;
};

struct ResolvedSpecifier {
  std::string specifier;
  bool is_required = false;
  Resolution resolution;
};

struct FileScan {
  // Its text has only the lines that a report can show; the others are left empty.
  FileReport report;
  // What it rests on, besides the file, its package and the policy.
  std::map<Question, bool> answers;
  std::vector<ResolvedSpecifier> resolutions;
};

// By the name of an import.
using ImportChains = std::map<std::string, std::vector<ImportChain>, std::less<>>;

// Throws ReadError.
std::string read_source(const SourceFile& file);

FileScan scan_source(const SourceFile& file, std::string_view bytes, const Policy& policy,
                     Project project, const ImportChains& chains = {});

}  // namespace importgate::lint
