// How a sandbox's interpreter is started, whatever its language.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace importgate {

using ModuleNames = std::set<std::string>;

// The modules that an interpreter loads before it has a script.
struct Preload {
  // Installed packages, in the order of loading. Each is a module, or `module:member` for a `from`
  // import. Loading a package can change anything, so a script gets only packages that it imports.
  std::vector<std::string> packages;
  // The packages are known to need no finalizing, to give the same result in any order, and to hold
  // no state that a fork would repeat beyond what a template renews. They are then sorted.
  bool is_well_known = true;
  // Standard modules that change nothing by being loaded.
  ModuleNames standard;
  // For a sandbox that is started for one batch: it checks the packages as a template would.
  bool serves_batch = false;

  // Whether a script that wants these packages can start with `loaded`, and load the rest itself.
  bool can_start_from(const Preload& loaded) const;
  // Whether a template holds no standard module beyond `standard`. Each module makes every fork,
  // restore and exit slower, which shows only where there is no package.
  bool is_lean() const { return packages.empty(); }
  bool operator==(const Preload&) const = default;
};

enum class Use { run, session };

// What a sandbox needs to use the gate's proxy. The grants themselves stay on the host.
struct ProxyAccess {
  // For NO_PROXY.
  std::string own_hosts;
  // As PEM.
  std::shared_ptr<const std::string> authorities;

  bool operator==(const ProxyAccess&) const = default;
};

struct InterpreterOptions {
  Use use = Use::run;
  // Of a run, within the workspace.
  std::string script_path;
  // A policy applies, so a module of the script's own must be source that a scan can read.
  bool imports_only_source = false;
  bool is_guarded = false;
  // Those of a request's variables that must be set before it starts, each as NAME=VALUE.
  std::vector<std::string> variables;
  // Nothing unless a host or route is granted.
  std::optional<ProxyAccess> proxy;
  bool installs_packages = false;
  // Nothing for a cold start.
  std::optional<Preload> preload;

  bool operator==(const InterpreterOptions&) const = default;
};

// The package of a module or of an entry in `Preload::packages`.
std::string top_level_of(std::string_view name);

}  // namespace importgate
