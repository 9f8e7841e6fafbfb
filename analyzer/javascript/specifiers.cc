#include "analyzer/javascript/specifiers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "analyzer/policy/module_name.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

constexpr std::string_view kBuiltInSubmodules =
    "assert/strict dns/promises fs/promises inspector/promises path/posix path/win32 "
    "readline/promises stream/consumers stream/promises stream/web timers/promises util/types";
// Without `node:`, these name packages.
constexpr std::string_view kBuiltInWithScheme = "ffi sea sqlite test";

// `import` reads a specifier as a URL and `require` as a path, and they differ on these.
bool reads_in_two_ways(std::string_view specifier) {
  return specifier.find_first_of("%?#\\", 1) != std::string_view::npos ||
         specifier.ends_with(' ') ||
         std::ranges::any_of(specifier, [](unsigned char byte) { return byte < ' '; });
}

// Nothing if the path leaves the root.
std::optional<std::string> path_from(std::string_view folder, std::string_view relative) {
  std::vector<std::string_view> parts = split(folder, '/');
  for (const std::string_view part : split(relative, '/')) {
    if (part == "..") {
      if (parts.empty()) return std::nullopt;
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.push_back(part);
    }
  }
  return fmt::format("{}", fmt::join(parts, "/"));
}

std::string_view last_part(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Tries the files in the order of `require`. `import` takes the first or fails.
Origin origin_of_relative(std::string_view specifier, const CheckContext& context) {
  const std::optional<std::string> path = path_from(context.package, specifier);
  if (!path || !context.is_local || !context.exists) return Origin::unscanned;
  std::vector<std::string> files;
  const std::string_view last = last_part(specifier);
  if (!last.empty() && last != "." && last != "..") {
    files = {*path, *path + ".js", *path + ".json", *path + ".node", *path + ".ts"};
  }
  const std::string folder = path->empty() ? "" : *path + "/";
  // A package.json may name any file as its folder's entry.
  const std::string manifest = folder + "package.json";
  files.insert(files.end(), {manifest, folder + "index.js", folder + "index.json",
                             folder + "index.node", folder + "index.ts"});
  if (std::string twin = typescript_twin_of(*path); !twin.empty()) files.push_back(std::move(twin));
  for (const std::string& file : files) {
    if (!context.exists(file)) continue;
    // A file named just ".json" has no extension, and is run as JavaScript.
    const bool is_data = file.ends_with(".json") && last_part(file) != ".json" && file != manifest;
    return is_data || context.is_local(file) ? Origin::local : Origin::unscanned;
  }
  return Origin::unscanned;
}

// Whether the request's own files could decide what a package's name means.
bool may_be_redirected(const CheckContext& context) {
  if (context.purpose != Purpose::run || !context.exists) return false;
  std::string folder;
  const auto redirects = [&] {
    return context.exists(folder + "node_modules/") || context.exists(folder + "package.json");
  };
  for (const std::string_view part : split(context.package, '/')) {
    if (redirects()) return true;
    folder.append(part).push_back('/');
  }
  return redirects();
}

// Such as "virtual:icons" and "bun:test", which a bundler or another runtime provides.
bool has_tool_scheme(std::string_view name) {
  const std::string_view scheme = name.substr(0, name.find(':'));
  return scheme.size() > 1 && scheme.find('/') == std::string_view::npos &&
         !is_one_of(scheme, "blob data file http https");
}

Target resolve_as_node_does(std::string_view specifier, const CheckContext& context) {
  Target unscanned{Origin::unscanned, std::string(specifier)};
  if (specifier.empty() || reads_in_two_ways(specifier)) return unscanned;
  if (is_one_of(specifier.substr(0, specifier.find('/')), ". ..")) {
    return {origin_of_relative(specifier, context), std::string(specifier)};
  }
  std::string_view name = without_scheme(Language::javascript, specifier);
  const bool has_scheme = name.size() != specifier.size();
  const bool is_built_in =
      has_scheme || is_one_of(name, kBuiltInSubmodules) ||
      (is_standard_module(Language::javascript, name) && !is_one_of(name, kBuiltInWithScheme));
  if (name.ends_with('/')) name.remove_suffix(1);
  const auto climbs = [](std::string_view part) {
    return part.empty() || part == "." || part == "..";
  };
  const bool is_url =
      name.find(':') != std::string_view::npos && !(context.resolve && has_tool_scheme(name));
  if (name.empty() || name.starts_with('.') || is_url ||
      std::ranges::any_of(split(name, '/'), climbs) ||
      (!is_built_in && may_be_redirected(context))) {
    return unscanned;
  }
  return {Origin::named, std::string(name), is_built_in};
}

}  // namespace

std::vector<Target> resolve_specifier(std::string_view specifier, const CheckContext& context,
                                      bool is_required) {
  std::vector<Target> targets{resolve_as_node_does(specifier, context)};
  if (!context.resolve || targets.front().is_built_in || specifier.empty()) return targets;
  const Resolution found = context.resolve(specifier, is_required);
  const std::string aliases = fmt::format("{}", fmt::join(found.aliases, "\n"));
  if (found.is_own || !found.packages.empty()) targets.clear();
  for (const std::string& package : found.packages) {
    targets.push_back(resolve_as_node_does(package, context));
  }
  if (found.is_own) targets.push_back({Origin::local, std::string(specifier)});
  if (found.is_allowed_by_path) targets = {{Origin::unscanned, std::string(specifier)}};
  for (Target& target : targets) target.aliases = aliases;
  return targets;
}

std::string typescript_twin_of(std::string_view path) {
  for (const std::string_view extension : {".js", ".mjs", ".cjs"}) {
    if (path.ends_with(extension)) return std::string(path.substr(0, path.size() - 2)) + "ts";
  }
  return {};
}

}  // namespace importgate::javascript
