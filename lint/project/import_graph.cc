#include "lint/project/import_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostStepsShown = 8;

}  // namespace

std::vector<Dependency> dependencies_in(const FileReport& report) {
  std::vector<Dependency> dependencies;
  for (const Finding& finding : report.findings) {
    if (finding.name && finding.kind <= FindingKind::attribute &&
        finding.rule != Rule::type_checking) {
      dependencies.push_back({*finding.name, finding.line});
    }
  }
  dependencies.shrink_to_fit();
  return dependencies;
}

ImportGraph::ImportGraph(const std::vector<SourceFile>& files,
                         std::vector<std::vector<Dependency>> dependencies, Project project,
                         Reader read)
    : project_(project), read_(std::move(read)) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    by_location_.emplace(files[i].location.string(), i);
    modules_.push_back({&files[i], std::move(dependencies[i])});
  }
}

void ImportGraph::link(std::size_t index, std::vector<SourceFile>& unread) {
  Module& module = modules_[index];
  const SourceFile& file = *module.file;
  if (file.location.empty()) return;
  for (Dependency& dependency : std::exchange(module.dependencies, {})) {
    Edge& edge = module.edges.emplace_back(Edge{std::move(dependency)});
    fs::path source;
    if (file.language == Language::python) {
      source = project_.modules.source_of(file, edge.dependency.name);
    } else {
      NodeResolver::Resolved found = project_.resolver.resolve(file, edge.dependency.name, false);
      edge.aliases = std::move(found.resolution.aliases);
      source = found.source;
    }
    if (source.empty()) continue;
    source.make_preferred();
    const auto [slot, is_new] = by_location_.try_emplace(source.string(), modules_.size());
    edge.target = slot->second;
    if (!is_new) continue;
    unread.push_back({.path = source.lexically_proximate(fs::current_path()).generic_string(),
                      .location = source,
                      .language = file.language});
    modules_.push_back({&further_files_.emplace_back(unread.back())});
  }
}

// A level at a time, so that the files which must be read first are read together.
std::vector<std::size_t> ImportGraph::reach_from(const std::vector<std::size_t>& indices) {
  std::unordered_set<std::size_t> seen(indices.begin(), indices.end());
  std::vector<std::size_t> reached;
  for (std::vector<std::size_t> level = indices; !level.empty();) {
    std::vector<SourceFile> unread;
    std::size_t next_unread = modules_.size();
    std::vector<std::size_t> next;
    for (const std::size_t index : level) {
      link(index, unread);
      for (const Edge& edge : modules_[index].edges) {
        if (edge.target != kNoModule && seen.insert(edge.target).second)
          next.push_back(edge.target);
      }
    }
    if (!unread.empty()) {
      for (auto& found : read_(unread)) modules_[next_unread++].dependencies = std::move(found);
    }
    reached.insert(reached.end(), next.begin(), next.end());
    level = std::move(next);
  }
  return reached;
}

// Breadth first from the imports of denied names, so that each route is a shortest one.
ImportGraph::Routes ImportGraph::find_routes(const std::vector<std::size_t>& reached,
                                             const Policy& policy) const {
  Routes routes;
  std::vector<std::size_t> queue;
  std::unordered_map<std::size_t, std::vector<std::pair<std::size_t, const Edge*>>> importers;
  for (const std::size_t index : reached) {
    const Language language = modules_[index].file->language;
    for (const Edge& edge : modules_[index].edges) {
      importers[edge.target].emplace_back(index, &edge);
      const auto consider = [&](const std::string& name) {
        if (routes.contains(index) || !policy.denies_by_name(language, name)) return;
        routes.emplace(index, std::pair(&edge, std::string_view(name)));
        queue.push_back(index);
      };
      // A relative specifier is no path from the policy's folder.
      if (!edge.dependency.name.starts_with('.')) consider(edge.dependency.name);
      std::ranges::for_each(edge.aliases, consider);
    }
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const auto& [importer, edge] : importers[queue[i]]) {
      if (routes.emplace(importer, std::pair(edge, std::string_view())).second) {
        queue.push_back(importer);
      }
    }
  }
  return routes;
}

ImportChain ImportGraph::describe(const Edge& first, const Routes& routes) const {
  ImportChain chain{.steps = fmt::format("`{}`", first.dependency.name)};
  std::size_t count = 0;
  for (std::size_t index = first.target; chain.denied.empty();) {
    const auto [edge, denied] = routes.at(index);
    if (++count < kMostStepsShown || !denied.empty()) {
      chain.steps +=
          fmt::format("{} -> `{}` ({}:{})", count > kMostStepsShown ? " -> ..." : "",
                      edge->dependency.name, modules_[index].file->path, edge->dependency.line);
    }
    chain.denied = denied;
    index = edge->target;
  }
  return chain;
}

std::map<std::size_t, ImportChains> ImportGraph::chains_from(
    const std::vector<std::size_t>& indices, const Policy& policy) {
  const Routes routes = find_routes(reach_from(indices), policy);
  std::map<std::size_t, ImportChains> chains;
  for (const std::size_t index : indices) {
    for (const Edge& edge : modules_[index].edges) {
      if (routes.contains(edge.target)) {
        chains[index].try_emplace(edge.dependency.name, describe(edge, routes));
      }
    }
  }
  return chains;
}

}  // namespace importgate::lint
