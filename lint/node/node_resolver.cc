#include "lint/node/node_resolver.h"

#include <algorithm>

#include "analyzer/languages/front_ends.h"
#include "analyzer/policy/entry.h"
#include "analyzer/words.h"
#include "lint/node/build_sources.h"
#include "lint/project/source_kinds.h"

namespace importgate::lint {
namespace {

constexpr std::string_view kInstalled = "/node_modules/";

bool is_relative(std::string_view specifier) {
  return is_one_of(specifier.substr(0, specifier.find('/')), ". ..");
}

// "axios/lib" for "npm:axios@1/lib", and for the same with "jsr:". Empty for anything else.
std::string package_in(std::string_view specifier) {
  if (!specifier.starts_with("npm:") && !specifier.starts_with("jsr:")) return {};
  const auto [name, subpath] = split_package(specifier.substr(4));
  return std::string(name.substr(0, name.find('@', 1))).append(subpath);
}

}  // namespace

class NodeResolver::Lookup {
 public:
  Lookup(NodeResolver& resolver, const SourceFile& file, const Place& place, bool is_required)
      : resolver_(resolver),
        file_(file),
        folder_(place.folder),
        place_(place),
        is_required_(is_required),
        is_typescript_(is_one_of(extension_of(file.path), ".ts .tsx .mts .cts")) {}

  Resolved run(std::string_view written) && {
    // A bundler takes what follows `?` for options.
    const std::string_view specifier = written.substr(0, written.find('?'));
    is_raw_ = is_one_of(written.substr(specifier.size()), "?raw ?url ?inline");
    if (is_relative(specifier)) {
      add_path(joined(folder_, specifier));
    } else if (!specifier.empty() && !specifier.starts_with('/')) {
      follow_name(specifier);
      const bool is_redirected = found_.is_own || !found_.packages.empty();
      if (is_redirected) found_.aliases.emplace(found_.aliases.begin(), specifier);
      found_.is_allowed_by_path = !is_redirected && has_allowed_path();
      if (!is_redirected && specifier != written) found_.packages.emplace_back(specifier);
    }
    return {std::move(found_), std::move(source_)};
  }

 private:
  void follow_name(std::string_view specifier) {
    if (std::string package = package_in(specifier); !package.empty()) {
      return found_.packages.push_back(std::move(package));
    }
    if (follow_imports(specifier) || follow_paths(specifier)) return;
    follow_package(specifier);
  }

  // Says whether the project holds the package.
  bool follow_package(std::string_view specifier) {
    const auto [name, subpath] = split_package(specifier);
    const std::string_view version = dependency_in(place_.package, name);
    if (const std::string real = package_in(version); !real.empty()) {
      found_.aliases.push_back(real + std::string(subpath));
      return false;
    }
    for (const std::string& listed :
         resolver_.workspaces_.catalog_versions(name, version, folder_, place_.top)) {
      if (const std::string real = package_in(listed); !real.empty()) {
        found_.aliases.push_back(real + std::string(subpath));
      }
    }
    const Manifest* package = resolver_.workspaces_.find(name, folder_, place_.top);
    if (package == nullptr) return false;
    found_.is_own = true;
    if (const std::string_view real = package->text({"name"}); !real.empty() && real != name) {
      found_.aliases.push_back(std::string(real).append(subpath));
    }
    std::optional<std::string> built;
    for (const std::string& entry : entries_of(*package, subpath)) {
      auto file = resolver_.files_.find(entry, is_typescript_);
      if (!is_data_or_scanned(file)) {
        if (!built && file && !only_declares_types(*file) &&
            language_of(*file) == Language::javascript)
          built = file;
        file = source_of_build(entry, *package);
      }
      if (file) {
        add_file(*file);
        return true;
      }
    }
    add_own_path(std::string(package->folder()).append(subpath));
    source_ = built.value_or(source_);
    return true;
  }

  std::optional<std::string> source_of_build(const std::string& built, const Manifest& package) {
    const auto& configs = resolver_.configs_.for_folder(package.folder(), place_.top);
    for (const std::string& source : sources_of_build(built, package.folder(), configs)) {
      auto file = resolver_.files_.find(source, is_typescript_);
      if (file && is_scanned(*file)) return file;
    }
    return std::nullopt;
  }

  void add_target_of_imports(const std::string& path) {
    const auto file = resolver_.files_.find(path, is_typescript_);
    if (const auto source =
            is_data_or_scanned(file) ? std::nullopt : source_of_build(path, *place_.package)) {
      add_file(*source);
      add_own_path(path);
    } else {
      add_path(path);
    }
  }

  // Every condition counts, since any of them may hold.
  bool follow_imports(std::string_view specifier) {
    if (!specifier.starts_with('#') || place_.package == nullptr) return false;
    const auto match = match_subpath(place_.package->find({"imports"}), specifier);
    if (!match) return false;
    for (const std::string& target : match->targets) {
      if (is_relative(target)) {
        add_target_of_imports(joined(place_.package->folder(), target));
      } else if (follow_package(target)) {
        found_.aliases.push_back(target);
      } else if (std::ranges::count(found_.packages, target) == 0) {
        found_.packages.push_back(target);
      }
    }
    return true;
  }

