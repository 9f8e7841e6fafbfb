#include "lint/project/import_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "analyzer/policy/module_name.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostStepsShown = 8;

// "requests" for "requests.get", so that a baseline outlasts a change of what is imported from it.
std::string_view denied_part_of(std::string_view name, const Policy& policy, Language language) {
  while (true) {
    const std::string_view parent = parent_of(language, name);
    if (parent.empty() || parent == "." || !policy.denies_by_name(language, parent)) return name;
    name = parent;
  }
}

// A pattern counts as one denial, however many names it matches.
std::string denial_of(std::string_view name, const Policy& policy, Language language) {
  const std::string entry = policy.match(language, name).entry.value_or("");
  return entry.starts_with("re:") || entry.find('*') != std::string::npos ? entry
                                                                          : std::string(name);
}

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

std::map<std::string, ImportGraph::Routes> ImportGraph::find_denied_imports(
    const std::vector<std::size_t>& reached, const Policy& policy) const {
  std::map<std::string, Routes> found;
  for (const std::size_t index : reached) {
    const Language language = modules_[index].file->language;
    for (const Edge& edge : modules_[index].edges) {
      const auto add_if_denied = [&](std::string_view name) {
        if (!policy.denies_by_name(language, name)) return false;
        const std::string_view denied = denied_part_of(name, policy, language);
        found[denial_of(denied, policy, language)].try_emplace(index, Step{&edge, denied});
        return true;
      };
      // A relative specifier is no path from the policy's folder.
      if (!edge.dependency.name.starts_with('.') && add_if_denied(edge.dependency.name)) continue;
      for (const std::string& alias : edge.aliases) {
        if (add_if_denied(alias)) break;
      }
    }
  }
  return found;
}

ImportGraph::Importers ImportGraph::importers_among(const std::vector<std::size_t>& indices) const {
  Importers importers;
  for (const std::size_t index : indices) {
    for (const Edge& edge : modules_[index].edges)
      importers[edge.target].emplace_back(index, &edge);
  }
  return importers;
}

// Breadth first, so that each route is a shortest one.
void ImportGraph::extend(Routes& routes, const Importers& importers) {
  std::vector<std::size_t> queue;
  queue.reserve(routes.size());
  for (const auto& [index, step] : routes) queue.push_back(index);
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const auto found = importers.find(queue[i]);
    if (found == importers.end()) continue;
    for (const auto& [importer, edge] : found->second) {
      if (routes.try_emplace(importer, Step{edge}).second) queue.push_back(importer);
    }
  }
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
  const std::vector<std::size_t> reached = reach_from(indices);
  const Importers within = importers_among(reached);
  const Importers entrances = importers_among(indices);
  std::map<std::size_t, ImportChains> chains;
  for (auto& [denial, last_steps] : find_denied_imports(reached, policy)) {
    Routes routes = std::move(last_steps);
    extend(routes, within);
    std::set<std::pair<std::size_t, std::string_view>> described;
    for (const auto& [target, step] : routes) {
      const auto found = entrances.find(target);
      if (found == entrances.end()) continue;
      for (const auto& [index, edge] : found->second) {
        if (described.emplace(index, edge->dependency.name).second) {
          chains[index][edge->dependency.name].push_back(describe(*edge, routes));
        }
      }
    }
  }
  return chains;
}

}  // namespace importgate::lint
