// Follows imports through the project's own modules, for overrides with `indirect`.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "lint/project/file_scan.h"

namespace importgate::lint {

// One import of a file, whatever the file's own policy says of it.
struct Dependency {
  std::string name;
  std::uint32_t line = 0;
};

// From a report that still has its allowed findings.
std::vector<Dependency> dependencies_in(const FileReport& report);

class ImportGraph {
 public:
  // Gives the dependencies of each of some files that the check did not name.
  using Reader =
      std::function<std::vector<std::vector<Dependency>>(const std::vector<SourceFile>& files)>;

  ImportGraph(const std::vector<SourceFile>& files,
              std::vector<std::vector<Dependency>> dependencies, Project project, Reader read);

  // For those of the files at `indices`, which share `policy`, whose imports lead to names that it
  // denies: a chain for each denial, so that accepting one hides no other. No chain passes through
  // another of those files, which has its own findings.
  std::map<std::size_t, ImportChains> chains_from(const std::vector<std::size_t>& indices,
                                                  const Policy& policy);

 private:
  static constexpr std::size_t kNoModule = SIZE_MAX;

  struct Edge {
    Dependency dependency;
    // The other names by which a policy can deny it.
    std::vector<std::string> aliases;
    std::size_t target = kNoModule;
  };
  struct Module {
    const SourceFile* file = nullptr;
    std::vector<Dependency> dependencies;
    std::vector<Edge> edges;
  };
  // A module's next import on the way to a denied name, and that name if the import is of it.
  struct Step {
    const Edge* edge = nullptr;
    std::string_view denied;
  };
  // From each module that leads to one denial.
  using Routes = std::map<std::size_t, Step>;
  // By the module that they lead to.
  using Importers =
      std::unordered_map<std::size_t, std::vector<std::pair<std::size_t, const Edge*>>>;

  void link(std::size_t index, std::vector<SourceFile>& unread);
  std::vector<std::size_t> reach_from(const std::vector<std::size_t>& indices);
  // The last steps, for each denial.
  std::map<std::string, Routes> find_denied_imports(const std::vector<std::size_t>& reached,
                                                    const Policy& policy) const;
  Importers importers_among(const std::vector<std::size_t>& indices) const;
  static void extend(Routes& routes, const Importers& importers);
  ImportChain describe(const Edge& first, const Routes& routes) const;

  Project project_;
  Reader read_;
  std::deque<SourceFile> further_files_;
  std::deque<Module> modules_;
  std::unordered_map<std::string, std::size_t> by_location_;
};

}  // namespace importgate::lint