  bool follow_paths(std::string_view specifier) {
    for (const ModulePaths& config : *place_.configs) {
      if (const auto match = match_subpath(config.paths, specifier)) {
        std::vector<std::string> paths;
        paths.reserve(match->targets.size());
        for (const std::string& target : match->targets) {
          paths.push_back(config.path_of(target, config.base_url.value_or(config.paths_folder)));
        }
        if (follow_first_of(paths, match->key)) return true;
      }
      // A bundler that is told nothing of `baseUrl` gets the dependency.
      if (config.base_url &&
          dependency_in(place_.package, split_package(specifier).first).empty()) {
        const auto file =
            resolver_.files_.find(joined(*config.base_url, specifier), is_typescript_);
        if (!file || only_declares_types(*file)) continue;
        add_file(*file);
        return true;
      }
    }
    return false;
  }

  // `paths` also gives packages their types, which changes nothing that is loaded.
  bool follow_first_of(const std::vector<std::string>& paths, std::string_view key) {
    const bool is_folder_alias = key.ends_with("/*");
    for (const std::string& path : paths) {
      const auto file =
          package_at(path).empty() ? resolver_.files_.find(path, is_typescript_) : std::nullopt;
      if (!file || (only_declares_types(*file) && !is_folder_alias)) continue;
      add_file(*file);
      return true;
    }
    for (const std::string& path : paths) {
      const std::string package = package_at(path);
      // The file may not be generated yet. But "*" matches the name of every package too.
      if (package.empty() && key != "*") add_own_path(path);
      if (package.empty() || package.starts_with("@types/")) continue;
      found_.packages.push_back(package);
      return true;
    }
    return false;
  }

  // The specifier for a path within another installed package than the importer's; or else empty.
  std::string package_at(const std::string& path) const {
    const std::size_t at = path.rfind(kInstalled);
    if (at == std::string::npos) return {};
    std::string specifier = path.substr(at + kInstalled.size());
    const std::size_t end = at + kInstalled.size() + split_package(specifier).first.size();
    return (folder_ + "/").starts_with(path.substr(0, end) + "/") ? "" : specifier;
  }

  void add_path(const std::string& path) {
    if (std::string package = package_at(path); !package.empty()) {
      return found_.packages.push_back(std::move(package));
    }
    const auto file = resolver_.files_.find(path, is_typescript_);
    file ? add_file(*file) : add_own_path(path);
  }

  void add_file(const std::string& path) {
    if (std::string package = package_at(path); !package.empty()) {
      return found_.packages.push_back(std::move(package));
    }
    const Manifest* package =
        resolver_.manifests_.nearest("package.json", folder_above(path), place_.top);
    if (package != nullptr && !(folder_ + "/").starts_with(std::string(package->folder()) + "/") &&
        !package->text({"name"}).empty()) {
      found_.aliases.emplace_back(package->text({"name"}));
    }
    add_own_path(path);
    if (is_raw_ || is_data_file(path, is_required_)) {
      found_.is_own = true;
    } else if (is_scanned(path)) {
      found_.is_own = true;
      source_ = path;
    } else if (path.starts_with(place_.top)) {
      // The report counts these as source that it cannot read.
      found_.is_own |= !unreadable_kind_of(path).empty();
      if (language_of(path) == Language::javascript) source_ = path;
    }
  }

  void add_own_path(const std::string& path) {
    const auto in_policy = resolver_.policy_.path_in_policy(path);
    if (in_policy && *in_policy != ".") found_.aliases.push_back("./" + *in_policy);
  }

  bool has_allowed_path() const {
    return std::ranges::any_of(found_.aliases, [&](const std::string& alias) {
      if (!is_own_path(alias)) return false;
      const Match match = resolver_.policy_.for_file(file_.location, Language::javascript)
                              .match(Language::javascript, alias);
      return match.allowed && match.entry;
    });
  }

  bool is_data_or_scanned(const std::optional<std::string>& file) const {
    return file && (is_data_file(*file, false) || is_scanned(*file));
  }

  bool is_scanned(const std::string& path) const {
    return resolver_.modules_.is_own_script(file_, path);
  }

  NodeResolver& resolver_;
  const SourceFile& file_;
  const std::string& folder_;
  const Place& place_;
  bool is_required_;
  bool is_typescript_;
  bool is_raw_ = false;
  Resolution found_;
  std::string source_;
};

// Node follows symbolic links, both to the importing file and to the imported one.
const NodeResolver::Place& NodeResolver::place_of(const SourceFile& file) {
  const std::string location = file.location.generic_string();
  const std::string real = files_.file_at(location).value_or(location);
  const std::string_view folder = folder_above(real);
  if (const auto known = places_.find(folder); known != places_.end()) return known->second;
  Place place{std::string(folder), modules_.top_of(file).generic_string()};
  place.package = manifests_.nearest("package.json", folder, place.top);
  place.configs = &configs_.for_folder(folder, place.top);
  return places_.emplace(folder, std::move(place)).first->second;
}

void NodeResolver::read_manifests_for(const SourceFile& file) {
  const std::scoped_lock lock(mutex_);
  place_of(file);
}

NodeResolver::Resolved NodeResolver::resolve(const SourceFile& file, std::string_view specifier,
                                             bool is_required) {
  const std::scoped_lock lock(mutex_);
  return Lookup(*this, file, place_of(file), is_required).run(specifier);
}

void NodeResolver::report_on_manifests(Report& report) {
  const std::scoped_lock lock(mutex_);
  for (FileReport& fault : manifests_.faults()) {
    if (!policy_.excludes(std::filesystem::absolute(fault.path).lexically_normal())) {
      report.files.push_back(std::move(fault));
    }
  }
  std::ranges::sort(configs_.notices, {}, &Notice::path);
  const auto repeated = std::ranges::unique(configs_.notices, {}, &Notice::path);
  report.notices.insert(report.notices.end(), configs_.notices.begin(), repeated.begin());
}

}  // namespace importgate::lint
